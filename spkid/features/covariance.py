"""How an utterance's cepstra and their changes vary together."""

from dataclasses import dataclass

import numpy as np

from spkid.compute import Array
from spkid.features.cepstral import Cepstral

PRIOR = 10  # frames' worth of belief that nothing is correlated


@dataclass(eq=False, repr=False, kw_only=True)
class Covariance(Cepstral):
    """The matrix square root of the frames' correlations, with their deviations and means.

    A fixed filter, such as a microphone, only shifts cepstra, so it changes the means alone. The
    root makes the matrix's errors more nearly alike. See `Cepstral` for the parameters.
    """

    scale: str = "mel"
    bands: int = 40
    coefficients: int = 30
    deltas: int = 16
    accelerations: int = 16
    depth: float = 60.0

    def extract(self, samples: Array, rate: int) -> Array:
        frames = self.speech(samples, rate)
        mean, deviation = frames.mean(axis=0), frames.std(axis=0) + np.float32(1e-3)
        normal = (frames - mean) / deviation
        values, axes = np.linalg.eigh(normal.T @ normal)
        root = (axes * np.sqrt((values + PRIOR) / (len(frames) + PRIOR))) @ axes.T
        parts = root[np.triu_indices(len(root), 1)], np.log(deviation), mean[1 : self.coefficients]
        return np.concatenate(parts)

    def spread(self, X: Array, y: Array | None) -> Array:
        """The root's entries are equally noisy already. The means count little."""
        size, spread = self.coefficients + self.deltas + self.accelerations, np.ones(X.shape[1])
        first = size * (size - 1) // 2 + size
        spread[first - size : first] = 2.5
        spread[first:] = 10 * X[:, first:].std(axis=0)
        return spread


@dataclass(eq=False, repr=False, kw_only=True)
class LinearCovariance(Covariance):
    """`covariance` on a linear scale, which resolves the high frequencies."""

    scale: str = "linear"
    bands: int = 64
    coefficients: int = 40
    deltas: int = 10
    accelerations: int = 10
