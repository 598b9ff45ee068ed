"""Filter a sound so that its period stands out: a low band, less noise, flatter formants."""

from functools import lru_cache

import numpy as np
import scipy.fft

from spkid.compute import Array, blocks, lean_kernel

RATE = 8000
HOP = 80  # samples: 10 ms
SPAN = 4 * HOP  # samples in a spectrum, whose bins are so 25 Hz apart
STRIDE = 2 * HOP  # samples between spectra
BINS = 96  # that are kept
MARGIN = SPAN  # zeros on each side of the filtered sound
RUMBLE, TILT, CORNER = 60.0, 250.0, 900.0  # Hz: where the band starts, begins to sink, and ends

BLOCK = 5  # spectra over which the noise and the loudness are measured
REACH = 30  # blocks each way in which they are sought
FADE = 0.95  # of a loud block's power, for each block of distance
STEADY = 2.2  # a sound whose loudest block is within this ratio of its floor is not noise
OVERSUBTRACT = 3.0  # the least of many blocks underestimates the noise
LEAST_GAIN = 0.1

QUIET = 0.013  # a frame counts half at this share of the loudest power nearby
NOISY = 0.2  # plus this share of the noise's
# Above the voice bar the level swings widely with the formants, so it counts for less there.
VOICE_BAR, TREBLE = 12, 0.25  # bins, weight

CARRY = 0.85  # of the spectral envelope, from one bin to the next
DEPTH = 0.3  # of the mean power: valleys are filled to here before they are raised
# Where no noise was subtracted, the valleys may be full of it, and most beside a high note.
STEADY_DEPTH, HIGH_DEPTH = 1.5, 100.0

_FADES = FADE ** np.arange(REACH + 1)
_HANN = np.hanning(SPAN + 1)[:-1].astype(np.float32)
_UNDO = _HANN / (_HANN**2 + np.roll(_HANN, STRIDE) ** 2)
_TO_MEAN_SQUARE = 2 / (SPAN * float(_HANN @ _HANN))


