"""Fit a front end once for the neighbouring cells that share it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from time import perf_counter

import numpy as np

from spkid.compute import Array
from spkid.harness.optimum import Optimum
from spkid.harness.rows import Row
from spkid.harness.speech import Rows
from spkid.harness.system import FittedFrontEnd, FrontEnd
from spkid.reducers import FactorModel, adequacy


@dataclass(frozen=True)
class Fitted:
    """A front end, fitted on `rows`, with what the solvers that share it have in common."""

    front_end: FrontEnd
    rows: Rows
    stages: FittedFrontEnd
    seconds: float
    warnings: list[str]
    optima: dict[object, Optimum] = field(default_factory=dict)
    _vectors: dict[tuple[Rows, bool], Array] = field(default_factory=dict)

    def vectors(self, rows: Rows, centred: bool) -> Array:
        """Of unit length, and read-only."""
        if (rows, centred) not in self._vectors:
            reduced = self.stages.reduce(rows.features(self.front_end.features))
            self._vectors[rows, centred] = self.stages.to_sphere(reduced, centred)
        return self._vectors[rows, centred]

    @property
    def dimensions(self) -> int:
        return len(self.stages.centre)

    def diagnostics(self) -> list[Row]:
        if not self.stages.stages:
            return []
        (first, *_, last), features = self.stages.stages, self.front_end.features
        row = {
            "front_end": " / ".join(self.front_end.labels),
            "inputs": self.rows[:1].features(features).size,
            "outputs": self.dimensions,
            "variance_kept": getattr(last, "variance_kept_", None),
            "iterations": getattr(last, "n_iter_", None),
            "seconds": self.seconds,
        }
        if isinstance(last, FactorModel):
            row["heywood"] = int(last.heywood_.sum())
            if len(self.front_end.reducers) == 1:
                row |= adequacy(first.transform(self.rows.features(features)))._asdict()
        return [row]


@lru_cache(maxsize=2)  # that of a cell's own speech, and that of its held-out part
def fit_front_end(front_end: FrontEnd, rows: Rows, seed: int) -> Fitted:
    """With no rows to learn from, the features are used as they are."""
    X = rows.features(front_end.features)
    if not len(rows):
        origin = np.zeros(np.prod(X.shape[1:]), np.float32)
        return Fitted(front_end, rows, FittedFrontEnd([], origin), 0.0, [])
    y = np.unique(rows.labels.speakers, return_inverse=True)[1]
    with collect_warnings() as caught:
        began = perf_counter()
        stages, reduced = front_end.fit(X, y, seed)
        vectors = stages.to_sphere(reduced, centred=True)
        seconds = perf_counter() - began
    messages = [str(warning.message) for warning in caught]
    return Fitted(front_end, rows, stages, seconds, messages, {}, {(rows, True): vectors})


@contextmanager
def collect_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)
        yield caught
