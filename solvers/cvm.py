"""CVM: the squared-hinge SVM as a minimum enclosing ball, found by core sets."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from spkid import svm
from spkid.svm import Array, Sets, dot, exact_dot, update

PASSES = 4  # over the core set, each time that it has grown
NEWCOMERS = 16  # points that may join the core set at once, beyond doubling it


class CVM(svm.Solver):
    """Generalised core vector machine (Tsang, Kwok and Zurada 2006).

    The ball's centre is the mix a of the points, with a ≥ 0 and sum(a) = 1, that minimises
    a' K a for the kernel K_ij = y_i y_j (k(x_i, x_j) + 1) + delta_ij / (2C). An iteration adds
    the points furthest outside the ball to the core set, and moves the centre towards or away
    from each core point in turn. The model is the centre divided by its margin rho, which solves
    the squared-hinge SVM. See `spkid.Solver` for the shared parameters and attributes.

    Parameters
    ----------
    screening : bool
        Whether the furthest points are sought in a working set of the vectors near the margin.
    """

    loss = "squared_hinge"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **svm.Solver._parameter_constraints,
        "screening": ["boolean"],
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        tol: float = 1e-3,
        max_iter: int = 5000,

        screening: bool = True,
        max_seconds: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            C,
            tol=tol,
            max_iter=max_iter,
            max_seconds=max_seconds,
            class_weight=class_weight,
            random_state=random_state,
        )

        self.screening = screening

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        yield from svm.Screening(problem, self.tol, self.max_iter, self.screening).run(_enclose)


@svm.kernel
def _enclose(sets: Sets, speakers: Array, budget: int) -> None:
    """The weights are held as alpha = a / rho, so that a point is outside if its margin is < 1."""
    X, W, alpha = sets.X, sets.W, sets.alpha
    core, outside = np.empty(len(X), np.int64), np.empty(len(X), np.int64)
    distance = np.empty(len(X))
    for k in speakers:
        first, last = sets.start[k], sets.start[k + 1]
        if sets.iterations[k] == 0:  # the ball around one of the speaker's own points
            alpha[first] = 1.0 / (sets.norms[sets.row[first]] + 0.5 / sets.cost[first])
        svm.expand(sets, k, W)
        for _ in range(budget):
            sets.iterations[k] += 1
            size, found, loss, mass = 0, 0, 0.0, 0.0
            square = 2.0 * svm.half_square(W, k)  # becomes alpha' K alpha
            for j in range(first, last):
                margin = sets.y[j] * dot(X, sets.row[j], W, k)
                loss += sets.cost[j] * svm.hinge(margin, True)
                mass += alpha[j]
                square += alpha[j] ** 2 * 0.5 / sets.cost[j]
                core[size], outside[found], distance[found] = j, j, -margin
                size += alpha[j] > 0.0
                found += alpha[j] == 0.0 and margin < 1.0
            sets.visits[k] += last - first
            if svm.settle(sets, k, svm.half_square(W, k) + loss, 0.5 * mass**2 / square):
                break

            joining = min(found, size + NEWCOMERS)
            if joining < found:
                svm.keep_largest(distance, outside, 0, found, joining)
            for new in range(joining):
                core[size + new] = outside[new]
            size += joining

            for _ in range(PASSES):
                svm.shuffle(core, 0, size, sets.random, k)
                for place in range(size):
                    j = core[place]
                    i, ridge = sets.row[j], 0.5 / sets.cost[j]
                    reach = sets.y[j] * dot(X, i, W, k) + ridge * alpha[j]
                    step = _towards(alpha[j], reach, sets.norms[i] + ridge, mass, square)
                    if step != 0.0:
                        update(W, k, 0.0, step * sets.y[j], X, i)
                        alpha[j] += step
                        mass += step
                        square += step * (2.0 * reach + step * (sets.norms[i] + ridge))
            sets.visits[k] += PASSES * size

            update(W, k, mass / square - 1.0, 0.0, W, k)
            for place in range(size):
                alpha[core[place]] *= mass / square


@svm.kernel
def _towards(weight: float, reach: float, own: float, mass: float, square: float) -> float:
    """The change in one point's weight that most shrinks a' K a, where a = alpha / mass.

    `reach` is (K alpha)_i, `own` is K_ii, and `square` is alpha' K alpha. Where the best mix is
    the point alone, the step is long but finite.
    """
    step = (square - reach * mass) / max(mass * own - reach, 1e-3 * mass * own)
    return max(step, -weight, -0.5 * mass)
