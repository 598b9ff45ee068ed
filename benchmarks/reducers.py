"""Our reducers beside their peers, with what each achieves."""

import warnings
from unittest import mock

import numpy as np
from factor_analyzer import FactorAnalyzer
from problems import factors
from sklearn.decomposition import FactorAnalysis
from sklearn.utils import check_array
from tensorly.decomposition import partial_tucker
from timing import best_time, header, row, seconds

from spkid.reducers import MLFA, MPCA, PFA

SIZES = {
    "71,000 × 256": (71_000, 16, 40),
    "2,000 × 100": (2000, 10, 20),
    "500 × 1,024": (500, 32, 20),
    "4,400 × 3,025": (4400, 55, 40),
}
MINRES_LIMIT = 256  # variables; with 1,024 it had not ended after five minutes


def likelihood(X, loadings, noise):
    """The mean log-likelihood of a row."""
    covariance = loadings @ loadings.T + np.diag(noise)
    spread = np.trace(np.linalg.solve(covariance, np.cov(X.T, bias=True)))
    return -0.5 * (np.linalg.slogdet(2 * np.pi * covariance)[1] + spread)


def residual(X, loadings):
    """The root mean square of the correlations that the factors leave unexplained."""
    left = np.corrcoef(X.T) - loadings @ loadings.T
    return np.sqrt(np.mean(left[~np.eye(len(left), dtype=bool)] ** 2))


def minres(X, count):
    # factor_analyzer passes a keyword that scikit-learn has since renamed.
    def compatible(array, force_all_finite=True, **rest):
        return check_array(array, ensure_all_finite=force_all_finite, **rest)

    with mock.patch("factor_analyzer.factor_analyzer.check_array", compatible):
        return FactorAnalyzer(count, rotation="varimax", method="minres").fit(X)


def race(size, samples, side, count):
    X = factors(samples, side * side, count)
    tensors, ranks = X.reshape(-1, side, side), (side // 2, side // 2)

    def report(name, peer, measure, fit_ours, fit_peer, ours_score, peer_score):
        (own, ours), (other, theirs) = best_time(fit_ours), best_time(fit_peer)
        scores = f"{measure}: {ours_score(ours):.6f}, {peer_score(theirs):.6f}"
        row(size, name, seconds(own), peer, seconds(other), scores, f"{other / own:.1f}×")

    report(
        *("MLFA", "scikit-learn's FactorAnalysis", "log-likelihood"),
        lambda: MLFA(count).fit(X),
        lambda: FactorAnalysis(count, rotation="varimax", random_state=0).fit(X),
        lambda m: likelihood(X, m.loadings_ * m.scale_[:, None], m.uniquenesses_ * m.scale_**2),
        lambda m: likelihood(X, m.components_.T, m.noise_variance_),
    )
    if X.shape[1] <= MINRES_LIMIT:
        report(
            *("PFA", "factor_analyzer's minres", "residual correlation"),
            lambda: PFA(count).fit(X),
            lambda: minres(X, count),
            lambda m: residual(X, m.loadings_),
            lambda m: residual(X, m.loadings_),
        )
    report(
        *("MPCA", "TensorLy's partial_tucker", "variance kept"),
        lambda: MPCA(ranks).fit(tensors),
        lambda: partial_tucker(tensors - tensors.mean(axis=0), list(ranks), modes=[1, 2]),
        lambda m: m.variance_kept_,
        lambda m: np.sum(m[0][0] ** 2) / samples / X.var(axis=0).sum(),
    )


def run():
    warnings.simplefilter("ignore")
    header("input (synthetic)", "ours", "s", "peer", "s", "quality: ours, peer", "ratio")
    for size, shape in SIZES.items():
        race(size, *shape)
