"""SR-NBS's parts against SciPy, LIBSVM and the papers' pseudocode in plain NumPy."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from spkid import SpkidError
from spkid.sparse import KernelPAClassifier, KNNClassifier, SRNBSClassifier, sl0
from spkid.sparse.gaussian import decay
from spkid.sparse.margins import support_vector_machine
from spkid.sparse.neighbours import Neighbours

PLAIN = {"tolerance": 0.0, "locality": 0.0, "focus": 0.0}


def overlapping(count=1200, classes=6, size=10, seed=0):
    """Synthetic training vectors, their classes, and test vectors."""
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=count + 150)
    X = (0.6 * random.normal(size=(classes, size)))[y] + random.normal(size=(len(y), size))
    return X[:count].astype(np.float32), y[:count], X[count:].astype(np.float32)


def plain_sl0(atoms, target, levels, weights=1.0, tolerance=0.0, shrink=0.5):
    X = atoms.T.astype(float)
    gram = X / weights @ X.T
    back = (X / weights).T @ np.linalg.inv(
        gram + tolerance * gram.trace() / len(X) * np.eye(len(X))
    )
    found = back @ target
    for sigma in 2 * np.abs(found).max() * shrink ** np.arange(levels):
        for _ in range(3):
            found = found - 2 * found * np.exp(-(found**2) / 2 / sigma**2)
            found = found - back @ (X @ found - target)
    return found


def plain_pa(X, y, classes, C, gamma, passes=1):
    gram, weights = np.exp(-gamma * cdist(X, X, "sqeuclidean")), np.zeros((len(X), classes))
    for n in list(range(len(X))) * passes:
        scores = gram[n] @ weights
        rival = np.where(np.arange(classes) == y[n], -np.inf, scores).argmax()
        step = np.clip((1 - scores[y[n]] + scores[rival]) / 2, 0, C)
        weights[n, [y[n], rival]] += step, -step
    return lambda queries: np.exp(-gamma * cdist(queries, X, "sqeuclidean")) @ weights


@pytest.mark.parametrize("method", ["products", "kd-tree"])
@pytest.mark.parametrize("kind", ["normal", "ties", "far", "outlier", "huge", "tiny", "sorted"])
@pytest.mark.parametrize("count", [1, 37, 600, 5000])
def test_both_searches_are_exact(method, kind, count):
    X = np.random.default_rng(count).normal(size=(2130, 7))
    X = {
        "ties": X.round(),
        "far": X + 1e4,
        "outlier": X * np.where(np.arange(len(X)) == 99, 1e6, 1)[:, None],
        "huge": X * 1e20,
        "tiny": X * 1e-24,
        "sorted": X[np.argsort(np.linalg.norm(X, axis=1))[::-1]],
    }.get(kind, X)
    X, queries = np.split(X.astype(np.float32), [2100])
    expected = np.argsort(cdist(queries, X, "sqeuclidean"), axis=1, kind="stable")[:, :count]
    assert np.array_equal(Neighbours(X, method).find(queries, count), expected)


def test_the_exponential_is_accurate():
    x = np.linspace(0, 60, 100_001, dtype=np.float32)
    decay(found := x.copy(), 1.0)
    assert found[0] == 1
    assert found == pytest.approx(np.exp(-x.astype(float)), rel=4e-7, abs=0)


@pytest.mark.parametrize("shared", [True, False])
def test_sl0_recovers_planted_solutions(shared):
    random = np.random.default_rng(1)
    atoms = random.normal(size=(200, 40) if shared else (50, 200, 40))
    planted = np.zeros((50, 200))
    for row in planted:
        row[random.choice(200, 5, replace=False)] = random.normal(size=5)
    targets = (planted[:, None] @ atoms)[:, 0]
    assert np.abs(sl0(atoms, targets) - planted).max() < 1e-6


def test_weights_recover_what_is_too_dense_without_them():
    random = np.random.default_rng(2)
    atoms, planted = random.normal(size=(200, 40)), np.zeros((20, 200))
    planted[:, :24] = random.normal(size=(20, 24))
    weights = np.where(np.arange(200) < 45, 1, 100)
    assert np.abs(sl0(atoms, planted @ atoms) - planted).max(axis=1).min() > 0.1
    assert np.abs(sl0(atoms, planted @ atoms, weights=weights) - planted).max() < 1e-4


@pytest.mark.parametrize("tolerance", [0.0, 2.0])
@pytest.mark.parametrize("shape", [60, (5, 60)])
def test_sl0_is_the_papers(tolerance, shape):
    X, _, queries = overlapping(60)
    weights = np.linspace(1, 5, 60)
    given = np.broadcast_to(weights, shape)
    found = sl0(X, queries[:5], weights=given, tolerance=tolerance, levels=3, shrink=0.5)
    expected = [plain_sl0(X, query, 3, weights, tolerance) for query in queries[:5]]
    assert found == pytest.approx(np.array(expected), abs=1e-5)


def test_only_the_ratios_of_sl0s_weights_matter():
    X, _, queries = overlapping(60)
    usual, tiny = (sl0(X, queries[:2], weights=np.linspace(1, 5, 60) * s) for s in (1, 2.0**-1020))
    assert np.array_equal(usual, tiny)


def test_sl0_with_too_few_atoms_gives_least_squares():
    X, _, queries = overlapping(4)
    expected = np.linalg.lstsq(X.T.astype(float), queries.T)[0].T
    assert sl0(X, queries) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "bad",
    [
        {"targets": [1.0, 2.0]},
        {"atoms": np.ones((2, 1))},
        {"atoms": 1j * np.eye(2)},
        {"weights": [1, 0]},
        {"weights": [1] * 3},
        {"shrink": 1},
        {"levels": -1},
        {"steps": 0},
        {"tolerance": np.inf},
    ],
)
def test_sl0_refuses(bad):
    with pytest.raises(SpkidError, match="sl0"):
        sl0(**{"atoms": np.eye(2), "targets": np.eye(2)} | bad)


@pytest.mark.parametrize(("C", "gamma"), [(1.7, 0.044), (0.01, 0.1), (100.0, 0.5)])
@pytest.mark.parametrize("rows", [2, 7, 300])
def test_the_svm_is_libsvms_whatever_its_cache(C, gamma, rows):
    X, y, queries = overlapping(300, 2)
    X, y = X[np.argsort(-y)], np.sort(y)[::-1]
    cache = np.empty(300 * rows, np.float32)
    coefficients, bias = support_vector_machine(X.T.copy(), y.sum(), C, gamma, cache)
    scores = np.exp(-gamma * cdist(queries, X, "sqeuclidean")) @ coefficients + bias
    expected = SVC(C=C, gamma=gamma, tol=1e-6).fit(X, y).decision_function(queries)
    assert scores == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("rule", ["l1", "l2", "max", "residual"])
@pytest.mark.parametrize(("second", "n_best"), [("svm", 2), ("svm", 4), ("pa", 3), ("svm", 1)])
def test_the_classifier_is_the_papers(rule, second, n_best):
    X, y, queries = overlapping()
    settings = {"rule": rule, "second": second, "n_best": n_best, "levels": 2, "n_atoms": 50}
    model, expected = SRNBSClassifier(80, **settings, **PLAIN).fit(X, y), []
    for query in queries[:50]:
        near = np.argsort(cdist([query], X)[0])[:80]
        found, atoms, theirs = plain_sl0(X[near[:50]], query, 2), X[near[:50]], y[near[:50]]
        support = {
            "l1": lambda own: np.abs(found[own]).sum(),  # noqa: B023
            "l2": lambda own: np.linalg.norm(found[own]),  # noqa: B023
            "max": lambda own: found[own].max(),  # noqa: B023
            "residual": lambda own: -np.linalg.norm(query - found[own] @ atoms[own]),  # noqa: B023
        }[rule]
        supports = {label: support(theirs == label) for label in set(theirs)}
        best = sorted(supports, key=supports.get, reverse=True)[:n_best]
        rows = near[np.isin(y[near], best)][::-1]
        places = [best.index(label) for label in y[rows]]
        if len(best) == 1:
            winner = 0
        elif second == "svm":
            winner = SVC(C=model.C, gamma=model.gamma_).fit(X[rows], places).predict([query])[0]
        else:
            pa = plain_pa(X[rows], places, len(best), model.C, model.gamma_, model.passes)
            winner = pa([query]).argmax()
        expected.append(best[winner])
    assert list(model.predict(queries[:50])) == expected


def test_pairs_of_all_classes_are_the_full_svm():
    X, y, queries = overlapping(600)
    model = SRNBSClassifier(600, n_atoms=600, n_best=9, second="pairs").fit(X, y)
    full = SVC(C=model.C, gamma=model.gamma_, decision_function_shape="ovr").fit(X, y)
    is_clear = full.decision_function(queries).max(axis=1) > 4.5  # one class wins all its pairs
    assert is_clear.mean() > 0.9
    assert np.array_equal(model.predict(queries)[is_clear], full.predict(queries)[is_clear])


def test_the_full_pa_is_the_papers():
    X, y, queries = overlapping()
    order = np.random.RandomState(3).permutation(len(y))
    scores = KernelPAClassifier(0.7, 0.1, 3).fit(X, y).decision_function(queries)
    assert scores == pytest.approx(plain_pa(X[order], y[order], 6, 0.7, 0.1)(queries), abs=1e-3)


def test_knn_is_scikit_learns_and_breaks_ties_by_distance():
    X, y, queries = overlapping(classes=2)
    expected = KNeighborsClassifier(21).fit(X, y).predict(queries)
    assert np.array_equal(KNNClassifier(21).fit(X, y).predict(queries), expected)
    assert list(KNNClassifier(2).fit([[0], [3]], ["a", "b"]).predict([[1], [2]])) == ["a", "b"]


@pytest.mark.parametrize("second", ["svm", "pa", "pairs"])
@pytest.mark.parametrize("settings", [{}, PLAIN | {"levels": 5}, {"search": "kd-tree"}])
def test_degenerate_neighbourhoods_get_an_answer(second, settings):
    def predict(X, y, queries, **more):
        model = SRNBSClassifier(second=second, **settings, **more).fit(X, y)
        assert np.isfinite(model.decision_function(queries)).all()
        return list(model.predict(queries))

    corners = 5 * np.eye(40)[:3]
    assert predict(corners, list("abc"), corners + 0.01) == list("abc")  # fewer than dimensions
    assert predict(corners.repeat(400, 0), np.repeat([0, 1, 2], 400), corners) == [0, 1, 2]
    assert predict(corners, [7, 7, 7], corners[:1]) == [7]
    assert predict(corners, list("abc"), corners, n_neighbors=1) == list("abc")
    assert predict(np.zeros((30, 4)), [0] * 25 + [1] * 5, np.zeros((1, 4))) == [0]


def test_focus_looks_past_features_that_tell_nothing():
    random = np.random.default_rng(0)
    y = random.integers(2, size=900)
    X = np.column_stack([3 * y + random.normal(size=900), 2 * random.normal(size=(900, 60))])
    shares = [
        (y[800:] == y[SRNBSClassifier(10, focus=f).fit(X[:800], y[:800]).neighbours(X[800:])].T)
        for f in (0, 0.25)
    ]
    assert shares[1].mean() > shares[0].mean() + 0.15


@pytest.mark.parametrize(
    "model",
    [SRNBSClassifier(), SRNBSClassifier(second="pairs"), KernelPAClassifier(random_state=0)],
)
def test_the_default_kernel_ignores_the_features_unit(model, vectors):
    X, y = vectors(5, 80, spread=0.7)
    answers = [
        model.fit(X[::2] * unit, y[::2]).predict(X[1::2] * unit) for unit in (1, 128, 1 / 128)
    ]
    assert np.mean(answers[0] == y[1::2]) > 0.85
    assert np.array_equal(answers[0], answers[1])
    assert np.array_equal(answers[0], answers[2])
