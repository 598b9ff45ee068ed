"""The base class for other libraries' solvers, which train one speaker at a time."""

import math
import os
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import loky
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from spkid.compute import Array, blocks, thread_count
from spkid.svm.clock import Model
from spkid.svm.problem import Problem
from spkid.svm.solver import Solver

_warm: dict[object, set[int]] = {}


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
        pool = _warm_pool(self, problem)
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


def _warm_pool(peer: Peer, problem: Problem) -> Any:
    """The processes. They never idle out, and each has run this peer before it is first timed."""
    threads = thread_count()
    serial = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pool = loky.get_reusable_executor(threads, timeout=None, env=serial)
    warm = _warm.setdefault((type(peer), pool.executor_id, threads), set())
    toy = replace(problem.of_speakers(slice(0, 1)), X=problem.X[:2], labels=np.array([0, -1]))
    while len(warm) < threads:
        warm.update(pool.map(_rehearse, [peer] * threads, [toy] * threads))
    return pool


def _rehearse(peer: Peer, toy: Problem) -> int:
    _solve_group(peer, toy, 1)
    time.sleep(0.02)  # so that another process takes the next one
    return os.getpid()


def _solve_group(peer: Peer, problem: Problem, max_iter: int) -> tuple[Array, bool]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        models = peer.solve_group(problem, max_iter)
    return models, not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
