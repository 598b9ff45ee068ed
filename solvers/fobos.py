"""FOBOS: a subgradient step on the loss, then a proximal step on the penalty."""

from collections.abc import Iterator

import numpy as np

from spkid import svm
from spkid.svm import Array, Sets, update

STEP = 6.0  # the sparse penalties' first step, against the pull of a speaker's own vectors


@svm.with_parameters(penalty=[svm.one_of("l2", "l1", "l1/l2")], batch_size=[svm.COUNT])
class FOBOS(svm.ScreenedSolver):
    """Forward-backward splitting (Duchi and Singer 2009).

    With the squared l2 penalty and steps of 1/(lambda t), this is Pegasos without its projection
    and one step shifted. The model is a weighted average of the iterates. An iteration is an
    epoch. See `spkid.Solver` for the shared parameters and attributes.

    Parameters
    ----------
    penalty : {"l2", "l1", "l1/l2"}
        "l1" zeroes single weights. "l1/l2", the sum over features of the length of all speakers'
        weights, zeroes whole features. Both take steps proportional to 1/sqrt(t) on whole working
        sets, and the model is the best iterate: small batches or averaging would fill the zeros.
    batch_size : int
        The size to which the l2 penalty's batches grow, from 1.
    """

    tol: float = 1e-2
    penalty: str = "l2"
    batch_size: int = 16

    def solve(self, problem: svm.Problem) -> Iterator[svm.Model]:
        screening = self.begin_screening(problem)
        descent = svm.Descent(screening.zeros(), screening.zeros(), int(self.batch_size))
        if self.penalty == "l2":
            yield from screening.run(_epochs, descent)
        else:
            yield from self._solve_sparse(screening, descent)

    def _solve_sparse(self, screening: svm.Screening, descent: svm.Descent) -> Iterator[svm.Model]:
        """All speakers step together, since the l1/l2 penalty joins them."""
        problem, w, best = screening.problem, descent.iterate, screening.sets.W
        everyone, joint = np.arange(len(w)), self.penalty == "l1/l2"
        loss, mass = np.zeros((2, len(w)))
        pool = np.mean if joint else np.asarray  # one objective for all, or one each

        def sizes(W: Array) -> Array:
            """What the penalty sums, and its proximal step shrinks."""
            return np.asarray(np.linalg.norm(W, axis=0, keepdims=True) if joint else np.abs(W))

        pull = (np.mean(problem.own_cost * problem.counts) + 1.0) * screening.sets.norms.mean()
        due = 1
        for t in range(1, self.max_iter + 1):
            screening.each(everyone, 1, _whole_subgradient, descent, loss)
            value, upper = loss + svm.penalty(self.penalty, w), screening.sets.upper
            better = np.broadcast_to(pool(value) < pool(upper), len(w))
            best[better], upper[better] = w[better], value[better]

            step = np.float32(STEP / (pull * np.sqrt(t)))
            w += step * descent.direction
            w *= 1 - step / np.maximum(sizes(w), step)

            if t in (due, self.max_iter):
                # The dual weights, scaled until the penalty's dual norm is 1, bound the optimum.
                screening.each(everyone, 1, _dual, descent, mass)
                feasible = mass / np.maximum(1.0, sizes(descent.direction).max(axis=1))
                screening.screen(everyone)
                lower = np.maximum(screening.sets.lower, pool(feasible), out=screening.sets.lower)
                bound, constant = lower.mean(), screening.sets.constant.mean()
                gap = np.mean(screening.objective / lower) - 1.0
                converged = bool(gap * bound <= svm.allowance(self.tol, bound, constant))
                yield screening.report(converged if converged or t == self.max_iter else None)
                if converged:
                    return
                due += 1 + due // 2


@svm.lean_kernel
def _epochs(sets: Sets, speakers: Array, budget: int, descent: svm.Descent) -> None:
    for k in speakers:
        for _ in range(budget):
            size = svm.begin_epoch(sets, k, descent)
            for first in range(sets.start[k], sets.start[k + 1], size):
                share, time, _ = svm.subgradient(sets, k, descent, first, size)
                # Forward, w + direction / time; backward, a division by 1 + share / time.
                step = 1.0 / (time + share)
                update(descent.iterate, k, -share * step, step, descent.direction, k)
                svm.average(sets, k, descent, share, time)
            if svm.end_epoch(sets, k, descent):
                break


@svm.lean_kernel
def _whole_subgradient(sets: Sets, speakers: Array, descent: svm.Descent, loss: Array) -> None:
    for k in speakers:
        size = sets.start[k + 1] - sets.start[k]
        loss[k] = svm.subgradient(sets, k, descent, sets.start[k], size)[2]
        sets.iterations[k] += 1
        sets.visits[k] += size


@svm.lean_kernel
def _dual(sets: Sets, speakers: Array, descent: svm.Descent, mass: Array) -> None:
    for k in speakers:
        mass[k] = svm.dual_weights(sets, k, descent)
