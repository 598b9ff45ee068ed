"""The fast solver for activations: Newton steps on each window's own few exemplars.

A window's optimum uses some tens of exemplars among thousands. In each round one matrix product
gives every exemplar's gradient. The most promising join those in use, and on that small set the
cost's quadratic model is minimised exactly enough to say which of them stay.
"""

from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, kernel

JOINING = 64  # exemplars a round
SWEEPS = 30  # of coordinate descent on the quadratic model
ROUNDS = 200
FLOOR = 1e-7  # of a window's mean, added to its model so that no ratio is infinite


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
    gains = np.empty(len(open_))
    for place, window in enumerate(open_):
        y, model, x = windows[window], models[window], weights[window]
        chosen = _working_set(x, pulls[place])
        # Fisher's weights: unlike the Hessian's, they hold however far the model is from y.
        root = np.sqrt(model)
        inverse = np.reciprocal(root)
        scaled = np.empty((len(chosen), len(y)), rows.dtype)
        for k, exemplar in enumerate(chosen):
            row, out = rows[exemplar], scaled[k]
            for d in range(len(y)):
                out[d] = row[d] * inverse[d]
        start = x[chosen]
        step = _descend(scaled @ scaled.T, pulls[place][chosen], start) - start
        length, gains[place] = _search(y, model, (step @ scaled) * root, start.sum(), step.sum())
        for k, exemplar in enumerate(chosen):
            x[exemplar] = max(start[k] + length * step[k], 0)
    return gains


@kernel
def _working_set(x: Array, pulls: Array) -> Array:
    """Those in use, and of every `JOINING`-th of the rest the one that is pulled up most."""
    best, where = np.ones(JOINING, pulls.dtype), np.full(JOINING, -1, np.int32)
    for first in range(0, len(x), JOINING):
        some, used = pulls[first : first + JOINING], x[first : first + JOINING]
        for lane in range(len(some)):
            is_better = (some[lane] > best[lane]) & (used[lane] == 0)
            best[lane] = some[lane] if is_better else best[lane]
            where[lane] = first + lane if is_better else where[lane]
    return np.concatenate((np.flatnonzero(x), where[where >= 0].astype(np.int64)))


@kernel
def _descend(curvature: Array, pulls: Array, start: Array) -> Array:
    """Coordinate descent on the quadratic model, over weights that are not negative."""
    x, slopes = start.copy(), pulls - np.ones_like(pulls)
    reach = np.reciprocal(np.diag(curvature))
    for _ in range(SWEEPS):
        for k in range(len(x)):
            change = max(slopes[k] * reach[k], -x[k])
            if change != 0:
                x[k] += change
                row = curvature[k]
                for other in range(len(x)):
                    slopes[other] -= change * row[other]
    return x


@kernel
def _search(
    y: Array, model: Array, change: Array, total: float, more: float
) -> tuple[float, float]:
    """Move the model along `change` while the cost falls. Gives the length and the gain."""
    before, length = _cost(y, model, total), 1.0
    moved = np.empty_like(model)
    while length > 1e-3:
        for d in range(len(y)):
            moved[d] = max(model[d] + length * change[d], FLOOR)
        after = _cost(y, moved, total + length * more)
        if after < before:
            model[:] = moved
            return length, (before - after) / (before * length)
        length /= 2
    return 0.0, 0.0


@kernel
def _cost(y: Array, model: Array, total: float) -> float:
    cost = np.float64(total)
    for d in range(len(y)):
        if y[d] > 0:
            cost += y[d] * np.log(y[d] / model[d]) - y[d]
    return float(max(cost, 1e-30))
