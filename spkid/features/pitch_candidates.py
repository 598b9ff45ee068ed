"""Each frame's likely periods, as the peaks of its normalised cross-correlation."""

import numpy as np

from spkid.compute import Array, lean_kernel
from spkid.features.pitch_band import HOP, MARGIN

CANDIDATES = 8  # peaks kept for each frame
WINDOW = 64  # samples that are correlated with their delayed copy; for a longer period, that many
LEVEL = 48  # samples over which a frame's power is measured
# Between the pulses of a low voice there is little power, so a share of its periods' counts.
LOW, PULSED = 96, 0.5  # samples, share
DIP = 0.3  # the correlation that some shorter lag must fall to
INAUDIBLE = 0.02  # a frame whose strength could not pass this has none


def candidates(
    band: Array, faint: Array, shortest: int, longest: int
) -> tuple[Array, Array, Array]:
    """Each frame's periods in samples, their strengths, and the frame's log power.

    A strength is a correlation, lessened in a faint frame. It is 0 in a place that no peak fills.
    """
    periods = np.full((len(faint), CANDIDATES), float(longest))
    strengths, level = np.zeros(periods.shape), np.empty(len(faint))
    reach = max(WINDOW, longest) + 24
    room = np.zeros(2 * reach + 1), np.ones(longest + 5), np.zeros(longest + 5, np.float32)
    peaks = np.empty(longest + 2, np.int64), np.empty(CANDIDATES)
    _find_peaks(band, faint, shortest, longest, room, peaks, periods, strengths, level)
    return periods, strengths, level


@lean_kernel
def _find_peaks(
    band: Array,
    faint: Array,
    shortest: int,
    longest: int,
    room: tuple[Array, Array, Array],
    peaks: tuple[Array, Array],
    periods: Array,
    strengths: Array,
    level: Array,
) -> None:
    (sums, norms, match), (tops, ranks) = room, peaks
    for frame in range(len(faint)):
        centre = MARGIN + frame * HOP
        power = _mean_square(band, centre, LEVEL)
        level[frame] = np.log(power + 0.1 * faint[frame] + 1e-16)
        if max(power, PULSED * _mean_square(band, centre, longest)) <= INAUDIBLE * faint[frame]:
            continue
        _correlate(band[centre - len(sums) // 2 :], sums, norms, match)
        # A true period's correlation first falls away. A thump's only ripples near 1.
        count, fallen = 0, 1
        while fallen <= longest and match[fallen] > DIP:
            fallen += 1
        for lag in range(max(shortest, fallen), longest + 1):  # with no branch to mispredict
            tops[count] = lag
            count += (match[lag] > max(match[lag - 1], 0)) & (match[lag] >= match[lag + 1])
        ranks[:] = 0.0
        for number in range(count):
            lag = tops[number]
            left, top, right = match[lag - 1], match[lag], match[lag + 1]
            shift = 0.5 * (left - right) / ((left - top) + (right - top) - 1e-9)
            height = min(1.0, top - 0.25 * (left - right) * shift)
            rank = height * (1.0 - 0.2 * lag / longest)  # so that its multiples can't oust a period
            slot = number if number < CANDIDATES else _weakest(ranks)
            if rank > ranks[slot]:
                ranks[slot] = rank
                periods[frame, slot] = lag + min(max(shift, -0.5), 0.5)
                own = max(power, PULSED * np.sqrt(norms[lag]) / _window(lag) * (lag > LOW))
                strengths[frame, slot] = height * own / (own + faint[frame])


@lean_kernel
def _weakest(ranks: Array) -> int:
    place = 0
    for other in range(CANDIDATES):
        place = other if ranks[other] < ranks[place] else place
    return place


@lean_kernel
def _window(lag: int) -> int:
    return max(WINDOW, (lag + 31) // 32 * 32)


@lean_kernel
def _mean_square(band: Array, centre: int, count: int) -> float:
    near, total = band[centre - count // 2 :], np.float32(0.0)
    for n in range(count):
        total += near[n] * near[n]
    return float(total / count)


@lean_kernel
def _correlate(near: Array, sums: Array, norms: Array, match: Array) -> None:
    """Fill `match` from lag 1 on. At every lag, the two stretches straddle the centre."""
    total = 0.0
    for n in range(len(sums) - 1):
        total += near[n] * near[n]
        sums[n + 1] = total
    for lag in range(1, len(match) - 3, 4):  # four at once share their loads
        window = _window(lag)
        start = len(sums) // 2 - (window + lag + 1) // 2
        early, late, size = np.uint64(start), np.uint64(start + lag), np.uint64(window)
        one, two, three = late + np.uint64(1), late + np.uint64(2), late + np.uint64(3)
        a = b = c = d = np.float32(0.0)
        for m in range(size):
            value = near[early + m]
            a += value * near[late + m]
            b += value * near[one + m]
            c += value * near[two + m]
            d += value * near[three + m]
        own = sums[early + size] - sums[early]
        for step, product in enumerate((a, b, c, d)):
            match[lag + step], other = product, late + np.uint64(step)
            norms[lag + step] = own * (sums[other + size] - sums[other])
    for lag in range(len(match)):
        match[lag] /= np.sqrt(norms[lag] + 1e-8 * total**2)
