"""Speakers' means, and the whitening of what varies within a speaker."""

from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils._param_validation import Interval, StrOptions

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError
from spkid.scatter import TILE, gram, sums
from spkid.whitening import Whitening

SHRINKAGE = [Interval(Real, 0, 1, closed="both"), StrOptions({"auto"})]


def speaker_means(X: Array, y: Array) -> tuple[Array, Array]:
    """Each speaker's mean row, in float64, and their counts of rows. y counts from 0."""
    counts = np.bincount(y)
    members = csr_array((np.ones(len(y)), (y, np.arange(len(y)))))
    # By columns, so that X is never copied whole to float64.
    parts = blocks(X.shape[1], max(16, (1 << 19) // len(X)))
    totals = np.hstack(parallel_map(lambda columns: members @ X[:, columns], parts))
    return totals / np.maximum(counts, 1)[:, None], counts


class Within(NamedTuple):
    """What labelled vectors say of their speakers."""

    means: Array
    counts: Array
    whitening: Whitening
    shrinkage: float


def within_speakers(X: Array, y: Array, shrinkage: float | str, name: str) -> Within:
    """Estimate the covariance W about speakers' means, and whiten (1 − s) W + s mean(diag W) I.

    "auto" makes s the root of columns / (columns + degrees of freedom). That is more than sampling
    error asks for, since new recordings vary in ways that these did not. `name` is for messages.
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
    streamed = X.shape[1] <= min(len(repeated), 2 * TILE)

    def residuals_of(block: slice) -> Array:
        rows = X[repeated[block]]
        for part in blocks(len(rows), TILE):
            rows[part] -= centres[labels[repeated[block][part]]]
        return rows

    if streamed:
        scatter = sums(residuals_of, len(repeated), X.shape[1])[1]
        squares = scatter.diagonal().copy()
    else:
        residuals = residuals_of(slice(None))
        squares = np.einsum("ij,ij->j", residuals, residuals, dtype=np.float64)
    deviation = np.sqrt(squares / freedom + means.var(axis=0))
    rounding = max(4 * float(np.finfo(X.dtype).eps), 1e-12)
    noise = rounding * np.maximum(np.abs(means.mean(axis=0)), deviation.max())
    varies = deviation > noise
    if not np.any(np.sqrt(squares / freedom) > noise):
        raise SpkidError(
            f"{name} learns how a speaker's utterances differ, but each speaker's are all the "
            "same; give it different utterances"
        )

    variances = squares[varies] / freedom
    size, mean = len(variances), float(variances.mean())
    share = (size / (size + freedom)) ** 0.5 if shrinkage == "auto" else float(shrinkage)
    # The ridge is never less than the scatter's own rounding, which could make it indefinite.
    if streamed:
        scatter = scatter[np.ix_(varies, varies)]
    else:
        residuals = residuals if varies.all() else residuals[:, varies]
        if len(residuals) < size:
            ridge = max(share, rounding * size) * mean
            residuals *= ((1.0 - share) / freedom / ridge) ** 0.5
            scatter = gram(residuals)
            scatter.flat[:: len(scatter) + 1] += 1.0
            return Within(means, counts, Whitening(varies, scatter, residuals, ridge**-0.5), share)
        scatter = gram(residuals.T)
    scatter *= (1.0 - share) / freedom
    scatter.flat[:: size + 1] += np.maximum(max(share, 1e-12) * mean, rounding * size * variances)
    return Within(means, counts, Whitening(varies, scatter), share)
