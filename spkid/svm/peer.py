"""The base class for other libraries' solvers, which train one speaker at a time."""

import math
import warnings
from collections.abc import Iterator
from typing import ClassVar

import loky
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from spkid.compute import Array, blocks, thread_count
from spkid.svm.clock import Model
from spkid.svm.problem import Problem
from spkid.svm.solver import Solver


class Peer(Solver):
    """Gives a library's solver every core, with a process for each group of speakers.

    Processes, because these libraries hold the GIL or share one random generator. `tol` and
    `max_iter` are the library's own. It cannot pause, so a curve comes from refits, and a time
    budget is met by refits with `max_iter` doubling.
    """

    resumable: ClassVar[bool] = False

    def solve_group(self, problem: Problem, max_iter: int) -> Array:
        """The problem's models as rows, each with its bias last."""
        raise NotImplementedError

    def solve(self, problem: Problem) -> Iterator[Model]:
        groups = blocks(problem.n_speakers, math.ceil(problem.n_speakers / thread_count()))
        parts = [problem.of_speakers(group) for group in groups]
        pool = loky.get_reusable_executor(
            thread_count(), timeout=60, env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        )
        limit = self.max_iter if self.max_seconds is None else 1
        while True:
            jobs = [pool.submit(_solve_group, self, part, limit) for part in parts]
            models, converged = zip(*(job.result() for job in jobs), strict=True)
            problem.progress.converged = all(converged)
            problem.progress.passes = math.nan  # the libraries do not count what they skip
            W = np.concatenate(models)
            yield W[:, :-1], W[:, -1]
            if limit == self.max_iter:
                return
            limit = min(2 * limit, self.max_iter)


def _solve_group(peer: Peer, problem: Problem, max_iter: int) -> tuple[Array, bool]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        models = peer.solve_group(problem, max_iter)
    return models, not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
