"""A Gaussian mixture with diagonal covariances, as a universal background model."""

from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, blocks, parallel_map

ITERATIONS = 12
VARIANCE_FLOOR = 0.01  # of the variance of all frames


class Mixture(NamedTuple):
    """It aligns frames by their first `aligned` values alone, and describes them all."""

    weights: Array  #: (components,)
    means: Array  #: (components, values)
    variances: Array
    aligned: int

    @classmethod
    def fit(cls, X: Array, components: int, aligned: int, random: np.random.Generator) -> Self:
        """By expectation and maximisation, from random frames of X (frames, values)."""
        start = X[random.choice(len(X), components, replace=len(X) < components)]
        variances = np.tile(X.var(axis=0) + np.float32(1e-6), (components, 1))
        mixture = cls(np.full(components, 1 / components, X.dtype), start, variances, aligned)
        for _ in range(ITERATIONS):
            mixture = mixture.updated(X)
        return mixture

    def updated(self, X: Array, temperature: float = 1.0) -> Self:
        """One iteration. A component with no frames becomes the Gaussian of them all."""

        def gather(rows: slice) -> Array:
            shares = self.posteriors(X[rows], temperature)
            return np.column_stack([shares @ X[rows], shares @ X[rows] ** 2, shares.sum(axis=1)])

        sums = np.sum(parallel_map(gather, blocks(len(X), 4096)), axis=0, dtype=np.float64)
        sums += 1e-3 * sums.sum(axis=0) / len(X)
        means, squares = np.hsplit(sums[:, :-1] / sums[:, -1:], 2)
        weights = sums[:, -1] / sums[:, -1].sum()
        floor = VARIANCE_FLOOR * (weights @ squares - (weights @ means) ** 2) + 1e-6
        parts = weights, means, np.maximum(squares - means**2, floor)
        weights, means, variances = (part.astype(X.dtype) for part in parts)
        return self._replace(weights=weights, means=means, variances=variances)

    def posteriors(self, X: Array, temperature: float = 1.0) -> Array:
        """As (components, frames). A temperature above 1 softens them."""
        x, means, variances = (a[:, : self.aligned] for a in (X, self.means, self.variances))
        constant = np.log(self.weights) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
        scores = np.hstack([means / variances, -0.5 / variances]) @ np.hstack([x, x * x]).T
        scores += constant[:, None]
        scores -= scores.max(axis=0)
        scores *= 1 / temperature
        np.exp(np.maximum(scores, -30, out=scores), out=scores)  # denormal numbers are slow
        scores /= scores.sum(axis=0)
        return np.asarray(scores)
