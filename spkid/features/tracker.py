"""Track pitch and pitch strength, in a sound of any length."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.features.pitch_band import HOP, RATE, pitch_band
from spkid.features.pitch_candidates import candidates
from spkid.features.pitch_hum import mains_hum
from spkid.features.pitch_path import choose
from spkid.features.signal import at_rate, check_rate

STRETCH = 60  # seconds that are tracked at a time
CONTEXT = 5  # seconds on each side of them: as far as a frame's surroundings count
LIMITS = (40, 1200)  # Hz: of the range that may be asked for
FRAMES = RATE // HOP  # a second


class PitchTrack(NamedTuple):
    """Arrays with a value every 10 ms."""

    time: Array  #: seconds, at each frame's centre
    f0: Array  #: Hz, or 0 where unvoiced
    strength: Array  #: from 0 for silence to 1 for an exactly periodic sound


def track_pitch(
    samples: ArrayLike, rate: float, lowest: float = 50.0, highest: float = 800.0
) -> PitchTrack:
    """Track the pitch of a sound.

    Parameters
    ----------
    samples : array-like of shape (n,)
        Integers or floats, on any scale.
    rate : float
        Samples a second.
    lowest, highest : float
        The range in Hz, within 40 to 1,200.

    Returns
    -------
    PitchTrack
        `time` in seconds, `f0` in Hz and `strength`, each of shape (frames,).
    """
    tracks = list(stream_pitch([(samples, rate)], lowest, highest))
    return tracks[0] if len(tracks) == 1 else PitchTrack(*np.concatenate(tracks, axis=1))


def stream_pitch(
    pieces: Iterable[tuple[ArrayLike, float]], lowest: float = 50.0, highest: float = 800.0
) -> Iterator[PitchTrack]:
    """`track_pitch` for a sound that comes as pairs of samples and their rate.

    It yields about a minute at a time. Where the sound is cut makes no difference.
    """
    if not LIMITS[0] <= lowest < highest <= LIMITS[1]:
        raise SpkidError(
            f"the pitch range must lie within {LIMITS[0]} to {LIMITS[1]} Hz, lowest first, "
            f"not {lowest:g} to {highest:g}"
        )
    for samples, rate, start, kept in _stretches(pieces):
        f0, strength = _track(samples, rate, lowest, highest)
        time = (start * FRAMES + np.arange(len(f0))) / FRAMES
        yield PitchTrack(time[kept], f0[kept], strength[kept])


def _stretches(
    pieces: Iterable[tuple[ArrayLike, float]],
) -> Iterator[tuple[Array, float, int, slice]]:
    """Overlapping stretches, each with its rate, its start in seconds, and the frames to keep."""
    held, rate, start, done = np.zeros(0), None, 0, 0
    for samples, stated in pieces:
        if rate not in (None, stated):
            raise SpkidError(f"the sample rate changes from {rate} to {stated} Hz")
        rate, piece = stated, np.asarray(samples)
        if piece.ndim != 1 or piece.dtype.kind not in "iuf":
            raise SpkidError(
                f"samples must be one channel of real numbers, of shape (n,), not {piece.dtype} "
                f"of shape {piece.shape}"
            )
        check_rate(rate)
        held = np.concatenate([held, piece]) if len(held) else piece
        while len(held) > (count := round((done - start + STRETCH + CONTEXT) * rate)):
            first = (done - start) * FRAMES
            yield held[:count], rate, start, slice(first, first + STRETCH * FRAMES)
            done += STRETCH
            held = held[round((done - CONTEXT) * rate) - round(start * rate) :]
            start = done - CONTEXT
    yield held, rate or RATE, start, slice((done - start) * FRAMES, None)


def _track(samples: Array, rate: float, lowest: float, highest: float) -> tuple[Array, Array]:
    frames = math.ceil(len(samples) * FRAMES / rate)
    low, high = (float(samples.min()), float(samples.max())) if frames else (0.0, 0.0)
    if not math.isfinite(high - low):
        raise SpkidError("samples must not be NaN or infinite")
    if low == high:
        return np.zeros(frames), np.zeros(frames)
    # An offset would click at both ends. The mean of a few thousand samples is near enough.
    offset = samples[:: 1 + len(samples) // 4000].mean(dtype=np.float64)
    centred = np.subtract(samples, offset, dtype=np.result_type(samples.dtype, np.float32))
    centred /= high - low
    signal = np.zeros(frames * HOP, np.float32)
    resampled = at_rate(centred, rate, RATE)[: len(signal)]
    signal[: len(resampled)] = resampled
    band, faint, steady = pitch_band(signal, highest)
    period, strength = choose(
        *candidates(band, faint, int(RATE / highest), math.ceil(RATE / lowest))
    )
    f0 = RATE / period
    hum = mains_hum(f0, faint, steady)
    f0[hum] = strength[hum] = 0.0
    return np.where(f0 > 0, f0.clip(lowest, highest), 0.0), strength
