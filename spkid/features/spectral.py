"""Statistics of the spectrum and of the mel cepstrum."""

from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import Interval

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.signal import FFT, RATE, at_rate, floored_log, power_spectra, speech_frames

_DEPTH = Interval(Real, 0, None, closed="neither")
BANDS = 80


@cache
def _mel_bands(count: int) -> Array:
    """Kaldi's triangles from 20 Hz to the Nyquist frequency, as (bins, count)."""
    low, high = np.log1p(np.array([20, RATE / 2]) / 700)
    bins = np.log1p(np.arange(FFT // 2) * RATE / FFT / 700)
    place = (bins - low) / (high - low) * (count + 1)
    heights = 1 - np.abs(place[:, None] - np.arange(1, count + 1))
    return np.asarray(np.maximum(0, heights), np.float32)


@cache
def _cosines(bands: int) -> Array:
    return np.asarray(scipy.fft.dct(np.eye(bands), norm="ortho"), np.float32)


def mfcc(samples: ArrayLike, rate: float, coefficients: int = 20, bands: int = 40) -> Array:
    """Mel cepstra of shape (frames, coefficients), 25 ms every 10 ms, from c0 on.

    They are Kaldi's at 16 kHz, with a Hamming window and no dither or liftering.
    """
    power = power_spectra(at_rate(samples, rate, RATE), _mel_bands(bands))
    return floored_log(power) @ _cosines(bands)[:, :coefficients]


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
        power = power_spectra(at_rate(samples, rate, RATE), _mel_bands(BANDS))
        speech = floored_log(power[speech_frames(power, self.depth)])
        cepstra = speech @ _cosines(BANDS)[:, 1 : self.coefficients + 1]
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
