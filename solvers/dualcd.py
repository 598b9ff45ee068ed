"""DualCD: coordinate descent on the dual."""

from collections.abc import Iterator

import numpy as np

from spkid import svm
from spkid.svm import Array, Sets, dot, update

PASSES = 5  # over the free vectors, for each look at the whole set


@svm.with_parameters(loss=[svm.LOSSES])
class DualCD(svm.ScreenedSolver):
    """Dual coordinate descent (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008).

    An iteration measures the duality gap, sets aside the vectors held at a bound, and makes a
    few shuffled passes over the others. See `spkid.Solver` for the shared parameters and
    attributes.

    Parameters
    ----------
    loss : {"hinge", "squared_hinge"}
    """

    loss: str = "hinge"

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        yield from self.begin_screening(problem).run(_descend)


@svm.lean_kernel
def _descend(sets: Sets, speakers: Array, budget: int) -> None:
    X, W, alpha, free = sets.X, sets.W, sets.alpha, sets.order
    for k in speakers:
        svm.expand(sets, k, W)  # afresh, or float32 rounding would part w from alpha
        first = sets.start[k]
        for _ in range(budget):
            sets.iterations[k] += 1
            last, loss, dual = first, 0.0, 0.0
            for j in range(first, sets.start[k + 1]):
                margin = sets.y[j] * dot(X, sets.row[j], W, k)
                ridge, bound = _shape(sets.cost[j], sets.squared)
                loss += sets.cost[j] * svm.hinge(margin, sets.squared)
                dual += alpha[j] * (1.0 - 0.5 * ridge * alpha[j])
                free[last] = j
                last += (margin < 1.0) & (alpha[j] < bound) | (margin > 1.0) & (alpha[j] > 0.0)
            sets.visits[k] += sets.start[k + 1] - first
            penalty = svm.half_square(W, k)
            if svm.settle(sets, k, penalty + loss, dual - penalty):
                break
            for _ in range(PASSES):
                svm.shuffle(free, first, last, sets.random, k)
                for place in range(first, last):
                    j = free[place]
                    i = sets.row[j]
                    ridge, bound = _shape(sets.cost[j], sets.squared)
                    slope = sets.y[j] * dot(X, i, W, k) - 1.0 + ridge * alpha[j]
                    new = min(max(alpha[j] - slope / (sets.norms[i] + ridge), 0.0), bound)
                    if new != alpha[j]:
                        update(W, k, 0.0, (new - alpha[j]) * sets.y[j], X, i)
                        alpha[j] = new
            sets.visits[k] += PASSES * (last - first)


@svm.lean_kernel
def _shape(cost: float, squared: bool) -> tuple[float, float]:
    """The paper's D_ii and U: what the loss adds to the dual's diagonal, and alpha's bound."""
    return (0.5 / cost, np.inf) if squared else (0.0, cost)
