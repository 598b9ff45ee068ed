"""The frames of speech that the strong spectral features describe."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.features.base import Feature
from spkid.features.filterbank import cosines, triangles
from spkid.features.signal import RATE, at_rate, loud_level, power_spectra

HIGHEST = 7400.0  # Hz: resamplers and codecs differ above this
FLOOR = 1e-8  # of the loud frames' power, so that no level and no digital silence stands out


class Cepstral(Feature):
    """A feature of cepstra and their changes, whatever the recording's level.

    Parameters
    ----------
    scale : {"mel", "linear"}
    bands : int
        From 20 to 7,400 Hz.
    coefficients : int
        Counted from c0.
    deltas, accelerations : int
        How many of those have their first and their second difference added.
    depth : float
        Frames more than this many dB below the loud ones are not speech.
    """

    scale: str
    bands: int
    coefficients: int
    deltas: int
    accelerations: int
    depth: float

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "scale": [StrOptions({"mel", "linear"})],
        "bands": [Interval(Integral, 2, 100, closed="both")],
        "coefficients": [Interval(Integral, 2, None, closed="left")],
        "deltas": [Interval(Integral, 0, None, closed="left")],
        "accelerations": [Interval(Integral, 0, None, closed="left")],
        "depth": [Interval(Real, 0, None, closed="neither")],
    }

    def _validate_params(self) -> None:
        super()._validate_params()
        if not max(self.deltas, self.accelerations) <= self.coefficients <= self.bands:
            raise SpkidError(
                "coefficients cannot exceed bands, nor deltas and accelerations coefficients"
            )

    def speech(self, samples: Array, rate: int) -> Array:
        """The frames of speech, at least one, as (frames, values)."""
        bank = triangles(self.bands, self.scale, HIGHEST)
        power = power_spectra(at_rate(samples, rate, RATE), bank)
        energy = power.sum(axis=1)
        loud = loud_level(energy)
        power *= np.float32(1 / loud if loud > 1e-20 else 0)
        power += np.float32(FLOOR / self.bands)
        still = np.log(power, out=power) @ cosines(self.bands)[:, : self.coefficients]
        around = np.concatenate([still[[0, 0]], still, still[[-1, -1]]])
        first, second = around[:, : self.deltas], around[:, : self.accelerations]
        changes = first[3:-1] - first[1:-3], second[4:] + second[:-4] - 2 * second[2:-2]
        frames = np.hstack([still, *changes])[energy >= loud * 10 ** (-self.depth / 10)]
        frames[:, 0] -= frames[:, 0].mean()
        return np.asarray(frames)
