import pickle
import time

import numba
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from spkid.solvers import BMRM, CVM, FOBOS, DualCD, Pegasos
from spkid.solvers.liblinear import Liblinear
from threadpoolctl import threadpool_limits

import spkid
from spkid import svm
from spkid.svm import clock
from spkid.svm.rows import dot, exact_dot, padded_zeros, update

OURS = [
    Pegasos(),
    BMRM(),
    FOBOS(),
    CVM(),
    DualCD(),
    CVM(kernel="rbf"),
    FOBOS(penalty="l1", max_iter=40),
]


def copy(solver, **settings):
    return type(solver)(**solver.get_params() | {"random_state": 3} | settings)


@pytest.mark.filterwarnings("ignore:FOBOS stopped")
@pytest.mark.parametrize("solver", OURS, ids=repr)
def test_threads_and_pickling_change_no_score(vectors, solver):
    X, y = vectors(300, 6, 48)
    with threadpool_limits(1):
        alone = copy(solver).fit(X, y)
    with threadpool_limits(3):
        shared = pickle.loads(pickle.dumps(copy(solver).fit(X, y)))
    np.testing.assert_array_equal(alone.decision_function(X), shared.decision_function(X))


@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"max_seconds": 1e-9}], ids=str)
@pytest.mark.parametrize("solver", [*OURS, Liblinear()], ids=repr)
def test_stopping_short_warns_and_leaves_a_model(vectors, solver, limit):
    X, y = vectors(30)
    with pytest.warns(ConvergenceWarning, match=f"stopped at {next(iter(limit))}"):
        model = copy(solver, **limit).fit(X, y)
    assert model.status_ in limit
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("solver", OURS[:5], ids=repr)
def test_models_are_useful_before_their_first_screening(vectors, solver):
    """With only each speaker's nearest rivals in the first sets, they named nobody."""
    X, y = vectors(100, 20, 60, spread=1.0)
    X[:, :3] *= 8  # a few directions hold most of the variance, as in speech
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    model = copy(solver)
    accuracies = [model.score(X, y) for _ in model.train(model.pose(X, y))]
    assert accuracies[3] > 0.4 * accuracies[-1]


def test_bmrm_grows_its_bundle_on_a_hard_problem(vectors):
    X, y = vectors(20, 20, 120, spread=0.4)
    assert BMRM(tol=0.01, max_iter=1500, random_state=0).fit(12 * X, y).status_ == "converged"
    with pytest.warns(ConvergenceWarning):
        BMRM(tol=0.01, max_iter=1500, max_planes=8, random_state=0).fit(12 * X, y)


@pytest.mark.parametrize("solver", OURS[:5], ids=repr)
def test_overflow_is_an_error_and_no_crash(vectors, solver):
    X, y = vectors(10, 150)
    with pytest.raises(spkid.SpkidError, match="too large"):
        copy(solver).fit(X * 1e20, y)
    screening = copy(solver).begin_screening(copy(solver).pose(X, y))
    screening.sets.W[:] = np.nan
    with pytest.raises(spkid.SpkidError, match="overflowed"):
        screening.screen(np.arange(10))


class Counting(spkid.Solver):
    """Yields as many times as the speaker has vectors, reusing its array."""

    def solve_binary(self, X, y):
        w = np.zeros(X.shape[1])
        for _ in range(int((y > 0).sum())):
            w += 1
            yield w, -w[0]


@pytest.mark.parametrize("threaded", [False, True])
def test_binary_solves_line_up_into_one_curve(vectors, monkeypatch, threaded):
    monkeypatch.setattr(Counting, "threaded", threaded)
    model = Counting()
    problem = model.pose(*vectors(3, [1, 2, 4]))
    curve = [(at.step, at.seconds, model.coef_[:, 0].tolist()) for at in model.train(problem)]
    steps, seconds, weights = zip(*curve, strict=True)
    assert steps == (1, 2, 3, 4)
    assert weights == ([1, 1, 1], [1, 2, 2], [1, 2, 3], [1, 2, 4])
    assert list(seconds) == sorted(seconds)
    assert model.intercept_.tolist() == [-1, -2, -4]


