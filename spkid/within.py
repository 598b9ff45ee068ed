"""Speakers' means, and the whitening of what varies within a speaker."""

from numbers import Real
from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array
from sklearn.utils._param_validation import Interval, StrOptions

from spkid.compute import Array, blocks, parallel_map, serial_blas
from spkid.errors import SpkidError
from spkid.scatter import gram, product, sums

SHRINKAGE = [Interval(Real, 0, 1, closed="both"), StrOptions({"auto"})]


def speaker_means(X: Array, y: Array) -> tuple[Array, Array]:
    """Each speaker's mean row, in float64, and their counts of rows. y counts from 0."""
    counts = np.bincount(y)
    members = csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    # By columns, so that X is never copied whole to float64.
    parts = blocks(X.shape[1], max(16, (1 << 19) // len(X)))
    totals = np.hstack(parallel_map(lambda columns: members @ X[:, columns], parts))
    return totals / np.maximum(counts, 1)[:, None], counts


class Whitening(NamedTuple):
    """A matrix C whose C C' is the inverse of a covariance. Constant columns are left out.

    With no `residuals`, C is `core`. With residuals R, which are fewer than the columns, it is
    `scale` × (I − R' core R), so that nothing is as large as the covariance (Andrews 1968).
    """

    varies: Array
    core: Array
    residuals: Array | None
    scale: float

    def apply(self, rows: Array) -> Array:
        """`rows @ C`, of shape (n, columns that vary)."""
        return self._times(rows if self.varies.all() else rows[:, self.varies], self.core)

    def pull_back(self, axes: Array) -> Array:
        """`axes @ C'`: the rows that project vectors as `axes` project whitened ones."""
        rows = np.zeros((len(axes), len(self.varies)))
        rows[:, self.varies] = self._times(axes, self.core.T)
        return rows

    def _times(self, rows: Array, core: Array) -> Array:
        if self.residuals is None:
            return product(rows, core)
        inside = product(product(product(rows, self.residuals.T), core), self.residuals)
        return np.asarray((rows - inside) * self.scale)


class Within(NamedTuple):
    """What labelled vectors say of their speakers."""

    means: Array
    counts: Array
    whitening: Whitening
    shrinkage: float


def within_speakers(X: Array, y: Array, shrinkage: float | str, name: str) -> Within:
    """Estimate the covariance W about speakers' means, and whiten (1 − s) W + s mean(diag W) I.

    The shrinkage s may be "auto". `name` is the method's, for messages.
    """
    labels = np.unique(y, return_inverse=True)[1]
    means, counts = speaker_means(X, labels)
    freedom, centres = len(X) - len(counts), means.astype(X.dtype)
    if not freedom:
        raise SpkidError(
            f"{name} learns how a speaker's utterances differ, but no speaker has two: "
            f"all {len(X):,} have one each; give it two or more from some speakers"
        )
    repeated = np.flatnonzero(counts[labels] > 1)
    wide = len(repeated) < X.shape[1]

    def residuals_of(block: slice) -> Array:
        rows = X[repeated[block]]
        rows -= centres[labels[repeated[block]]]
        return rows

    if wide:
        residuals = residuals_of(slice(None))
        squares = np.einsum("ij,ij->j", residuals, residuals, dtype=np.float64)
    else:
        scatter = sums(residuals_of, len(repeated), X.shape[1])[1]
        squares = scatter.diagonal()
    deviation = np.sqrt(squares / freedom + means.var(axis=0))
    rounding = max(4 * float(np.finfo(X.dtype).eps), 1e-12)
    noise = rounding * np.maximum(np.abs(means.mean(axis=0)), deviation.max())
    varies = deviation > noise
    if not np.any(np.sqrt(squares / freedom) > noise):
        raise SpkidError(
            f"{name} learns how a speaker's utterances differ, but each speaker's are all the "
            "same; give it different utterances"
        )
    if wide:
        residuals = residuals if varies.all() else residuals[:, varies]
        scatter = gram(residuals)
    elif not varies.all():
        scatter = scatter[np.ix_(varies, varies)]

    size, trace = int(varies.sum()), float(scatter.trace())
    share = auto_shrinkage(size, freedom) if shrinkage == "auto" else float(shrinkage)
    # The scatter's own rounding could otherwise make it indefinite.
    ridge = max(share / size, rounding) * trace / freedom
    weight = (1.0 - share) / freedom / ridge
    scatter *= weight
    scatter.flat[:: len(scatter) + 1] += 1.0
    with serial_blas():
        lower = scipy.linalg.cholesky(scatter.T, lower=True, overwrite_a=True)
        if wide:
            inverse = scipy.linalg.lapack.dtrtri(lower + np.eye(len(lower)), lower=True)[0]
            core = weight * scipy.linalg.solve_triangular(lower, inverse, trans="T", lower=True)
            whitening = Whitening(varies, core.astype(X.dtype), residuals, ridge**-0.5)
        else:
            core = scipy.linalg.lapack.dtrtri(lower, lower=True)[0].T * ridge**-0.5
            whitening = Whitening(varies, core, None, 1.0)
    return Within(means, counts, whitening, share)


def auto_shrinkage(size: int, freedom: int) -> float:
    return (size / (size + freedom)) ** 0.5
