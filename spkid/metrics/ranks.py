"""Count the scores that reach each of many thresholds, without sorting the scores."""

import numpy as np

from spkid.compute import Array, lean_kernel

CHUNK = 1 << 15  # scores placed at once: few enough to stay in the cache
FAR = 10  # interquartile ranges, beyond which the grid does not follow a stray threshold


class Ladder:
    """Rising, different thresholds, and an even grid that says where to search among them."""

    def __init__(self, thresholds: Array) -> None:
        self._steps = np.append(thresholds.astype(np.float64), np.nan)  # which nothing reaches
        self._cells = 2 * len(thresholds)
        quarters = np.arange(5) * (len(thresholds) - 1) // 4
        least, lower, _, upper, most = self._steps[quarters].clip(-1e30, 1e30)
        self._low = max(least, lower - FAR * (upper - lower))
        self._high = min(most, upper + FAR * (upper - lower))
        self._starts = np.zeros(self._cells + 2, np.int32)
        self._starts[1:] = np.bincount(self._cell(thresholds), minlength=self._cells + 1).cumsum()

    def _cell(self, scores: Array) -> Array:
        """It never falls as a score rises, whatever the rounding, so the search is exact."""
        places = scores.astype(np.float64)
        places.clip(self._low, self._high, out=places)
        places -= self._low
        places *= self._cells / max(self._high - self._low, 1e-30)
        return places.astype(np.int32)

    def reaching(self, scores: Array) -> Array:
        """How many of the scores are at or above each threshold, and how many above it."""
        tally = np.zeros(2 * len(self._steps), np.int32)
        for first in range(0, len(scores), CHUNK):
            some = scores[first : first + CHUNK]
            some = np.compress(some >= self._steps[0], some).astype(np.float64, copy=False)
            _place(some, self._cell(some), self._starts, self._steps, tally)
        return tally[::-1].cumsum()[::-1][1:-1].reshape(-1, 2).T


@lean_kernel
def _place(scores: Array, cells: Array, starts: Array, steps: Array, tally: Array) -> None:
    """Tally a score at twice the number of thresholds below it, and one more if it equals one."""
    for n in range(len(scores)):
        score, below = scores[n], starts[cells[n]]
        left = starts[cells[n] + 1] - below
        while left > 2:
            half = left // 2
            below += half * (steps[below + half] < score)
            left -= half
        below += steps[below] < score
        below += steps[below] < score
        tally[2 * below + (steps[below] == score)] += 1
