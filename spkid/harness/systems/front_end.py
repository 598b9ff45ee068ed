"""What turns extracted features into the vectors that a solver sees."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError
from spkid.harness.plugins import Plugin


@dataclass(frozen=True)
class FrontEnd:
    """Each feature goes through the reducers apart, and the results are joined."""

    features: tuple[Plugin, ...]
    reducers: tuple[Plugin, ...]

    @property
    def labels(self) -> tuple[str, str]:
        return chained(self.features), chained(self.reducers)


def chained(plugins: Iterable[Plugin], shown: str = "label") -> str:
    return "+".join(getattr(plugin, shown) for plugin in plugins)


class Stream(NamedTuple):
    """One feature's fitted stages. With none, and a centre of 0, it has learned nothing."""

    stages: list[Any]
    centre: Array

    @classmethod
    def fit(cls, plugins: Iterable[Plugin], X: Any, y: Array, seed: int) -> tuple[Self, Array]:
        """Fit each stage on training speech. Gives the stream, and that speech reduced."""
        stages = []
        for plugin in plugins:
            stage = plugin.build(derive_seed(seed, plugin.label))
            stage.fit(shaped_for(stage, X), y)
            X = _apply(stage, X)
            stages.append(stage)
        X = X.reshape(len(X), -1)
        return cls(stages, X.mean(axis=0, dtype=np.float64).astype(np.float32)), X

    def reduce(self, X: Any) -> Array:
        for stage in self.stages:
            X = _apply(stage, X)
        return np.asarray(X).reshape(len(X), math.prod(X.shape[1:]))


def to_sphere(streams: list[Stream], reduced: Iterable[Array], centred: bool) -> Array:
    """Centre the streams' rows, and join them as equal parts of read-only unit vectors.

    C = 1 then means the same for every front end.
    """
    parts = []
    for stream, rows in zip(streams, reduced, strict=True):
        vectors = rows - stream.centre if centred else rows.copy()
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64) * len(streams)
        vectors /= np.sqrt(np.where(squares > 0, squares, 1.0))[:, None]
        parts.append(vectors)
    joined = np.hstack(parts) if parts[1:] else parts[0]
    joined.flags.writeable = False
    return np.asarray(joined)


def shaped_for(stage: Any, X: Any) -> Any:
    """Tensors for an estimator that declares that it takes them; for the others, flat rows."""
    if isinstance(X, list):  # of frames
        return X
    tags = stage.__sklearn_tags__() if hasattr(stage, "__sklearn_tags__") else None
    return X if tags and tags.input_tags.three_d_array else X.reshape(len(X), -1)


def _apply(stage: Any, X: Any) -> Array:
    out = np.asarray(stage.transform(shaped_for(stage, X)), np.float32)
    if out.ndim < 2 or len(out) != len(X):
        raise SpkidError(
            f"{type(stage).__name__} turned {len(X)} utterances into shape {out.shape}"
        )
    if not np.isfinite(out).all():
        raise SpkidError(f"{type(stage).__name__} gave values that are NaN or infinite")
    return out
