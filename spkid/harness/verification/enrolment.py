"""Models for verification. Each knows its own enrolment and the background, and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from spkid.compute import Array, blocks, kernel, parallel_map
from spkid.harness.systems.norms import decide
from spkid.harness.systems.system import System
from spkid.harness.systems.training import train
from spkid.svm import Backend
from spkid.svm.against import fit_against, works_together

FOLDS = 5


class Models(Protocol):
    def pairs(self, X: Array, model: Array, row: Array) -> Array:
        """Each trial's score: of a model, for a row of X."""

    def matrix(self, X: Array) -> Array:
        """Every score, as (rows, models)."""


@dataclass(frozen=True)
class _InnerProducts:
    models: Array
    side: Callable[[Array], Array]

    def pairs(self, X: Array, model: Array, row: Array) -> Array:
        models, tests = (np.ascontiguousarray(a, np.float32) for a in (self.models, self.side(X)))
        parts = blocks(len(model), 1 << 15)
        return np.concatenate(parallel_map(lambda p: _dots(models, tests, model[p], row[p]), parts))

    def matrix(self, X: Array) -> Array:
        return np.asarray(self.side(X), np.float32) @ np.asarray(self.models, np.float32).T


@kernel
def _dots(models: Array, tests: Array, model: Array, row: Array) -> Array:
    scores = np.empty(len(model), np.float32)
    for trial in range(len(model)):
        one, other, total = model[trial], row[trial], np.float32(0.0)
        for j in range(models.shape[1]):
            total += models[one, j] * tests[other, j]
        scores[trial] = total
    return scores


@dataclass(frozen=True)
class _Classifiers:
    """Of two classes each, the second being the model's speaker."""

    each: list[Any]

    def pairs(self, X: Array, model: Array, row: Array) -> Array:
        scores, order = np.empty(len(model), np.float32), np.argsort(model, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(model[order])) + 1):
            scores[own] = decide(self.each[model[own[0]]], X[row[own]], 2)[:, 1]
        return scores

    def matrix(self, X: Array) -> Array:
        return np.column_stack([decide(classifier, X, 2)[:, 1] for classifier in self.each])


class Enroller:
    """A system's solver with its background: vectors X, of speakers y who count from 0.

    Attributes
    ----------
    stops : list
        The `status_` of each solver that it has trained.
    """

    def __init__(self, system: System, X: Array, y: Array, seed: int) -> None:
        self._plugin, self._X, self._y, self._seed = system.solver, X, y, system.seed(seed)
        self._solver = system.solver.build(self._seed)
        self.stops: list[str | None] = []
        self.is_backend = isinstance(self._solver, Backend)
        if self.is_backend and self._solver.learns:
            self._solver.learn(X, y)

    def enroll(self, X: Array, owner: Array, negatives: Array | slice = slice(None)) -> Models:
        """Model m, from the rows whose owner is m. Every model has one."""
        solver = self._solver
        if isinstance(solver, Backend):
            return _InnerProducts(solver.model_vectors(X, owner), solver.test_vectors)
        background = self._X[negatives]
        if works_together(solver):
            models = fit_against(solver, X, owner, background)
            self.stops.append(solver.status_)
            return _InnerProducts(models, lambda X: np.pad(X, ((0, 0), (0, 1)), constant_values=1))
        each = []
        for own in (X[owner == model] for model in range(owner.max() + 1)):
            both, y = (
                np.concatenate([background, own]),
                np.repeat([0, 1], [len(background), len(own)]),
            )
            *_, point = train(self._plugin, both, y, np.arange(2), self._seed, curve=False)
            self.stops.append(getattr(point.model, "status_", None))
            each.append(point.model)
        return _Classifiers(each)

    def cohort(self, rows: Array, owner: Array) -> list[Models]:
        """Models from these rows of the background. No SVM has its own speaker as a negative."""
        fold = self._y % (1 if self.is_backend else FOLDS)
        parts = []
        for own in np.unique(fold[rows]):
            is_in = fold[rows] == own
            numbers = np.unique(owner[is_in], return_inverse=True)[1]
            parts.append(self.enroll(self._X[rows[is_in]], numbers, fold != own))
        return parts
