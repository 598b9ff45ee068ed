"""Train any solver plugin on the clock, pausing where its curve needs a point."""

import contextlib
import warnings
from collections.abc import Iterator
from functools import cache
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from spkid.compute import Array
from spkid.harness.plugins import Plugin
from spkid.svm import Problem, Solver

REFITS = 6  # rungs in the ladder of max_iter, below the estimator's own


class Point(NamedTuple):
    """A model that can predict until the next point is asked for."""

    model: Any
    seconds: float
    passes: float | None = None
    lower_bound: float | None = None
    problem: Problem | None = None


def train(
    plugin: Plugin, X: Array, y: Array, names: Array, seed: int, *, curve: bool
) -> Iterator[Point]:
    """Points on the way to a trained model. The last is the result. y indexes `names`."""
    compile_once(plugin)
    model = plugin.build(seed)
    if isinstance(getattr(model, "class_weight", None), dict):
        by_name = {str(name): weight for name, weight in model.class_weight.items()}
        model.class_weight = {k: by_name.get(name, 1.0) for k, name in enumerate(names)}
    limit = getattr(model, "max_iter", None)
    yields_its_own = type(model).fit is Solver.fit and (model.resumable or model.max_seconds)
    if curve and not yields_its_own and isinstance(limit, int) and limit > 1:
        before: Any = None
        for rung in np.unique(np.geomspace(1, limit, REFITS + 1).astype(int))[:-1]:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                *_, point = _fit(clone(model).set_params(max_iter=int(rung)), X, y)
            weights = getattr(point.model, "coef_", None)
            if weights is not None and np.array_equal(weights, before):
                break  # it had converged, and so would every higher rung
            before = weights
            yield point
    yield from _fit(model, X, y)


def _fit(model: Any, X: Array, y: Array) -> Iterator[Point]:
    X = X.copy()  # the next solver gets the same vectors, whatever this one does to them
    began = perf_counter()
    if type(model).fit is not Solver.fit:  # a solver's own fit is never bypassed
        model.fit(X, y)
        yield Point(model, perf_counter() - began)
        return
    problem = model.pose(X, y)
    posing = perf_counter() - began
    for at in model.train(problem):
        yield Point(model, posing + at.seconds, at.passes, at.lower_bound, problem)


@cache
def compile_once(plugin: Plugin) -> None:
    """Fit a toy problem, so that compiling and importing happen before the clock starts."""
    y = np.arange(60) % 3
    X = (np.eye(8)[y] + np.random.default_rng(0).normal(0, 0.2, (60, 8))).astype(np.float32)
    model = plugin.build()
    if isinstance(getattr(model, "class_weight", None), dict):
        model.class_weight = None
    if isinstance(model, Solver):
        model.max_seconds = 5.0
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        model.fit(X, y)  # if it cannot run, the real fit will say why
