"""Rao and Rao's pitch feature exactly as their equations 1 to 5 print it."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.signal import RATE, at_rate


class LiteralPitch(Feature):
    """The first instants (s) whose magnitude is above a threshold, and those magnitudes.

    Every window's samples get random labels, and each label a Hann-weighted centroid of the
    magnitudes. The threshold is the midpoint of the two centroids that lie farthest apart. This
    measures no pitch: it is here to show what the printed equations give. The shape is
    (2, instants), padded with zeros.

    Parameters
    ----------
    instants : int
    sizes : int
        The number of window sizes: 4, 8, 16 and so on.
    seed : int
        Of the random labels.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "instants": [Interval(Integral, 1, None, closed="left")],
        "sizes": [Interval(Integral, 1, 16, closed="both")],
        "seed": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(self, instants: int = 128, sizes: int = 8, seed: int = 0) -> None:
        self.instants = instants
        self.sizes = sizes
        self.seed = seed

    def extract(self, samples: Array, rate: int) -> Array:
        magnitude = np.abs(at_rate(samples, rate, RATE))
        random = np.random.default_rng(self.seed)
        widest, threshold = 0.0, np.inf
        for size in 4 * 2 ** np.arange(self.sizes):
            windows = magnitude[: len(magnitude) // size * size].reshape(-1, size)
            labels = random.integers(2, size=windows.shape, dtype=bool)
            hann = np.hanning(size).astype(np.float32)
            with np.errstate(invalid="ignore"):  # a label that no weighted sample drew
                pitched, unpitched = ((windows * p) @ hann / (p @ hann) for p in (labels, ~labels))
            distance = np.nan_to_num(pitched - unpitched)
            if distance.max(initial=0.0) > widest:
                best = distance.argmax()
                widest, threshold = distance[best], (pitched[best] + unpitched[best]) / 2
        instants = np.flatnonzero(magnitude > threshold)[: self.instants]
        found = np.stack([instants / RATE, magnitude[instants]])
        return np.pad(found, ((0, 0), (0, self.instants - len(instants))))
