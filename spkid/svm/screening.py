"""Train all speakers together, each on the few vectors near their margin."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse

from spkid.compute import Array, blocks, lean_kernel, parallel_map
from spkid.errors import SpkidError
from spkid.svm.objective import constant_objective, penalty
from spkid.svm.problem import Problem
from spkid.svm.rows import padded_zeros
from spkid.svm.scan import STRIDE, Candidates, carry_over, refill, retain, speaker_blocks
from spkid.svm.sets import Sets, allowance
from spkid.svm.solver import Solver, with_parameters

ROUGH = 0.01  # a set is solved to this share of the gap that its screening found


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

    Attributes
    ----------
    sets : Sets
        Replaced at each screening.
    objective : ndarray of shape (n_speakers,)
        On all the data, at each speaker's last screening.
    active : ndarray
        The speakers that `run` has not finished.
    """

    def __init__(self, problem: Problem, tol: float, max_iter: int, enabled: bool = True) -> None:
        self.problem, self.max_iter = problem, max_iter
        X, speakers = problem.padded, problem.n_speakers
        self._pool = X[: problem.background]
        speaker, row = _first_entries(problem)
        is_own = problem.labels[row] == speaker
        self.sets = Sets(
            X=X,
            norms=np.einsum("ij,ij->i", X, X).astype(np.float64),
            W=self.zeros(),
            start=np.searchsorted(speaker, np.arange(speakers + 1)),
            row=row.astype(np.int32),
            y=np.where(is_own, 1, -1).astype(np.float32),
            cost=np.where(is_own, problem.own_cost[speaker], problem.rest_cost[speaker]),
            alpha=np.zeros(len(row)),
            order=np.arange(len(row)),
            scratch=np.empty(len(row)),
            upper=np.full(speakers, np.inf),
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
        self.objective, self.active = np.full(speakers, np.inf), np.arange(speakers)
        # An optimum has a few support vectors for each own vector, and up to one a dimension.
        guess = 3 * problem.counts + min(3 * X.shape[1] // 4, 256) + 64
        self._size = np.minimum(guess, problem.sizes) if enabled else problem.sizes.copy()
        self._refill(np.arange(speakers), self._mean_directions())
        self.sets.rough[self._size < problem.sizes] = np.inf

    def zeros(self, rows_a_speaker: int = 1) -> Array:
        """A matrix of zeros for the solver's own state, with rows like those of `sets.W`."""
        return padded_zeros(self.problem.n_speakers * rows_a_speaker, self.problem.padded.shape[1])

    def run(self, iterate: Callable[..., None], *state: Any) -> Iterator[tuple[Array, Array]]:
        """Yield `(W, b)` after each sweep over the unfinished speakers.

        The kernel `iterate(sets, speakers, budget, *state)` advances each of the given speakers
        by up to `budget` iterations. It counts them in `sets.iterations`, keeps the model in
        `sets.W`, and calls `settle`, stopping when that returns True.
        """
        active, budget = self.active, 1
        converged, screened = np.zeros(len(active), bool), self.sets.visits.copy()
        while len(active):
            budget = min(budget, self.max_iter - int(self.sets.iterations[active].max()))
            self.each(active, budget, iterate, budget, *state)
            spent = self.sets.iterations >= self.max_iter
            # A solver that is slow to settle must still meet the vectors that its set lacks.
            overdue = self.sets.visits - screened > np.maximum(screened, 8 * len(self.sets.X))
            due = active[(self.sets.settled | spent | overdue)[active]]
            if len(due):
                self.screen(due)
                screened[due] = self.sets.visits[due]
                _mark_finished(self.sets, due, self.objective, converged)
            active = self.active = active[~(converged | spent)[active]]
            yield self.report(None if len(active) else bool(converged.all()))
            budget += -(-budget // 2)

    def each(self, speakers: Array, passes: int, function: Callable[..., None], *args: Any) -> None:
        """Run `function(sets, some speakers, *args)`, which makes about `passes` over each set."""
        sets = self.sets
        work = passes * len(sets.row) // len(sets.W) * (sets.X.shape[1] + 64)
        worth_a_thread = 1_000_000 // work + 1
        parallel_map(
            lambda block: function(sets, speakers[block], *args),
            blocks(len(speakers), max(worth_a_thread, len(speakers) // 16)),
        )

    def screen(self, speakers: Array) -> None:
        """Renew these speakers' sets, and measure their objectives on all the data."""
        kept, new, outside = self._refill(speakers, self.sets.W)
        sets, rest_cost = self.sets, self.problem.rest_cost[speakers]
        regulariser = penalty(self.problem.penalty, sets.W[speakers])
        sets.upper[speakers] = regulariser + kept + rest_cost * new
        self.objective[speakers] = sets.upper[speakers] + rest_cost * outside
        sets.rough[speakers] = ROUGH * (self.objective - sets.lower)[speakers]
        sets.settled[speakers] = False
        # A set with no room for all its violators grows, or rows could leave and return for ever.
        crowded = speakers[outside > 1e-6 * new]
        self._size[crowded] = np.minimum(self._size[crowded] * 5 // 4, self.problem.sizes[crowded])

    def report(self, converged: bool | None) -> tuple[Array, Array]:
        """Update the problem's progress, and give `(W, b)`. `converged` is None until the end."""
        sets, progress = self.sets, self.problem.progress
        progress.passes = float(sets.visits.mean() / len(sets.X))
        progress.lower_bound = sets.lower
        if converged is not None:
            progress.finish(self.objective, converged)
        return self.problem.unpack(sets.W)

    def _mean_directions(self) -> Array:
        """Where each speaker lies from the rest: it picks the first sets, and starts no model."""
        sets = self.sets
        shares = np.maximum(sets.y, 0) / np.repeat(self.problem.counts, np.diff(sets.start))
        averaging = scipy.sparse.csr_array(
            (shares.astype(np.float32), sets.row, sets.start), (len(sets.W), len(sets.X)), copy=True
        )
        averaging.eliminate_zeros()
        directions = self.zeros()
        directions[:] = averaging @ sets.X - self._pool.mean(axis=0)
        # Far below the margin, so that the scan does not stop at every vector to add its loss.
        lengths = np.linalg.norm(directions, axis=1) * np.sqrt(sets.norms.max())
        self.problem.unpack(directions)[1][:] = -1.0 - lengths
        return directions

    def _refill(self, speakers: Array, W: Array) -> Array:
        """Keep what must stay in these sets, and fill them with the best scorers under `W`."""
        old = self.sets
        size, stays = np.diff(old.start), np.ones(len(old.row), bool)
        kept = size.copy()
        self.each(speakers, 1, retain, stays, kept)
        needed = np.clip(
            kept[speakers] * 5 // 4 + 32, self._size[speakers], self.problem.sizes[speakers]
        )
        size[speakers] = self._size[speakers] = needed
        entries = int(size.sum())
        sets = self.sets = old._replace(
            start=np.concatenate([[0], np.cumsum(size)]),
            row=np.empty(entries, np.int32),
            y=np.empty(entries, np.float32),
            cost=np.empty(entries),
            alpha=np.empty(entries),
            order=np.arange(entries),
            scratch=np.empty(entries),
        )
        carry_over(old, sets, stays, self.problem.rest_cost)
        losses = np.zeros((len(W), 3))

        def fill(block: slice) -> None:
            some = speakers[block]
            wanted = (size - kept)[some]
            start = np.concatenate([[0], np.cumsum(2 * wanted + STRIDE + 1)])
            score, row = np.empty(start[-1], np.float32), np.empty(start[-1], np.int32)
            refill(sets, some, W[some], self._pool, Candidates(start, wanted, score, row), losses)

        parallel_map(fill, speaker_blocks(len(speakers), sets.X.size))
        if not np.isfinite(losses).all():
            raise SpkidError("the solver's scores overflowed; scale X down, or lower C")
        sets.visits[speakers] += len(sets.X)
        return losses[speakers].T


@with_parameters(screening=["boolean"])
class ScreenedSolver(Solver):
    """A solver that works through `Screening`.

    Parameters
    ----------
    screening : bool
        Whether an iteration visits only a working set of the vectors near the margin. Without
        it the algorithm is the textbook's: the same optimum, many times slower.
    """

    max_iter: int = 10_000
    screening: bool = True

    def begin_screening(self, problem: Problem) -> Screening:
        return Screening(problem, self.tol, self.max_iter, self.screening)


def _first_entries(problem: Problem) -> tuple[Array, Array]:
    """Speakers and rows: each speaker's own vectors, then a random sample of the others.

    With the nearest vectors alone, a first model could face any way but theirs.
    """
    labels, size = problem.labels, 32 + min(problem.X.shape[1] // 4, 64)
    sample = np.random.default_rng(problem.seed).permutation(problem.background or len(labels))[
        :size
    ]
    own = np.flatnonzero(labels >= 0)
    others, place = np.nonzero(labels[sample] != np.arange(problem.n_speakers)[:, None])
    speaker, row = np.concatenate([labels[own], others]), np.concatenate([own, sample[place]])
    order = np.argsort(speaker, kind="stable")
    return speaker[order], row[order]


@lean_kernel
def _mark_finished(sets: Sets, speakers: Array, objective: Array, finished: Array) -> None:
    for k in speakers:
        allowed = allowance(sets.tol, sets.lower[k], sets.constant[k])
        finished[k] = objective[k] - sets.lower[k] <= allowed
