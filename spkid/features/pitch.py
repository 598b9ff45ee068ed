"""The joint distribution of pitch, pitch strength and pitch change."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.tracker import track_pitch

# The centres of each mode's first and last bin. Values beyond them fall in those bins.
PITCH = (np.log(60.0), np.log(400.0))  # log Hz
HARMONICITY = (4.0, 18.0)  # dB: −10 log10(1 − strength) spreads out the strengths near 1
CHANGE = (-0.04, 0.04)  # log Hz in 10 ms


class Pitch(Feature):
    """The root of each bin's share of the voiced frames, as (pitch, strength, change).

    A frame is shared between its nearest bins. An utterance with no voiced frame gives zeros.

    Parameters
    ----------
    pitch_bins, strength_bins, change_bins : int
        With `change_bins=1`, the result is a pitch by strength matrix.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        name: [Interval(Integral, 1, 64, closed="both")]
        for name in ("pitch_bins", "strength_bins", "change_bins")
    }

    def __init__(self, pitch_bins: int = 16, strength_bins: int = 4, change_bins: int = 4) -> None:
        self.pitch_bins = pitch_bins
        self.strength_bins = strength_bins
        self.change_bins = change_bins

    def extract(self, samples: Array, rate: int) -> Array:
        _, f0, strength = track_pitch(samples, rate)
        inner = 1 + np.flatnonzero(f0[:-2] * f0[1:-1] * f0[2:])
        pitch = _bin(np.log(f0[inner]), PITCH, self.pitch_bins)
        harmonicity = _bin(-10 * np.log10(1.003 - strength[inner]), HARMONICITY, self.strength_bins)
        change = _bin(np.log(f0[inner + 1] / f0[inner - 1]) / 2, CHANGE, self.change_bins)
        counts = np.tensordot(pitch, harmonicity[:, :, None] * change[:, None, :], (0, 0))
        tensor = np.sqrt(counts / max(len(inner), 1))
        return np.asarray(tensor if self.change_bins > 1 else tensor[..., 0])

    def spread(self, X: Array, y: Array | None) -> Array:
        """The roots of shares are equally noisy already; scaling would inflate the rare bins."""
        return np.ones(X.shape[1:])


def _bin(values: Array, limits: tuple[float, float], bins: int) -> Array:
    """Each value's shares of the bins, as (values, bins)."""
    place = np.interp(values, limits, (0, bins - 1))
    return np.asarray(np.maximum(0.0, 1.0 - np.abs(place[:, None] - np.arange(bins))))
