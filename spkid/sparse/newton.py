"""The fast solver for activations: Newton steps on each window's own few exemplars.

A window's optimum uses some tens of exemplars among thousands. In each round one matrix product
gives every exemplar's gradient. The most promising join those in use, and on that small set the
cost's quadratic model is minimised exactly enough to say which of them stay.
"""

from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, kernel, lean_kernel

JOINING = 64  # exemplars a round
SWEEPS = 30  # of coordinate descent on the quadratic model
ROUNDS = 200
FLOOR = 1e-7  # of a window's mean, added to its model so that no ratio is infinite
# Of a window's sum. Gains are held against no lower a cost, or a window that can be explained
# exactly, as a steady hum can, would never be done.
EXPLAINED = 0.01


class Atoms(NamedTuple):
    """Exemplars as rows, each scaled so that its sum and its penalty add up to one.

    The cost's gradient is then one less a row's product with `window / model`. The last row is
    the mean of the others: every window starts from it, as the plain updates do.
    """

    rows: Array
    scales: Array

    @classmethod
    def of(cls, dictionary: Array, sparsity: Array) -> Self:
        prices = dictionary.sum(axis=0) + sparsity
        scales = np.divide(1, prices, out=np.zeros_like(prices), where=prices > 0)
        rows = np.empty((len(scales) + 1, len(dictionary)), dictionary.dtype)
        np.multiply(dictionary.T, scales[:, None], out=rows[:-1])
        rows[-1] = rows[:-1].mean(axis=0)
        return cls(rows, scales)

    def solve(self, windows: Array, tol: float) -> Array:
        """The (W, J) activations of (W, D) windows.

        A window is done when a round lowers its cost by less than the share `tol`.
        """
        levels = windows.mean(axis=1, keepdims=True)
        wanted = windows / np.where(levels > 0, levels, 1)
        wanted *= self.rows[-1] > 0  # what no exemplar can explain moves no activation
        weights = np.zeros((len(windows), len(self.rows)), self.rows.dtype)
        weights[:, -1] = wanted.sum(axis=1)
        models = weights[:, -1:] * self.rows[-1] + FLOOR
        open_ = np.flatnonzero(weights[:, -1])
        for _ in range(ROUNDS):
            if not len(open_):
                break
            pulls = (wanted[open_] / models[open_]) @ self.rows.T
            open_ = open_[_round(self.rows, wanted, models, weights, pulls, open_) > tol]
        found = weights[:, :-1] + weights[:, -1:] / len(self.scales)
        found *= self.scales
        found *= levels
        return np.asarray(found)


@kernel
def _round(
    rows: Array, windows: Array, models: Array, weights: Array, pulls: Array, open_: Array
) -> Array:
    """Improve the open windows in place. Gives the share of its cost that each one lost."""
    gains, room = np.empty(len(open_)), np.empty(len(rows), np.int64)
    best, where = np.empty(JOINING, rows.dtype), np.empty(JOINING, np.int32)
    size = windows.shape[1]
    inverse, change, moved = (
        np.empty(size, rows.dtype),
        np.empty(size, rows.dtype),
        np.empty(size, rows.dtype),
    )
    for place in range(len(open_)):
        y, model, x = windows[open_[place]], models[open_[place]], weights[open_[place]]
        count = _working_set(x, pulls[place], best, where, room)
        # Fisher's weights: unlike the Hessian's, they hold however far the model is from y.
        for d in range(size):
            inverse[d] = np.float32(1) / np.sqrt(model[d])
        scaled, curvature = (
            np.empty((count, size), rows.dtype),
            np.empty((count, count), rows.dtype),
        )
        found, slopes = np.empty(count, rows.dtype), np.empty(count, rows.dtype)
        for k in range(count):
            row, out = rows[room[k]], scaled[k]
            for d in range(size):
                out[d] = row[d] * inverse[d]
            found[k], slopes[k] = x[room[k]], pulls[place, room[k]] - 1
        np.dot(scaled, scaled.T, curvature)
        _descend(curvature, slopes, found)
        change[:], total, more = 0, 0.0, 0.0
        for k in range(count):
            row, step = rows[room[k]], found[k] - x[room[k]]
            total, more = total + x[room[k]], more + step
            if step != 0:
                for d in range(size):
                    change[d] += step * row[d]
        length, gains[place] = _search(y, model, change, total, more, moved)
        for k in range(count):
            x[room[k]] = max(x[room[k]] + length * (found[k] - x[room[k]]), 0.0)
    return gains


@lean_kernel
def _working_set(x: Array, pulls: Array, best: Array, where: Array, chosen: Array) -> int:
    """List those in use, and of every `JOINING`-th of the rest the one that is pulled up most."""
    count = 0
    best[:], where[:] = 1, -1
    for first in range(0, len(x), JOINING):
        some, used = pulls[first : first + JOINING], x[first : first + JOINING]
        for lane in range(len(some)):
            is_better = (some[lane] > best[lane]) & (used[lane] == 0)
            best[lane] = some[lane] if is_better else best[lane]
            where[lane] = first + lane if is_better else where[lane]
    for exemplar in range(len(x)):
        if x[exemplar] != 0:
            chosen[count], count = exemplar, count + 1
    for exemplar in where:
        if exemplar >= 0:
            chosen[count], count = exemplar, count + 1
    return count


@lean_kernel
def _descend(curvature: Array, slopes: Array, x: Array) -> None:
    """Coordinate descent on the quadratic model, in place, over weights that are not negative."""
    for _ in range(SWEEPS):
        for k in range(len(x)):
            change = max(slopes[k] / curvature[k, k], -x[k])
            if change != 0:
                x[k] += change
                row = curvature[k]
                for other in range(len(x)):
                    slopes[other] -= change * row[other]


@lean_kernel
def _search(
    y: Array, model: Array, change: Array, total: float, more: float, moved: Array
) -> tuple[float, float]:
    """Move the model along `change` while the cost falls. Gives the length and the gain."""
    before, length = _cost(y, model, total), 1.0
    while length > 1e-3:
        for d in range(len(y)):
            moved[d] = max(model[d] + length * change[d], FLOOR)
        after = _cost(y, moved, total + length * more)
        if after < before:
            for d in range(len(y)):
                model[d] = moved[d]
            return length, (before - after) / (max(before, EXPLAINED * total) * length)
        length /= 2
    return 0.0, 0.0


@lean_kernel
def _cost(y: Array, model: Array, total: float) -> float:
    cost = np.float64(total)
    for d in range(len(y)):
        if y[d] > 0:
            cost += y[d] * np.log(y[d] / model[d]) - y[d]
    return float(max(cost, 1e-30))
