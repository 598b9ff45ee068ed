"""Pegasos: stochastic subgradient steps with a projection."""

from collections.abc import Iterator

import numpy as np

from spkid import svm
from spkid.svm import Array, Sets, dot, update


@svm.with_parameters(batch_size=[svm.COUNT])
class Pegasos(svm.ScreenedSolver):
    """Primal estimated subgradient solver (Shalev-Shwartz, Singer and Srebro 2007).

    Mini-batch subgradient steps of 1/(lambda t), with lambda = 1/(nC), each followed by a
    projection on the ball of radius sqrt(nC). The model is a weighted average of the iterates.
    An iteration is an epoch. See `spkid.Solver` for the shared parameters and attributes.

    Parameters
    ----------
    batch_size : int
        The size to which batches grow, from 1.
    """

    tol: float = 1e-2
    batch_size: int = 16

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        screening = self.begin_screening(problem)
        descent = svm.Descent(screening.zeros(), screening.zeros(), int(self.batch_size))
        radius = np.sqrt(problem.sizes * np.maximum(problem.own_cost, problem.rest_cost))
        yield from screening.run(_epochs, descent, radius)


@svm.lean_kernel
def _epochs(sets: Sets, speakers: Array, budget: int, descent: svm.Descent, radius: Array) -> None:
    w = descent.iterate
    for k in speakers:
        for _ in range(budget):
            size = svm.begin_epoch(sets, k, descent)
            for first in range(sets.start[k], sets.start[k + 1], size):
                share, time, _ = svm.subgradient(sets, k, descent, first, size)
                update(w, k, -share / time, 1.0 / time, descent.direction, k)
                square = dot(w, k, w, k)
                if square > radius[k] ** 2:
                    update(w, k, radius[k] / np.sqrt(square) - 1.0, 0.0, w, k)
                svm.average(sets, k, descent, share, time)
            if svm.end_epoch(sets, k, descent):
                break
