"""Track pitch and pitch strength by normalised cross-correlation and dynamic programming."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, kernel
from spkid.errors import SpkidError
from spkid.features.signal import at_rate
from spkid.features.voicing import split_by_strength

RATE = 8000
HOP = 80  # samples: 10 ms
WINDOW = 96  # samples that are correlated with their delayed copy; for a longer period, that many
CANDIDATES = 6  # correlation peaks kept for each frame
BAND = (50.0, 1000.0)  # Hz: the lowest harmonics carry the period, and stand highest above noise
QUIET = 0.07  # a frame with this share of the loud frames' amplitude has its strength halved
OCTAVE_BIAS = 0.03  # against each doubling of the period, since its multiples correlate too
JUMP_COST = 1.2  # for a change of an octave between two frames


class PitchTrack(NamedTuple):
    """Arrays with a value every 10 ms."""

    time: Array  #: seconds, at each frame's centre
    f0: Array  #: Hz, or 0 where unvoiced
    strength: Array  #: from 0 for noise or silence to 1 for an exactly periodic sound


def track_pitch(
    samples: ArrayLike, rate: float, lowest: float = 50.0, highest: float = 800.0
) -> PitchTrack:
    """Track the pitch of mono samples, between `lowest` and `highest` Hz."""
    if not 20 <= lowest < highest <= 2000:
        raise SpkidError(f"pitch is tracked from 20 to 2000 Hz, not {lowest:g} to {highest:g}")
    signal = at_rate(samples, rate, RATE)
    shortest, longest = int(RATE / highest), int(np.ceil(RATE / lowest))
    margin = (max(WINDOW, longest + 32) + longest) // 2 + 2
    frames = -(-len(signal) // HOP)
    if not frames:
        return PitchTrack(np.zeros(0), np.zeros(0), np.zeros(0))
    band = _band_pass(signal, margin, *BAND)
    periods, peaks, energy = _find_peaks(band, margin, frames, shortest, longest)
    rank = int(0.95 * (frames - 1) + 0.5)
    floor = QUIET**2 * np.partition(energy, rank)[rank] + 1e-30
    peaks *= (energy / (energy + floor))[:, None]
    period, strength = _best_path(periods, peaks, OCTAVE_BIAS, JUMP_COST)
    f0 = np.where(split_by_strength(strength), RATE / period, 0.0)
    return PitchTrack(np.arange(frames) * HOP / RATE, f0, strength)


@kernel
def _band_pass(signal: Array, margin: int, low: float, high: float) -> Array:
    """A one-pole high-pass and a two-pole Butterworth low-pass, between margins of zeros."""
    out = np.zeros(len(signal) + 2 * margin, np.float32)
    leak, warp = np.exp(-2.0 * np.pi * low / RATE), np.tan(np.pi * high / RATE)
    norm = 1.0 / (1.0 + np.sqrt(2.0) * warp + warp * warp)
    one, two = 2.0 * (warp * warp - 1.0) * norm, (1.0 - np.sqrt(2.0) * warp + warp * warp) * norm
    before, passed, last, older = float(signal[0]), 0.0, 0.0, 0.0
    for n in range(len(signal)):
        passed = leak * passed + (signal[n] - before) + 1e-20  # the constant keeps denormals away
        before = signal[n]
        state = passed - two * older - one * last
        value = warp * warp * norm * (state + 2.0 * last + older)
        out[margin + n] = value if abs(value) > 1e-12 else 0.0
        older, last = last, state
    return out


@kernel
def _find_peaks(
    x: Array, margin: int, frames: int, shortest: int, longest: int
) -> tuple[Array, Array, Array]:
    """Each frame's best periods in samples, their correlations, and the frame's energy."""
    periods, peaks = np.full((frames, CANDIDATES), float(longest)), np.zeros((frames, CANDIDATES))
    energy, ranks = np.empty(frames), np.empty(CANDIDATES)
    sums, match = np.zeros(2 * margin + 1), np.zeros(longest + 2)
    for frame in range(frames):
        near = x[frame * HOP :]
        for n in range(2 * margin):
            sums[n + 1] = sums[n] + near[n] * near[n]
        energy[frame] = sums[margin + WINDOW // 2] - sums[margin - WINDOW // 2]
        for lag in range(shortest - 1, longest + 2):
            window = max(WINDOW, (lag + 31) // 32 * 32)
            first = margin - (window + lag) // 2  # the two stretches straddle the frame's centre
            early, late = np.uint64(first), np.uint64(first + lag)
            product = np.float32(0.0)
            for n in range(window):
                product += near[early + np.uint64(n)] * near[late + np.uint64(n)]
            power = (sums[first + window] - sums[first]) * (
                sums[first + lag + window] - sums[first + lag]
            )
            match[lag] = product / np.sqrt(power + 1e-40)
        ranks[:] = 0.0
        for lag in range(shortest, longest + 1):
            left, top, right = match[lag - 1], match[lag], match[lag + 1]
            if top > 0.0 and top > left and top >= right:
                shift = 0.5 * (left - right) / (left - 2.0 * top + right)
                height = min(1.0, top - 0.25 * (left - right) * shift)
                rank, weakest = height * (1.0 - 0.1 * lag / longest), ranks.argmin()
                if rank > ranks[weakest]:
                    ranks[weakest] = rank
                    periods[frame, weakest], peaks[frame, weakest] = lag + shift, height
    return periods, peaks, energy


@kernel
def _best_path(periods: Array, peaks: Array, bias: float, jump: float) -> tuple[Array, Array]:
    """Viterbi over the peaks. Continuity counts only between frames that are both periodic."""
    frames = len(periods)
    octaves = np.log2(periods / periods.min())
    total, source = peaks * (1.0 - bias * octaves), np.zeros((frames, CANDIDATES), np.int64)
    for frame in range(1, frames):
        cost = jump * min(peaks[frame - 1].max(), peaks[frame].max()) ** 2
        for now in range(CANDIDATES):
            best = -np.inf
            for then in range(CANDIDATES):
                leap = abs(octaves[frame, now] - octaves[frame - 1, then])
                if total[frame - 1, then] - cost * leap > best:
                    best, source[frame, now] = total[frame - 1, then] - cost * leap, then
            total[frame, now] += best
    period, strength = np.empty(frames), np.empty(frames)
    choice = total[-1].argmax()
    for frame in range(frames - 1, -1, -1):
        period[frame], strength[frame] = periods[frame, choice], peaks[frame, choice]
        choice = source[frame, choice]
    return period, strength
