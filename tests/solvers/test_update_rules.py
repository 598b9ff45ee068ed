"""Each algorithm in plain NumPy, as its paper states it. Only the shuffle is shared with spkid."""

import numpy as np
import pytest
from scipy.optimize import minimize
from spkid.solvers import BMRM, CVM, FOBOS, DualCD, Pegasos, bmrm

from spkid import svm

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
C = 2.0


@pytest.fixture
def run(vectors):
    """A solver's model after some iterations, the rows y·x as it holds them, and its shuffle."""

    def run(kind, iterations, **settings):
        X, y = vectors(2, 24, 6, spread=0.6)
        solver = kind(
            C, tol=1e-12, max_iter=iterations, screening=False, random_state=0, **settings
        )
        sets = solver.begin_screening(solver.pose(X, y)).sets
        rows = sets.y[:, None] * sets.X[sets.row, :7].astype(float)

        def shuffle(order):
            svm.shuffle(order, 0, len(order), sets.random, 0)
            return order

        solver.fit(X, y)
        return np.append(solver.coef_, solver.intercept_), rows, shuffle

    return run


def batches(rows, shuffle, epochs):
    """Each batch, with the steps taken so far counted in batches of its size."""
    order, seen = np.arange(len(rows)), 0
    for epoch in range(epochs):
        for batch in shuffle(order).reshape(-1, 1 + epoch // 2):
            seen += len(batch)
            yield rows[batch], seen / len(batch)


def test_pegasos(run):
    model, rows, shuffle = run(Pegasos, 7)
    lam, w, mean, projected = 1 / (len(rows) * C), np.zeros(7), np.zeros(7), 0
    for batch, t in batches(rows, shuffle, 7):
        w = w - (lam * w - batch[batch @ w < 1].sum(axis=0) / len(batch)) / (lam * t)
        projected += np.linalg.norm(w) > lam**-0.5
        w *= min(1, lam**-0.5 / np.linalg.norm(w))
        mean += 4 / (t + 3) * (w - mean)
    assert projected
    np.testing.assert_allclose(model, mean, atol=1e-4)


def test_fobos(run):
    model, rows, shuffle = run(FOBOS, 7)
    lam, w, mean = 1 / (len(rows) * C), np.zeros(7), np.zeros(7)
    for batch, t in batches(rows, shuffle, 7):
        step = 1 / (lam * t)
        w = (w + step * batch[batch @ w < 1].sum(axis=0) / len(batch)) / (1 + step * lam)
        mean += 4 / (t + 3) * (w - mean)
    np.testing.assert_allclose(model, mean, atol=1e-4)


def test_fobos_l1(run):
    model, rows, _ = run(FOBOS, 12, penalty="l1")
    iterates, first = [np.zeros(7)], 6 / ((24 * C + 1) * 2)
    for t in range(1, 12):
        half = iterates[-1] + first / np.sqrt(t) * C * rows[rows @ iterates[-1] < 1].sum(axis=0)
        iterates.append(np.sign(half) * np.maximum(0, np.abs(half) - first / np.sqrt(t)))
    best = min(iterates, key=lambda w: np.abs(w).sum() + C * np.maximum(0, 1 - rows @ w).sum())
    np.testing.assert_allclose(model, best, atol=1e-4)


def test_dualcd(run):
    model, rows, shuffle = run(DualCD, 1)
    alpha, order = np.zeros(len(rows)), np.arange(len(rows))
    for _ in range(5):
        for i in shuffle(order):
            alpha[i] = np.clip(
                alpha[i] - (rows[i] @ rows.T @ alpha - 1) / (rows[i] @ rows[i]), 0, C
            )
    np.testing.assert_allclose(model, alpha @ rows, atol=1e-4)


def test_cvm(run):
    model, rows, shuffle = run(CVM, 1)
    K, corners = rows @ rows.T + np.eye(len(rows)) / (2 * C), np.eye(len(rows))
    a = corners[0]
    # The first point, and the 17 that lie furthest outside its ball, in the solver's order.
    core = np.append(0, np.flatnonzero(K @ a < 0.999 * a @ K @ a))
    distance = np.append(np.inf, -(K @ a)[core[1:]])
    svm.keep_largest(distance, core, 0, len(core), 18)
    assert set(core[1:18]) <= set(np.argsort(K @ a)[:17]) | {0}
    for _ in range(4):
        for i in shuffle(core[:18]):
            towards = corners[i] - a
            if towards.any():
                a = (
                    a
                    + max(-(towards @ K @ a) / (towards @ K @ towards), -a[i] / (1 - a[i]))
                    * towards
                )
    np.testing.assert_allclose(model, a @ rows / (a @ K @ a), atol=1e-4)


@pytest.mark.parametrize("line_search", [False, True])
def test_bmrm(run, line_search):
    """The first plane and step. Later QPs are solved only roughly, on purpose."""
    model, rows, _ = run(BMRM, 2, line_search=line_search)

    def value(w):
        return w @ w / 2 + C * np.maximum(0, 1 - rows @ w).sum()

    normal, offset = C * rows.sum(axis=0), C * len(rows)  # the tangent at w = 0
    beta = minimize(lambda b: b**2 * (normal @ normal) / 2 - b * offset, 0.5, bounds=[(0, 1)]).x
    steps = np.linspace(0, 1, 2001) if line_search else (0, 1)
    expected = min((step * beta * normal for step in steps), key=value)
    np.testing.assert_allclose(model, expected, atol=1e-2 if line_search else 1e-4)


def test_bmrms_qp_reaches_a_general_solvers_value():
    random = np.random.default_rng(0)
    normals, offsets = random.normal(size=(12, 5)), random.uniform(0, 3, 12)
    gram, beta = normals @ normals.T, np.eye(12)[0]
    simplex = {"bounds": [(0, 1)] * 12, "constraints": {"type": "eq", "fun": lambda b: b.sum() - 1}}
    best = -minimize(lambda b: b @ gram @ b / 2 - offsets @ b, beta, tol=1e-12, **simplex).fun
    value = bmrm._solve_qp(gram, offsets, beta, np.empty(12), 12, best)
    assert value == pytest.approx(best, abs=1e-4)
    assert value == pytest.approx(offsets @ beta - beta @ gram @ beta / 2)
