import numpy as np
import pytest
from factor_analyzer import Rotator
from scipy.stats import multivariate_normal
from sklearn.decomposition import FactorAnalysis
from sklearn.exceptions import ConvergenceWarning

from spkid import SpkidError
from spkid.reducers import MLFA, PFA, HeywoodWarning, adequacy

both = pytest.mark.parametrize("kind", [PFA, MLFA])


def planted(samples=20_000, seed=0):
    """Three factors with simple structure, the strongest first, on unequal scales."""
    random = np.random.default_rng(seed)
    loadings = np.kron(np.diag([0.9, 0.8, 0.7]), np.linspace(1, 0.7, 5)[:, None])
    scores, noise = random.normal(size=(samples, 3)), random.normal(size=(samples, 15))
    X = scores @ loadings.T + noise * np.sqrt(1 - np.sum(loadings**2, axis=1))
    return X * random.uniform(0.1, 10, 15) + 3, loadings, scores


@both
def test_planted_loadings_and_scores_are_recovered(kind):
    X, loadings, scores = planted()
    model = kind("auto").fit(X)
    assert model.n_components_ == 3
    np.testing.assert_allclose(model.loadings_, loadings, atol=0.03)
    np.testing.assert_allclose(model.uniquenesses_, 1 - np.sum(loadings**2, axis=1), atol=0.03)
    regression = (X - X.mean(axis=0)) @ np.linalg.lstsq(X - X.mean(axis=0), scores)[0]
    assert np.std(model.transform(X) - regression) < 0.03
    unrotated = Rotator().fit_transform(kind(3, rotation=None).fit(X).loadings_)
    np.testing.assert_allclose(
        np.sort(np.abs(unrotated)), np.sort(np.abs(model.loadings_)), atol=1e-3
    )


@pytest.mark.filterwarnings("ignore::spkid.reducers.HeywoodWarning")
@pytest.mark.parametrize(
    ("samples", "variables", "factors"), [(2000, 30, 5), (300, 12, 2), (60, 400, 4), (900, 300, 20)]
)
def test_mlfa_reaches_scikit_learns_likelihood(samples, variables, factors):
    random = np.random.default_rng(samples)
    X = random.normal(size=(samples, factors + 1)) @ random.normal(size=(factors + 1, variables))
    X += random.normal(size=X.shape) * random.uniform(0.5, 2, variables)
    model = MLFA(factors).fit(X)
    correlation = model.loadings_ @ model.loadings_.T + np.diag(model.uniquenesses_)
    ours = multivariate_normal(model.mean_, correlation * np.outer(model.scale_, model.scale_))
    theirs = FactorAnalysis(factors, tol=1e-6, max_iter=5000, svd_method="lapack").fit(X)
    assert ours.logpdf(X).mean() >= theirs.score(X) - 1e-6


@pytest.mark.parametrize(("samples", "variables"), [(400, 20), (50, 400), (2000, 300)])
def test_pfa_ends_where_the_plain_iteration_does(samples, variables):
    random = np.random.default_rng(1)
    X = random.normal(size=(samples, 4)) @ random.normal(size=(4, variables))
    X += random.normal(size=X.shape)
    reduced = np.corrcoef(X.T)
    for _ in range(100):
        values, vectors = np.linalg.eigh(reduced)
        common = vectors[:, -4:] * values[-4:] @ vectors[:, -4:].T
        np.fill_diagonal(reduced, common.diagonal())
    loadings = PFA(4, tol=1e-7).fit(X).loadings_
    np.testing.assert_allclose(loadings @ loadings.T, common, atol=1e-5)


@both
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_constant_columns_change_nothing(kind, dtype):
    X = planted(3000)[0].astype(dtype)
    padded = np.insert(X, [0, 4], [0.0, 0.1], axis=1)
    model = kind(3).fit(padded)
    assert not model.loadings_[[0, 5]].any()
    np.testing.assert_allclose(model.transform(padded), kind(3).fit_transform(X), atol=1e-3)


@both
def test_a_heywood_case_is_bounded_and_said(kind):
    # One factor would need a first loading of sqrt(0.9 × 0.8 / 0.6), which is above 1.
    correlation = [[1, 0.9, 0.8], [0.9, 1, 0.6], [0.8, 0.6, 1]]
    X = np.random.default_rng(0).multivariate_normal([0, 0, 0], correlation, 2000)
    with pytest.warns(HeywoodWarning):
        model = kind(1).fit(X)
    assert model.heywood_.tolist() == [True, False, False]
    assert model.uniquenesses_.min() > 0.99e-4
    assert np.isfinite(model.transform(X)).all()


@both
def test_what_cannot_be_done_is_said(kind):
    X = planted(500)[0]
    with pytest.raises(SpkidError, match="at most 15"):
        kind(16).fit(X)
    with pytest.raises(SpkidError, match="values that vary"):
        kind().fit(np.ones((9, 4)))
    with pytest.warns(ConvergenceWarning):
        kind(3, max_iter=1).fit(X)


def test_adequacy_tells_structure_from_noise():
    X = planted(2000)[0]
    correlation = np.corrcoef(X.T)
    inverse = np.linalg.inv(correlation)
    partial = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    shared, own = np.sum(correlation**2) - 15, np.sum(partial**2) - 15
    assert adequacy(X) == pytest.approx((shared / (shared + own), 0), abs=1e-9)
    noise = adequacy(np.random.default_rng(0).normal(size=(2000, 15)))
    assert noise.kmo < 0.55
    assert noise.bartlett_p > 0.01
    assert np.isnan(adequacy(X[:10])).all()


@pytest.mark.filterwarnings("ignore::spkid.reducers.HeywoodWarning")
@pytest.mark.parametrize("factors", [3, 12, 45])
def test_mlfa_of_wide_data_is_that_of_the_same_rows_repeated(factors):
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 3)) @ random.normal(size=(3, 90)) + random.normal(size=(40, 90))
    X[:, 7] = 5.0
    wide, tall = (MLFA(factors, tol=1e-7).fit(rows) for rows in (X, np.tile(X, (3, 1))))
    assert wide.loadings_.shape == (90, factors)
    np.testing.assert_allclose(*(m.loadings_ @ m.loadings_.T for m in (wide, tall)), atol=1e-4)
