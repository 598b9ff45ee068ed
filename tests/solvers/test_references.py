"""Objectives against outside solvers, computed here without spkid's own code."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC
from spkid.solvers import BMRM, CVM, FOBOS, DualCD, Pegasos
from spkid.solvers.liblinear import Liblinear
from spkid.solvers.lightning import LightningDualCD, LightningPegasos, LightningSDCA
from spkid.solvers.sklearn_sgd import SklearnSGD

from spkid import svm
from spkid.svm.against import fit_against

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
TARGETS = [
    (BMRM(), 1e-3),
    (BMRM(line_search=False), 1e-3),
    (CVM(), 1e-3),
    (DualCD(), 1e-3),
    (DualCD(loss="squared_hinge"), 1e-3),
    (Pegasos(), 1e-2),
    (FOBOS(), 1e-2),
]
CASES = {
    "usual": ({"speakers": 40}, {}),
    "two speakers": ({"speakers": 2, "each": 300, "spread": 0.3}, {}),
    "overlapping": ({"speakers": 60, "dimensions": 8, "spread": 0.5}, {}),
    "more dimensions than vectors": ({"speakers": 6, "each": 5, "dimensions": 300}, {}),
    "uneven": ({"speakers": 30, "each": np.geomspace(1, 150, 30).astype(int)}, {}),
    "C=0.1": ({"speakers": 40}, {"C": 0.1}),
    "C=10": ({"speakers": 40}, {"C": 10.0}),
    "balanced": ({"speakers": 8, "each": range(3, 51, 6)}, {"class_weight": "balanced"}),
    "two, weighted": ({"speakers": 2, "each": 60}, {"class_weight": {0: 3.0, 1: 0.5}}),
}


def signs(y):
    classes = np.unique(y)
    return np.where(y == classes[-1 if len(classes) == 2 else 0 :, None], 1.0, -1.0)


def objectives(model, X, y):
    Y, counts, weights = signs(y), np.bincount(y), np.ones(y.max() + 1)
    if model.class_weight == "balanced":
        weights = len(y) / len(counts) / counts
    elif model.class_weight:
        weights = np.array([model.class_weight[k] for k in range(len(counts))])
    cost = model.C * np.where((Y > 0) | (len(counts) == 2), weights[y], 1.0)
    loss = np.maximum(0, 1 - Y * (model.coef_ @ X.T + model.intercept_[:, None]))
    loss **= 2 if model.loss == "squared_hinge" else 1
    return (np.sum(model.coef_**2, axis=1) + model.intercept_**2) / 2 + np.sum(cost * loss, axis=1)


def optimum(model, X, y):
    settings = {"C": model.C, "loss": model.loss, "class_weight": model.class_weight}
    reference = LinearSVC(dual=True, tol=1e-7, max_iter=10**7, random_state=0, **settings)
    return objectives(reference.fit(X, y), X, y)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("solver", "gap"), TARGETS, ids=repr)
def test_every_speaker_reaches_liblinears_objective(vectors, solver, gap, case):
    shape, settings = CASES[case]
    X, y = vectors(**shape)
    model = type(solver)(**solver.get_params() | settings | {"random_state": 0}).fit(X, y)
    gaps = objectives(model, X, y) / optimum(model, X, y) - 1
    assert -1e-5 < gaps.min() <= gaps.max() <= gap
    assert gaps.mean() - 1e-5 <= model.gap_ <= gap


@pytest.mark.parametrize(("solver", "gap"), TARGETS, ids=repr)
def test_real_uncentred_embeddings(data, solver, gap):
    archive = np.load(data / "readers-resemblyzer.npz")
    train = archive["split"] == "train"
    X = archive["embeddings"][train][:800].astype(np.float32)
    y = np.unique(archive["speakers"][train][:800], return_inverse=True)[1]
    model = solver.set_params(random_state=0).fit(X, y)
    assert np.max(objectives(model, X, y) / optimum(model, X, y) - 1) <= gap


@pytest.mark.parametrize("seed", range(20))
def test_bounds_hold_at_every_yield_on_random_problems(vectors, seed):
    random = np.random.default_rng(seed)
    speakers = int(random.integers(2, 60))
    X, y = vectors(
        speakers, random.integers(1, 30, speakers), int(random.integers(1, 40)), seed=seed
    )
    X = X * random.uniform(0.3, 1.5, (len(X), 1)).astype(np.float32) + np.float32(
        random.normal(0, 0.1)
    )
    X[0], X[-1] = 0.0, X[1]  # a zero vector, and one vector that two speakers may share
    model = [Pegasos, BMRM, FOBOS, CVM, DualCD][seed % 5](
        tol=0.02, max_iter=10**5, random_state=seed
    )
    best, problem = optimum(model, X, y), model.pose(X, y)
    for _ in model.train(problem):
        reached = objectives(model, X, y)
        assert np.all(problem.progress.lower_bound <= best * (1 + 1e-5))
        np.testing.assert_allclose(
            svm.objective(problem, model.coef_, model.intercept_), reached, 1e-9
        )
    assert np.all(reached <= 1.02 * best)


def test_a_small_gap_is_no_excuse_for_a_constant_model(vectors):
    X, y = vectors(40, 5, 30)
    X = 0.3 * X + 0.17  # far from centred: the constant model is within the tolerance
    model = Pegasos(tol=0.1, random_state=0).fit(X, y)
    best, constant = optimum(model, X, y), svm.constant_objective(model.pose(X, y))
    np.testing.assert_allclose(constant, 0.5 + 2 * 5)
    assert np.all(constant < 1.1 * best)
    assert np.all(
        objectives(model, X, y) - best <= np.maximum(0.1 * (constant - best), 0.011 * best)
    )


@pytest.mark.parametrize("speakers", [2, 9])
def test_rbf_cvm_matches_liblinear_on_the_kernels_own_features(vectors, speakers):
    X, y = vectors(speakers, 40, 6)
    model = CVM(3.0, kernel="rbf", gamma=2.0, tol=1e-4, random_state=0).fit(X + 100, y)
    values, basis = np.linalg.eigh(rbf_kernel(X.astype(float), gamma=2.0))
    features = basis * np.sqrt(np.maximum(values, 0))
    reference = LinearSVC(C=3.0, dual=False, tol=1e-10).fit(features, y)
    expected = reference.decision_function(features)
    np.testing.assert_allclose(model.decision_function(X + 100), expected, atol=0.02)
    assert not hasattr(model, "coef_")


def test_l1_fobos_reaches_the_linear_programs_optimum_with_exact_zeros(vectors):
    X, y = vectors(4, 25, 30)
    model = FOBOS(penalty="l1", tol=0.02, random_state=0).fit(X, y)
    A, best = np.column_stack([X, np.ones(len(X))]), []
    for Y in signs(y):
        rows = np.hstack([-Y[:, None] * A, Y[:, None] * A, -np.eye(len(A))])
        best.append(linprog(np.ones(rows.shape[1]), rows, -np.ones(len(A))).fun)
    W = np.column_stack([model.coef_, model.intercept_])
    reached = np.abs(W).sum(axis=1) + np.maximum(0, 1 - signs(y) * (W @ A.T)).sum(axis=1)
    assert 0 <= np.mean(reached / best - 1) <= model.gap_ <= 0.02
    assert np.mean(model.coef_ == 0) > 0.4


def test_l1_l2_fobos_drops_whole_features_and_matches_a_smoothed_optimum(vectors):
    X, y = vectors(4, 25, 5, spread=1.5)
    X = np.hstack([X, np.random.default_rng(0).normal(0, 0.03, (len(X), 10))])
    model = FOBOS(penalty="l1/l2", tol=0.05, random_state=0).fit(X, y)
    A, Y = np.column_stack([X, np.ones(len(X))]), signs(y)

    def value(flat, smoothing):
        W = flat.reshape(4, -1)
        shortfall = 1 - Y * (W @ A.T)
        loss = (shortfall + np.hypot(shortfall, smoothing)) / 2
        return np.hypot(np.linalg.norm(W, axis=0), smoothing).sum() + loss.sum()

    best = np.zeros(4 * A.shape[1])
    for smoothing in (1.0, 0.1, 0.01, 0.001):
        best = minimize(value, best, (smoothing,), "BFGS").x
    reached = value(np.column_stack([model.coef_, model.intercept_]), 0)
    assert -0.01 < reached / value(best, 0) - 1 <= model.gap_ <= 0.05
    assert not model.coef_[:, 5:].any()
    assert model.coef_[:, :5].any(axis=0).sum() >= 3


PEERS = [
    (Liblinear(tol=1e-3, max_iter=10**5), 1e-3),
    (Liblinear(tol=1e-3, max_iter=10**5, class_weight="balanced"), 1e-3),
    (Liblinear(loss="squared_hinge", dual=False, tol=1e-5), 1e-3),
    (SklearnSGD(max_iter=1000), 1e-2),
    (SklearnSGD(max_iter=1000, class_weight="balanced"), 1e-2),
    (LightningPegasos(max_iter=1000), 1e-2),
    (LightningSDCA(tol=1e-6, max_iter=1000), 1e-3),
    (LightningDualCD(tol=1e-3), 1e-3),
]


@pytest.mark.parametrize("speakers", [2, 3, 7])
@pytest.mark.parametrize(("peer", "gap"), PEERS, ids=repr)
def test_peers_solve_our_objective_with_our_c(vectors, peer, gap, speakers):
    if peer.unavailable():
        pytest.skip(peer.unavailable())
    X, y = vectors(speakers, 10 + 3 * np.arange(speakers))
    model = peer.set_params(C=0.5, random_state=0).fit(X, y)
    assert -1e-5 < np.mean(objectives(model, X, y) / optimum(model, X, y) - 1) <= gap


@pytest.mark.parametrize("kind", [DualCD, BMRM, CVM, Pegasos, FOBOS])
@pytest.mark.parametrize("background", [5, 1500])
def test_enrolments_against_a_background_reach_liblinears_objectives(vectors, kind, background):
    X, y = vectors(4, [1, 2, 7, 30], seed=1)
    rest, solver = vectors(300, 5)[0][:background], kind(random_state=0)
    power = 1 + (solver.loss == "squared_hinge")
    for model, weights in enumerate(fit_against(solver, X, y, rest)):
        both = np.c_[np.r_[rest, X[y == model]], np.ones(background + sum(y == model))]
        signs = np.where(np.arange(len(both)) < background, -1, 1)
        peer = LinearSVC(loss=solver.loss, fit_intercept=False, tol=1e-6, max_iter=10**6)
        ours, best = (
            w @ w / 2 + np.sum(np.maximum(0, 1 - signs * (both @ w)) ** power)
            for w in (weights, peer.fit(both, signs).coef_[0])
        )
        assert ours == pytest.approx(best, rel=solver.tol)
