"""Fit a front end once for the neighbouring cells that share it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from time import perf_counter

import numpy as np

from spkid.compute import Array
from spkid.harness.plugins import Plugin
from spkid.harness.running.rows import Row
from spkid.harness.speech.sets import Copies, Rows, joined_features
from spkid.harness.systems.front_end import FrontEnd, Stream, to_sphere
from spkid.harness.systems.optimum import Optimum
from spkid.reducers import FactorModel, adequacy


@dataclass(frozen=True)
class Fitted:
    """A front end, fitted on `rows`, with what the solvers that share it have in common."""

    front_end: FrontEnd
    rows: Rows
    streams: list[Stream]
    times: list[float]  #: seconds, by stream
    warnings: list[str]
    optima: dict[object, Optimum] = field(default_factory=dict)
    _vectors: dict[tuple[Rows, bool], Array] = field(default_factory=dict)

    def vectors(self, rows: Rows, centred: bool) -> Array:
        """Of unit length, and read-only."""
        if (rows, centred) not in self._vectors:
            pairs = zip(self.front_end.features, self.streams, strict=True)
            reduced = (stream.reduce(rows.features(feature)) for feature, stream in pairs)
            self._vectors[rows, centred] = to_sphere(self.streams, reduced, centred)
        return self._vectors[rows, centred]

    @property
    def seconds(self) -> float:
        return sum(self.times)

    @property
    def dimensions(self) -> int:
        return sum(len(stream.centre) for stream in self.streams)

    def diagnostics(self) -> list[Row]:
        parts = zip(self.front_end.features, self.streams, self.times, strict=True)
        return [self._diagnose(*part) for part in parts if len(self.rows)]

    def _diagnose(self, feature: Plugin, stream: Stream, seconds: float) -> Row:
        unreduced, last = Stream(stream.stages[:1], stream.centre), stream.stages[-1]
        row = {
            "front_end": f"{feature.label} / {self.front_end.labels[1]}",
            "inputs": unreduced.reduce(self.rows[:1].features(feature)).size,
            "outputs": len(stream.centre),
            "variance_kept": getattr(last, "variance_kept_", None),
            "iterations": getattr(last, "n_iter_", None),
            "seconds": seconds,
        }
        if isinstance(last, FactorModel):
            row["heywood"] = int(last.heywood_.sum())
            if len(self.front_end.reducers) == 1:
                row |= adequacy(unreduced.reduce(self.rows.features(feature)))._asdict()
        return row


@lru_cache(maxsize=2)  # that of a cell's own speech, and that of its held-out part
def fit_front_end(front_end: FrontEnd, rows: Rows, copies: Copies | None, seed: int) -> Fitted:
    """On the rows and any copies of them. With no rows, the features are used as they are."""
    if not len(rows):
        shapes = (rows.features(feature).shape[1:] for feature in front_end.features)
        unfitted = [Stream([], np.zeros(np.prod(shape), np.float32)) for shape in shapes]
        return Fitted(front_end, rows, unfitted, [0.0] * len(unfitted), [])
    versions = [rows, *(copies.of(rows) if copies else ())]
    y = np.tile(np.unique(rows.labels.speakers, return_inverse=True)[1], len(versions))
    streams, reduced, times = [], [], []
    with collect_warnings() as caught:
        for feature in front_end.features:
            X, began = joined_features(feature, versions), perf_counter()
            stream, X = Stream.fit((feature, *front_end.reducers), X, y, seed)
            streams.append(stream)
            reduced.append(X[: len(rows)].copy() if copies else X)
            times.append(perf_counter() - began)
    vectors = {(rows, True): to_sphere(streams, reduced, centred=True)}
    return Fitted(front_end, rows, streams, times, [str(w.message) for w in caught], {}, vectors)


@contextmanager
def collect_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)
        yield caught
