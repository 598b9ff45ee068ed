"""The certified optimum against which solvers' gaps are measured."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.harness.plugins import load_class
from spkid.svm import Problem, Progress

TOL = 2e-6  # about the least gap that float32 vectors allow
MAX_ITER = 2000
LOOSE_GAP = 0.05  # what any solver should reach


class Optimum(NamedTuple):
    lower: Array  #: for each speaker, a lower bound on the optimal objective
    gap: float  #: how far above it the optimum may lie, averaged over speakers


def certify(problem: Problem) -> Optimum:
    """Solve a linear, l2-penalised problem with DualCD, far past any solver's tolerance."""
    solver = load_class("solver", "dualcd")(loss=problem.loss, tol=TOL, max_iter=MAX_ITER)
    own = replace(problem, seed=0, progress=Progress())
    with warnings.catch_warnings(action="ignore"):
        for _ in solver.solve(own):
            pass
    assert own.progress.gap is not None
    return Optimum(np.array(own.progress.lower_bound), max(own.progress.gap, 1e-6))
