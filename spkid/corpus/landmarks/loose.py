"""Marks that outlast a change of level, of sample rate or of codec.

All three spare the waveform's low band. A mark is one 64-bit number: the band's signs at 32 times
around one of its loud peaks, and then the peak's position. Over so many pitch periods, no two
sayings of a word stay in phase.
"""

from collections.abc import Sequence

import numpy as np
import soxr

from spkid.compute import Array, kernel
from spkid.corpus.activity import Activity
from spkid.corpus.landmarks.exact import COMMON, unrepeated

RATE = 4000  # Hz, of the band's samples and so of all positions
_BITS = 32  # of the signs, and of the position
_REACH = 32  # a peak is the highest sample for 8 ms on either side
_SPAN = 320  # the signs lie within 80 ms of it
# Unevenly spaced, so that no pitch makes them alike.
_AROUND = np.linspace(-1, 1, _BITS) * (_SPAN - 5) + 3 * np.sin(np.arange(_BITS) ** 2)
_TIMES = np.arange(-8, 9) / RATE
_SINCS = np.hamming(17) * (1300 * np.sinc(1300 * _TIMES) - 300 * np.sinc(300 * _TIMES))
_BAND = np.array((_SINCS - _SINCS.mean()) / RATE, np.float32)  # 150 to 650 Hz
_LOUD = 1.5  # times the band's deviation
WRONG = 3  # signs in which two marks may differ, and still agree
SHARE, MORE = 0.5, 3  # of the briefer side's marks, this share and so many more prove a copy
_TRIED = 64  # marks of a long utterance


def find(samples: Array, rate: int, activity: Activity, start: int) -> Array:
    if not activity.is_speech.any():
        return np.zeros(0, np.uint64)
    return _marks(soxr.resample(samples, rate, RATE, "LQ"), _BAND, round(start * RATE / rate))


@kernel
def _marks(low: Array, taps: Array, start: int) -> Array:
    x = np.zeros(max(len(low) - len(taps), 1), np.float32)
    for tap in range(len(taps) if len(x) > 1 else 0):
        ahead = low[tap:]
        for at in range(len(x)):
            x[at] += taps[tap] * ahead[at]
    # A crest lies between samples, and another rate would sample it elsewhere. Parabolas find it.
    size, least = np.abs(x), _LOUD * x.std()
    heights, shifts = np.zeros(len(x), np.float32), np.zeros(len(x), np.float32)
    for at in range(1, len(x) - 1):
        before, after = size[at] - size[at - 1], size[at] - size[at + 1]
        if size[at] > least and before > 0 and after >= 0:
            shifts[at] = 0.5 * (before - after) / (before + after)
            heights[at] = size[at] + 0.25 * (before - after) * shifts[at]
    marks, count = np.empty(len(x) // _REACH + 1, np.uint64), 0
    for at in range(_SPAN, len(x) - _SPAN):
        peak, apart = heights[at], 1
        while apart <= _REACH and heights[at - apart] < peak and heights[at + apart] <= peak:
            apart += 1
        if apart <= _REACH:
            continue
        centre, signs = at + np.float64(shifts[at]), 0
        for offset in _AROUND:
            left = int(centre + offset)
            value = x[left] + (centre + offset - left) * (x[left + 1] - x[left])
            signs = 2 * signs + ((value > 0) == (x[at] > 0))
        marks[count] = np.uint64(signs) << np.uint64(_BITS) | np.uint64(start + at)
        count += 1
    return marks[:count].copy()


def pack(marks: Array) -> bytes:
    """By position."""
    kept = unrepeated(marks, _BITS)
    return bytes(kept[np.argsort(kept.astype(np.uint32))].astype("<u8").data)


def copies(packed: Sequence[bytes]) -> Array:
    """The (pairs, 2) indices of utterances of which one is, in the main, a stretch of the other.

    Equal signs propose a lag, and the other marks must bear it out. Less would not do: different
    speech may have been mixed with the same noise.
    """
    places, signs = np.frombuffer(b"".join(packed), "<u4").reshape(-1, 2).T
    starts = np.cumsum([0, *(len(own) // 8 for own in packed)])
    by_signs = signs.astype(np.uint64) << np.uint64(_BITS) | np.arange(len(signs), dtype=np.uint64)
    by_signs.sort()  # far faster than argsort
    pairs = _pairs(by_signs.astype(np.uint32), places.astype(np.int32), signs.copy(), starts)
    return np.column_stack(np.divmod(np.unique(pairs), max(len(packed), 1)))


@kernel
def _pairs(order: Array, places: Array, signs: Array, starts: Array) -> Array:
    found, first, utterances = [0][:0], 0, len(starts) - 1
    for end in range(1, len(order) + 1):
        if end < len(order) and signs[order[end]] == signs[order[first]]:
            continue
        if 1 < end - first <= COMMON:
            marks = order[first:end]
            owners = np.searchsorted(starts, marks, "right") - 1
            ranges = [(starts[owner], starts[owner + 1]) for owner in owners]
            for b in range(len(marks)):
                for a in range(b):
                    one, other, lag = ranges[a], ranges[b], places[marks[b]] - places[marks[a]]
                    if one[1] - one[0] > other[1] - other[0]:
                        one, other, lag = other, one, -lag
                    if _is_within(one, other, lag, places, signs):
                        found.append(owners[a] * utterances + owners[b])
        first = end
    return np.array(found, np.int64)


@kernel
def _is_within(
    one: tuple[int, int], other: tuple[int, int], lag: int, places: Array, signs: Array
) -> bool:
    """Whether enough of the marks in the range `one` stand `lag` later in the range `other`."""
    tried = range(one[0], one[1], 1 + (one[1] - one[0]) // _TRIED)
    spare = (1 - SHARE) * len(tried) - MORE
    for mark in tried:
        wanted = places[mark] + lag
        near = other[0] + np.searchsorted(places[other[0] : other[1]], wanted - 1)
        is_there = near < other[1] and places[near] <= wanted + 1
        wrong = np.int64(signs[mark] ^ signs[near]) if is_there else -1
        for _ in range(WRONG):
            wrong &= wrong - 1  # forgives one
        spare -= wrong != 0
        if spare < 0:
            return False
    return True
