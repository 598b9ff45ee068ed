"""Filter banks and cepstra, frame by frame."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.features.signal import FFT, RATE, at_rate, floored_log, power_spectra


@cache
def triangles(count: int, scale: str = "mel", highest: float = RATE / 2) -> Array:
    """Kaldi's filters from 20 Hz up, even on a "mel" or a "linear" scale, as (bins, count)."""
    hertz = np.append(np.arange(FFT // 2) * RATE / FFT, [20, highest])
    *bins, low, high = np.log1p(hertz / 700) if scale == "mel" else hertz
    place = (np.array(bins) - low) / (high - low) * (count + 1)
    heights = 1 - np.abs(place[:, None] - np.arange(1, count + 1))
    return np.asarray(np.maximum(0, heights), np.float32)


@cache
def cosines(bands: int) -> Array:
    """The orthonormal DCT, from log bands to cepstra."""
    return np.asarray(scipy.fft.dct(np.eye(bands), norm="ortho"), np.float32)


def fbank(
    samples: ArrayLike, rate: float, bands: int = 80, window: float = 0.025, hop: float = 0.01
) -> Array:
    """Log mel energies: Kaldi's at 16 kHz, of the samples × 32768, Hamming and with no dither.

    Parameters
    ----------
    samples : array-like of shape (n,)
        Floats from −1 to 1.
    rate : float
        Samples a second.
    bands : int
    window, hop : float
        In seconds.

    Returns
    -------
    ndarray of shape (frames, bands)
    """
    length, step = round(window * RATE), round(hop * RATE)
    if not (FFT // 2 < length <= FFT and step > 0 and 0 < bands <= 120):
        raise SpkidError("the window must be 17 to 32 ms, the hop positive, and the bands 1 to 120")
    return floored_log(power_spectra(at_rate(samples, rate, RATE), triangles(bands), length, step))


def mfcc(
    samples: ArrayLike,
    rate: float,
    coefficients: int = 20,
    bands: int = 40,
    window: float = 0.025,
    hop: float = 0.01,
) -> Array:
    """The cepstra of `fbank`, of shape (frames, coefficients), from c0 on and with no liftering."""
    if not 0 < coefficients <= bands:
        raise SpkidError(f"{bands} bands give 1 to {bands} coefficients, not {coefficients}")
    return fbank(samples, rate, bands, window, hop) @ cosines(bands)[:, :coefficients]
