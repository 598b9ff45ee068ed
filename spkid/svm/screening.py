"""Train all speakers together, each on the few vectors near their margin."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse

from spkid.compute import Array, blocks, kernel, parallel_map
from spkid.svm.objective import constant_objective, penalty
from spkid.svm.problem import Problem
from spkid.svm.rows import padded_zeros
from spkid.svm.scan import STRIDE, Candidates, carry_over, refill, retain, speaker_blocks
from spkid.svm.sets import Sets, allowance

import os
T = eval(os.environ.get("T", "{}"))


class Screening:
    """Alternate a solver's iterations on working sets with one product over all the data.

    A speaker's optimum rests on few vectors. The solver works on a set small enough to stay in
    the cache; once that is solved, a product for many speakers at once finds the vectors that it
    missed, and gives the true objective. Any lower bound on a set's optimum also bounds the whole
    problem's, so a speaker is finished only when the gap is certified on all the data.

    Parameters
    ----------
    problem : Problem
    tol : float
        The relative gap at which a speaker is finished.
    max_iter : int
        The solver's iterations after which a speaker is given up.
    enabled : bool
        If False, every working set holds all the vectors.
    """

    def __init__(self, problem: Problem, tol: float, max_iter: int, enabled: bool = True) -> None:
        self.problem, self.max_iter = problem, max_iter
        X, speakers, counts = problem.padded, problem.n_speakers, problem.counts
        own = np.argsort(problem.labels, kind="stable")[len(X) - counts.sum() :]
        self.sets = Sets(
            X=X,
            norms=np.einsum("ij,ij->i", X, X).astype(np.float64),
            W=self.zeros(),
            start=np.concatenate([[0], np.cumsum(counts)]),
            row=own.astype(np.int32),
            y=np.ones(len(own), np.float32),
            cost=np.repeat(problem.own_cost, counts),
            alpha=np.zeros(len(own)),
            order=np.arange(len(own)),
            upper=np.zeros(speakers),
            lower=np.zeros(speakers),
            constant=constant_objective(problem),
            rough=np.zeros(speakers),
            settled=np.zeros(speakers, bool),
            iterations=np.zeros(speakers, np.int64),
            visits=np.zeros(speakers, np.int64),
            random=np.random.SeedSequence(problem.seed).generate_state(speakers, np.uint64),
            squared=problem.loss == "squared_hinge",
            tol=float(tol),
        )
        self._objective = np.full(speakers, np.inf)  # on all the data, at the last screening
        self._size = T.get("a", 4) * counts + T.get("b", 1) * X.shape[1] + T.get("c", 64) if enabled else np.full(speakers, len(X))
        self._refill(np.arange(speakers), self._mean_directions())
        self.sets.upper[:] = np.inf
        self.sets.rough[:] = np.where(self._size < len(X), np.inf, 0.0)

    def zeros(self, rows_a_speaker: int = 1) -> Array:
        """A matrix of zeros for the solver's own state, with rows like those of `sets.W`."""
        return padded_zeros(self.problem.n_speakers * rows_a_speaker, self.problem.padded.shape[1])

    def run(self, iterate: Callable[..., None], *state: Any) -> Iterator[tuple[Array, Array]]:
        """Yield `(W, b)` after each sweep over the unfinished speakers.

        The kernel `iterate(sets, speakers, budget, *state)` advances each of the given speakers
        by up to `budget` iterations. It counts them in `sets.iterations`, keeps the model in
        `sets.W`, and calls `settle`, stopping when that returns True.
        """
        active, budget = np.arange(self.problem.n_speakers), 1
        progress, converged = self.problem.progress, np.zeros(self.problem.n_speakers, bool)
        while len(active):
            budget = min(budget, self.max_iter - int(self.sets.iterations[active].max()))
            self._each(active, budget, iterate, budget, *state)
            spent = self.sets.iterations >= self.max_iter
            due = active[(self.sets.settled | spent)[active]]
            if len(due):
                self._screen(due)
                _mark_finished(self.sets, due, self._objective, converged)
            active = active[~(converged | spent)[active]]

            progress.passes = float(self.sets.visits.mean() / len(self.sets.X))
            progress.lower_bound = self.sets.lower
            if not len(active):
                progress.converged = bool(converged.all())
                progress.gap = float(np.mean(self._objective / self.sets.lower - 1.0))
            yield self.problem.unpack(self.sets.W)
            budget += -(-budget * T.get("g", 2) // 4)

    def _each(self, speakers: Array, passes: int, function: Callable[..., None], *args: Any) -> None:
        """Run a kernel on the pool, in blocks that are worth a thread's waking up."""
        sets = self.sets
        work = passes * len(sets.row) // len(sets.W) * (sets.X.shape[1] + 64)
        parallel_map(
            lambda block: function(sets, speakers[block], *args),
            blocks(len(speakers), max(2_000_000 // work + 1, len(speakers) // 16)),
        )

    def _mean_directions(self) -> Array:
        """Where each speaker lies from the rest: it picks the first sets, and starts no model."""
        sets, counts = self.sets, self.problem.counts
        shape = (len(sets.W), len(sets.X))
        sums = scipy.sparse.csr_array((sets.y, sets.row, sets.start), shape) @ sets.X
        directions = self.zeros()
        directions[:] = sums / counts[:, None] - sets.X.mean(axis=0)
        # Far below the margin, so that the scan does not stop at every vector to add its loss.
        lengths = np.linalg.norm(directions, axis=1) * np.sqrt(sets.norms.max())
        self.problem.unpack(directions)[1][:] = -1.0 - lengths
        return directions

    def _screen(self, speakers: Array) -> None:
        """Renew these speakers' sets, and measure their objectives on all the data."""
        kept, new, outside = self._refill(speakers, self.sets.W)
        sets, rest_cost = self.sets, self.problem.rest_cost[speakers]
        regulariser = penalty(self.problem.penalty, sets.W[speakers])
        sets.upper[speakers] = regulariser + kept + rest_cost * new
        self._objective[speakers] = sets.upper[speakers] + rest_cost * outside
        sets.rough[speakers] = T.get("r", 0.02) * rest_cost * (new + outside)
        sets.rough[speakers] = T.get("r", 0.02) * (self._objective - sets.lower)[speakers] 
        sets.settled[speakers] = False
        # A set that had no room for all violators grows, so that rows cannot leave and return forever.
        crowded = speakers[outside > 1e-6 * new]
        self._size[crowded] += self._size[crowded] // 4

    def _refill(self, speakers: Array, W: Array) -> Array:
        """Keep what must stay in these sets, and fill them with the best scorers under `W`."""
        old = self.sets
        size, stays = np.diff(old.start), np.ones(len(old.row), bool)
        kept = size.copy()
        self._each(speakers, 1, retain, stays, kept)
        self._size = np.minimum(len(old.X), self._size)
        self._size[speakers] = np.clip((T.get("k", 1.5) * kept[speakers]).astype(int) + 32, self._size[speakers], len(old.X))
        size[speakers] = self._size[speakers]
        entries = int(size.sum())
        sets = self.sets = old._replace(
            start=np.concatenate([[0], np.cumsum(size)]),
            row=np.empty(entries, np.int32),
            y=np.empty(entries, np.float32),
            cost=np.empty(entries),
            alpha=np.empty(entries),
            order=np.arange(entries),
        )
        carry_over(old, sets, stays, self.problem.rest_cost)
        losses = np.zeros((len(W), 3))

        def fill(block: slice) -> None:
            some = speakers[block]
            wanted = (size - kept)[some]
            start = np.concatenate([[0], np.cumsum(2 * wanted + STRIDE + 1)])
            score, row = np.empty(start[-1], np.float32), np.empty(start[-1], np.int32)
            refill(sets, some, W[some], Candidates(start, wanted, score, row), losses)

        parallel_map(fill, speaker_blocks(len(speakers), sets.X.size))
        sets.visits[speakers] += len(sets.X)
        T.setdefault("log", []).append(len(speakers))
        return losses[speakers].T


@kernel
def _mark_finished(sets: Sets, speakers: Array, objective: Array, finished: Array) -> None:
    for k in speakers:
        allowed = allowance(sets.tol, sets.lower[k], sets.constant[k])
        finished[k] = objective[k] - sets.lower[k] <= allowed
