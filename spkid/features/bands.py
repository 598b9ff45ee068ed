"""The digit task's front end: mel magnitudes of the telephone band, and their cepstra."""

from typing import ClassVar

import numpy as np
from scipy.ndimage import correlate1d

from spkid.compute import Array
from spkid.features.base import Feature
from spkid.features.filterbank import cosines, triangles
from spkid.features.signal import FFT, RATE, at_rate, loud_level, power_spectra

BANDS, HIGHEST = 23, 4000.0  # Hz
CEPSTRA = 13
DEPTH = 50.0  # dB below the loud frames, where the cepstra's floor lies


class Magnitudes(Feature):
    """(frames, 23) roots of mel energies up to 4 kHz, 25 ms every 10 ms."""

    frames: ClassVar[bool] = True

    def extract(self, samples: Array, rate: int) -> Array:
        bank = triangles(BANDS, "mel", HIGHEST)
        return np.asarray(np.sqrt(power_spectra(at_rate(samples, rate, RATE), bank)))


def cepstra(magnitudes: Array) -> Array:
    """13 MFCCs from c0 on and their two differences, each standardised over the utterance."""
    power = np.square(magnitudes)
    floor = loud_level(power.mean(axis=1)) * 10 ** (-DEPTH / 10) or 1.0
    still = np.log1p(power / floor) @ cosines(BANDS)[:, :CEPSTRA]
    slope = np.arange(-2, 3) / 10
    first = correlate1d(still, slope, axis=0, mode="nearest")
    frames = np.hstack([still, first, correlate1d(first, slope, axis=0, mode="nearest")])
    return np.asarray((frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-3), np.float32)


def estimate_snr(magnitudes: Array) -> float:
    """In dB, from −20 to 60: the louder half of the frames against each band's quiet ones."""
    bank = triangles(BANDS, "mel", HIGHEST)
    emphasis = np.abs(1 - 0.97 * np.exp(-2j * np.pi * np.arange(len(bank)) / FFT)) ** 2
    power = np.square(magnitudes) / (emphasis @ bank / bank.sum(axis=0))
    noise = 2 * np.quantile(power, 0.2, axis=0).sum()  # a noise's mean is about twice this quantile
    loud = np.sort(power.sum(axis=1))[len(power) // 2 :].mean()
    return float(10 * np.log10(np.clip(loud / (noise + 1e-20) - 1, 1e-2, 1e6)))
