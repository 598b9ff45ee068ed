"""Steps that front ends share: resampling, framing, spectra, and finding the speech."""

from functools import cache

import numpy as np
import scipy.fft
import soxr
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, kernel
from spkid.errors import SpkidError

RATE = 16_000
WINDOW, HOP, FFT = 400, 160, 512  # samples: 25 ms every 10 ms


def check_rate(rate: float) -> None:
    if not 1000 <= rate < np.inf:
        raise SpkidError(f"the sample rate must be in Hz, and at least 1,000, not {rate}")


def at_rate(samples: ArrayLike, rate: float, wanted: int) -> Array:
    """Check that samples are mono and finite, and give them as float32 at the wanted rate."""
    check_rate(rate)
    if (dtype := np.asarray(samples).dtype).kind != "f":
        raise SpkidError(
            f"samples must be floats from −1 to 1, not {dtype}; divide 16-bit integers by 32768"
        )
    array = np.ascontiguousarray(samples, np.float32)
    if array.ndim != 1:
        raise SpkidError(f"samples must be one channel, of shape (n,), not {array.shape}")
    if not np.isfinite(array).all():
        raise SpkidError("samples must not be NaN or infinite")
    return array if rate == wanted else np.asarray(soxr.resample(array, rate, wanted, "MQ"))


def power_spectra(
    samples: Array, bands: Array | None = None, window: int = WINDOW, hop: int = HOP
) -> Array:
    """The (frames, 256) power spectra of 16 kHz samples, or their products with `bands`.

    Frames are Kaldi's: the mean removed, pre-emphasis of 0.97, a Hamming window, and samples on
    the 16-bit scale. A clip shorter than a frame is padded to one.
    """
    if len(samples) < window:
        samples = np.pad(samples, (0, window - len(samples)))
    count = 1 + (len(samples) - window) // hop
    out = np.empty((count, FFT // 2 if bands is None else bands.shape[1]), np.float32)
    for block in blocks(count, 128):  # few enough frames to stay in the cache
        frames = _frames(samples, block.start, block.stop, _hamming(window), hop)
        power = _power(scipy.fft.rfft(frames).view(np.float32))
        out[block] = power if bands is None else power @ bands
    return out


@cache
def _hamming(length: int) -> Array:
    return np.hamming(length).astype(np.float32)


def floored_log(power: Array) -> Array:
    """The logarithm, in place, with Kaldi's floor."""
    np.maximum(power, np.finfo(np.float32).eps, out=power)
    return np.log(power, out=power)


def speech_frames(power: Array, depth: float) -> Array:
    """Which frames are within `depth` dB of the loud ones. At least one is."""
    energy = power.sum(axis=1)
    return np.asarray(energy >= loud_level(energy) * 10 ** (-depth / 10))


def loud_level(energy: Array) -> float:
    """The 95th percentile, unless nearly all frames are far below the loudest."""
    rank = int(0.95 * (len(energy) - 1) + 0.5)
    return float(max(np.partition(energy, rank)[rank], 1e-3 * energy.max()))


def is_narrowband(samples: ArrayLike, rate: float) -> bool:
    """Whether next to nothing lies above the telephone's band."""
    signal = at_rate(samples, rate, RATE)
    frames = np.resize(signal, (max(1, len(signal) // FFT), FFT))
    power = np.square(np.abs(scipy.fft.rfft(frames * np.hanning(FFT).astype("f")))).sum(axis=0)
    return bool(power[176:230].sum() < 1e-5 * power[16:96].sum())  # 5.5 to 7.2 kHz; 0.5 to 3


@kernel
def _frames(samples: Array, first: int, last: int, window: Array, hop: int) -> Array:
    frames = np.zeros((last - first, FFT), np.float32)
    emphasis, scale = np.float32(0.97), np.float32(32768.0)
    for index in range(last - first):
        x, out = samples[(first + index) * hop :], frames[index]
        total = np.float32(0.0)
        for n in range(len(window)):
            total += x[n]
        offset = total / np.float32(len(window)) * (np.float32(1.0) - emphasis)
        out[0] = (x[0] - emphasis * x[0] - offset) * window[0] * scale
        for n in range(len(window) - 1):
            out[n + 1] = (x[n + 1] - emphasis * x[n] - offset) * window[n + 1] * scale
    return frames


@kernel
def _power(parts: Array) -> Array:
    power = np.empty((len(parts), FFT // 2), np.float32)
    for frame in range(len(parts)):
        for n in range(FFT // 2):
            power[frame, n] = parts[frame, 2 * n] ** 2 + parts[frame, 2 * n + 1] ** 2
    return power