def test_two_classes_make_one_solve_and_one_score(vectors):
    X, y = vectors(2, [3, 5])
    model = Counting().fit(X, np.array(["no", "yes"])[y])
    assert model.coef_.tolist() == [[5.0] * X.shape[1]]
    assert model.decision_function(X).shape == (8,)


def test_class_weights_reach_a_binary_solver_or_are_refused(vectors):
    class Weighted(spkid.Solver):
        def solve_binary(self, X, y, cost):
            yield np.zeros(X.shape[1]), cost.sum()

    X, y = vectors(3, 2)
    assert Weighted(2.0, class_weight={1: 5.0}).fit(X, y).intercept_.tolist() == [12, 28, 12]
    with pytest.raises(spkid.SpkidError, match="third argument, cost"):
        Counting(class_weight={1: 5.0}).fit(X, y)


def test_the_clock_stops_at_each_yield_and_checkpoints_thin_out(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock, "perf_counter", lambda: now[0])

    def solve():
        for _ in range(1000):
            now[0] += 1
            yield np.zeros((1, 1)), np.zeros(1)

    points = []
    for point in clock.timed(solve, svm.Progress(), None):
        now[0] += 500  # scoring
        points.append(point)
    assert [point.seconds for point in points] == [point.step for point in points]
    assert points[-1].step == 1000
    assert 20 < len(points) < 60


def test_a_time_budget_ends_a_solver_that_never_would(vectors):
    class Endless(spkid.Solver):
        def solve(self, problem):
            while True:
                time.sleep(0.001)
                yield np.zeros((problem.n_speakers, 20)), np.zeros(problem.n_speakers)

    with pytest.warns(ConvergenceWarning, match="max_seconds"):
        Endless(max_seconds=0.02).fit(*vectors())


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([], "yielded no model"),
        ([(np.zeros((20, 12)), np.zeros(12))], r"shapes \(20, 12\) and \(12,\), not \(12, 20\)"),
        ([(np.full((12, 20), np.nan), np.zeros(12))], "NaN"),
        ([np.zeros((12, 20))], r"must yield \(W, b\)"),
    ],
)
def test_a_bad_yield_is_named(vectors, models, message):
    class Bad(spkid.Solver):
        def solve(self, problem):
            yield from models

    with pytest.raises(spkid.SpkidError, match=message):
        Bad().fit(*vectors())


@pytest.mark.parametrize("width", [1, 16, 17, 250])
def test_row_arithmetic_matches_numpy(width):
    @numba.njit
    def use(A):
        update(A, 2, -0.25, 3.0, A, 0)
        return dot(A, 0, A, 1), exact_dot(A, 0, A, 1)

    A = padded_zeros(3, width)
    A[:, :width] = np.random.default_rng(width).normal(size=(3, width))
    B = A.astype(float)
    rough, exact = use(A)
    assert rough == pytest.approx(B[0] @ B[1], abs=1e-4)
    assert exact == pytest.approx(B[0] @ B[1], abs=1e-12)
    np.testing.assert_allclose(A[2], 0.75 * B[2] + 3 * B[0], atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_keep_largest_matches_sorting_even_with_ties(seed):
    random = np.random.default_rng(seed)
    original = random.integers(0, 2 + 10 * seed, 50).astype(float)
    values, items, count = original.copy(), np.arange(50), int(random.integers(1, 40))
    least = svm.keep_largest(values, items, 5, 45, count)
    assert sorted(values[5 : 5 + count]) == sorted(original[5:45])[-count:]
    assert least == values[5 : 5 + count].min()
    np.testing.assert_array_equal(original[items], values)