def pitch_band(signal: Array, highest: float) -> tuple[Array, Array, Array]:
    """Filter 8 kHz samples whose peak is about 1.

    Returns
    -------
    band : ndarray
        Frame n is centred on sample `MARGIN + n * HOP`.
    faint : ndarray of shape (frames,)
        The band's mean square at which a frame is half lost beside its surroundings.
    steady : ndarray of shape (frames,)
        Whether the level hardly changes near the frame, so that it may be noise that was kept.
    """
    count, shape = len(signal) // STRIDE + 1, _shape(highest)
    band = np.zeros(len(signal) + 2 * MARGIN, np.float32)
    band[MARGIN:-MARGIN] = signal
    spectra = np.empty((count, BINS), np.complex64)
    parts = [
        (part, band[MARGIN - SPAN // 2 + part.start * STRIDE :]) for part in blocks(count, 256)
    ]
    for part, samples in parts:
        windows = np.empty((part.stop - part.start, SPAN), np.float32)
        _cut(samples, windows)
        spectra[part] = scipy.fft.rfft(windows)[:, :BINS]
    faint, steady = _clean(spectra.view(np.float32), shape)
    band[:] = 0.0
    for part, samples in parts:
        _overlap(samples, scipy.fft.irfft(spectra[part], SPAN))
    block = np.minimum(np.arange(len(signal) // HOP) // (BLOCK * STRIDE // HOP), len(faint) - 1)
    return band, faint[block] * _TO_MEAN_SQUARE, steady[block]


@lru_cache(4)
def _shape(highest: float) -> Array:
    """Each bin's gain. The lowest harmonics carry the period, and stand highest above noise."""
    hertz, corner = np.arange(BINS) * RATE / SPAN, CORNER * max(1.0, highest / 800)
    gain = hertz**2 / np.sqrt((hertz**4 + RUMBLE**4) * (1 + (hertz / corner) ** 4))
    gain[1] = 0.0  # an offset leaks this far through the window
    return np.asarray(gain / (1 + (hertz / TILT) ** 2) ** 0.1, np.float32)


@lean_kernel
def _cut(samples: Array, windows: Array) -> None:
    for frame in range(len(windows)):
        near = samples[frame * STRIDE :]
        for n in range(SPAN):
            windows[frame, n] = near[n] * _HANN[n]


@lean_kernel
def _overlap(samples: Array, windows: Array) -> None:
    for frame in range(len(windows)):
        near = samples[frame * STRIDE :]
        for n in range(SPAN):
            near[n] += windows[frame, n] * _UNDO[n]


def _clean(spectra: Array, shape: Array) -> tuple[Array, Array]:
    """Shape, denoise and flatten the spectra, whose real and imaginary parts alternate."""
    power = np.empty((len(spectra), BINS), np.float32)
    means = np.zeros((max(len(power) // BLOCK, 1), BINS), np.float32)
    _measure(spectra, shape, power, means)
    totals = means.sum(axis=1, dtype=np.float64)
    levels = TREBLE * totals + (1 - TREBLE) * means[:, :VOICE_BAR].sum(axis=1)
    noise, faint, steady = means.copy(), np.empty(len(means)), np.empty(len(means), bool)
    _surroundings(means, totals, levels, noise, faint, steady)
    _filter(spectra, shape, power, noise, steady, *np.empty((3, BINS), np.float32))
    return faint, steady


@lean_kernel
def _measure(spectra: Array, shape: Array, power: Array, means: Array) -> None:
    """Fill in each frame's shaped power, and add it to its block's mean."""
    for frame in range(len(spectra)):
        for k in range(BINS):
            square = spectra[frame, 2 * k] ** 2 + spectra[frame, 2 * k + 1] ** 2
            power[frame, k] = square * shape[k] ** 2 + np.float32(1e-20)
        if frame < len(means) * BLOCK:
            for k in range(BINS):
                means[frame // BLOCK, k] += power[frame, k] / np.float32(min(len(power), BLOCK))


@lean_kernel
def _filter(
    spectra: Array,
    shape: Array,
    power: Array,
    noise: Array,
    steady: Array,
    gain: Array,
    kept: Array,
    lift: Array,
) -> None:
    """Subtract the noise and flatten what is left. The last three are room for a frame's bins."""
    frames = len(spectra)
    for frame in range(frames):
        block = min(frame // BLOCK, len(noise) - 1)
        before, after = max(frame - 1, 0), min(frame + 1, frames - 1)
        for k in range(BINS):
            usual = (
                power[before, k] + power[after, k] + np.float32(4) * power[frame, k]
            ) / np.float32(6)
            gain[k] = max(np.float32(1) - noise[block, k] / usual, np.float32(LEAST_GAIN))
            kept[k] = gain[k] ** 2 * power[frame, k]
        depth = DEPTH
        if steady[block]:
            depth = STEADY_DEPTH + HIGH_DEPTH * (kept[VOICE_BAR:].sum() / kept.sum()) ** 4
        _flatten(kept, depth, lift)
        for k in range(BINS):
            spectra[frame, 2 * k] *= shape[k] * gain[k] * lift[k]
            spectra[frame, 2 * k + 1] *= shape[k] * gain[k] * lift[k]


@lean_kernel
def _surroundings(
    means: Array, totals: Array, levels: Array, noise: Array, faint: Array, steady: Array
) -> None:
    """Fill in each block's noise to subtract, the power that is faint, and whether it is steady."""
    count = len(means)
    for block in range(count):
        loud, most, least = 0.0, 0.0, np.inf
        for other in range(max(block - REACH, 0), min(block + REACH + 1, count)):
            fade = _FADES[abs(other - block)]
            loud, most = max(loud, levels[other] * fade), max(most, totals[other] * fade)
            least = min(least, totals[other])
            for k in range(BINS):
                noise[block, k] = min(noise[block, k], means[other, k])
        # A held note is its own floor. Only what something louder stands out from is noise.
        share = min(max(most / (STEADY * least) - 1.0, 0.0), 1.0)
        for k in range(BINS):
            noise[block, k] *= np.float32(OVERSUBTRACT * share)
        faint[block], steady[block] = QUIET * loud + NOISY * share * least, share < 1


@lean_kernel
def _flatten(power: Array, depth: float, lift: Array) -> None:
    """Gains that take three quarters of the envelope's decibels away, and keep the total power.

    A formant's ringing would otherwise correlate as well as the period does.
    """
    total, carry = power.sum(), np.float32(CARRY)
    up = down = flat = np.float32(0)
    lift[:] = depth * total / BINS
    for k in range(BINS):
        up, down = carry * up + power[k], carry * down + power[BINS - 1 - k]
        lift[k] += up
        lift[BINS - 1 - k] += down
    for k in range(BINS):
        root = np.sqrt(np.sqrt(lift[k]))
        lift[k] = np.float32(1) / (root * np.sqrt(root))
        flat += power[k] * lift[k] ** 2
    for k in range(BINS):
        lift[k] *= np.sqrt(total / flat)
