"""Verification's SVMs: each enrolment against a background, and never against the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from spkid.compute import Array
from spkid.svm.screening import ScreenedSolver


def works_together(solver: Any) -> bool:
    """Whether `fit_against` can train it. The l1/l2 penalty would tie the models together."""
    is_screened = isinstance(solver, ScreenedSolver) and type(solver).fit is ScreenedSolver.fit
    return is_screened and solver.kernel == "linear" and solver.penalty != "l1/l2"


def fit_against(solver: ScreenedSolver, X: Array, y: Array, background: Array) -> Array:
    """For each m from 0, `solver`'s two-class fit of X[y == m] against the background, as [w, b].

    All are trained together, so that one product screens the background for many of them.
    """
    labels = np.concatenate([np.full(len(background), -1), y])
    problem = solver.pose(np.concatenate([background, X]), labels)
    counts = np.bincount(y)
    own = rest = np.full(len(counts), float(solver.C))
    if solver.class_weight == "balanced":
        half = solver.C * (counts + len(background)) / 2
        own, rest = half / counts, half / len(background)
    problem = replace(
        problem, labels=labels, own_cost=own, rest_cost=rest, background=len(background)
    )
    for _ in solver.train(problem):
        pass
    return np.column_stack([solver.coef_, solver.intercept_])
