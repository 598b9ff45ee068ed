"""Statistics of the spectrum and of the mel cepstrum."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.filterbank import cosines, triangles
from spkid.features.signal import RATE, at_rate, floored_log, power_spectra, speech_frames

_DEPTH = Interval(Real, 0, None, closed="neither")
BANDS = 80


class MFCC(Feature):
    """Each cepstral coefficient's mean and deviation over the speech, as (2, coefficients).

    Parameters
    ----------
    coefficients : int
        Counted from c1: c0, the recording's level, is left out.
    depth : float
        Frames more than this many dB below the loud ones are not speech.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "coefficients": [Interval(Integral, 1, BANDS - 1, closed="both")],
        "depth": [_DEPTH],
    }

    def __init__(self, coefficients: int = 50, depth: float = 60.0) -> None:
        self.coefficients = coefficients
        self.depth = depth

    def extract(self, samples: Array, rate: int) -> Array:
        power = power_spectra(at_rate(samples, rate, RATE), triangles(BANDS))
        speech = floored_log(power[speech_frames(power, self.depth)])
        cepstra = speech @ cosines(BANDS)[:, 1 : self.coefficients + 1]
        return np.stack([cepstra.mean(axis=0), cepstra.std(axis=0)])


class Spectrum(Feature):
    """The mean and deviation of each bin of the log power spectrum over the speech, as (2, 256).

    The recording's level is removed from the means.

    Parameters
    ----------
    depth : float
        Frames more than this many dB below the loud ones are not speech.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"depth": [_DEPTH]}

    def __init__(self, depth: float = 60.0) -> None:
        self.depth = depth

    def extract(self, samples: Array, rate: int) -> Array:
        power = power_spectra(at_rate(samples, rate, RATE))
        speech = floored_log(power[speech_frames(power, self.depth)])
        return np.stack([speech.mean(axis=0) - speech.mean(), speech.std(axis=0)])
