"""A system: features, a chain of reducers, a solver and a score normalisation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError
from spkid.harness import spec
from spkid.harness.plugins import Plugin
from spkid.metrics.normalisation import usual_top


@dataclass(frozen=True)
class FrontEnd:
    """What turns extracted features into the vectors that a solver sees."""

    features: Plugin
    reducers: tuple[Plugin, ...]

    @property
    def labels(self) -> tuple[str, str]:
        return self.features.label, "+".join(reducer.label for reducer in self.reducers)

    def fit(self, X: Array, y: Array, seed: int) -> tuple["FittedFrontEnd", Array]:
        """Fit each stage on training speech, and return the stages and that speech, reduced."""
        stages = []
        for plugin in (self.features, *self.reducers):
            stage = plugin.build(derive_seed(seed, plugin.label))
            stage.fit(shaped_for(stage, X), y)
            X = _apply(stage, X)
            stages.append(stage)
        X = X.reshape(len(X), -1)
        return FittedFrontEnd(stages, X.mean(axis=0, dtype=np.float64).astype(np.float32)), X


@dataclass(frozen=True)
class FittedFrontEnd:
    """With no stages and a centre of 0, it is the front end that has learned nothing."""

    stages: list[Any]
    centre: Array

    def reduce(self, X: Array) -> Array:
        for stage in self.stages:
            X = _apply(stage, X)
        return X.reshape(len(X), math.prod(X.shape[1:]))

    def to_sphere(self, reduced: Array, centred: bool) -> Array:
        """Centre, and scale to unit length, so that C = 1 means the same for every front end."""
        vectors = reduced - self.centre if centred else reduced.copy()
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
        vectors /= np.where(lengths > 0, lengths, 1.0)[:, None]
        vectors.flags.writeable = False
        return np.asarray(vectors)


def shaped_for(stage: Any, X: Any) -> Any:
    """Tensors for an estimator that declares that it takes them; for the others, flat rows."""
    if isinstance(X, list):  # of frames
        return X
    tags = stage.__sklearn_tags__() if hasattr(stage, "__sklearn_tags__") else None
    return X if tags and tags.input_tags.three_d_array else X.reshape(len(X), -1)


def _apply(stage: Any, X: Array) -> Array:
    out = np.asarray(stage.transform(shaped_for(stage, X)), np.float32)
    if out.ndim < 2 or len(out) != len(X):
        raise SpkidError(
            f"{type(stage).__name__} turned {len(X)} utterances into shape {out.shape}"
        )
    if not np.isfinite(out).all():
        raise SpkidError(f"{type(stage).__name__} gave values that are NaN or infinite")
    return out


@dataclass(frozen=True)
class Norm:
    """`tnorm` standardises on the test's side; `asnorm` on both, by the `top` cohort scores."""

    name: str = "none"
    top: int | None = None

    @property
    def label(self) -> str:
        return spec.write(self.name, {"top": self.top} if self.top else {})

    def kept(self, cohort: int) -> int:
        """How many of this many cohort scores count."""
        return cohort if self.name == "tnorm" else min(cohort, self.top or usual_top(cohort))


@dataclass(frozen=True)
class System:
    """One thing that can be trained and scored."""

    front_end: FrontEnd
    solver: Plugin
    norm: Norm

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        return self.front_end.features, *self.front_end.reducers, self.solver

    @property
    def centred(self) -> bool:
        """Whether its solver wants centred vectors. Plain cosine scoring does not."""
        return bool(getattr(self.solver.build(), "centred", True))

    def seed(self, *identity: object) -> int:
        """The norm is left out, so that norms are compared on the same model."""
        return derive_seed(*self.front_end.labels, self.solver.label, *identity)

    def unavailable(self) -> str | None:
        reason: str | None = getattr(self.solver.build(), "unavailable", lambda: None)()
        return reason


def decide(model: Any, vectors: Array, speakers: int | None = None) -> Array:
    """Any classifier's scores, with a column for each speaker even if there are two."""
    method = getattr(model, "decision_function", None) or model.predict_proba
    scores = np.asarray(method(vectors))
    scores = np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
    if speakers is not None and scores.shape != (expected := (len(vectors), speakers)):
        raise SpkidError(f"the solver gave scores of shape {scores.shape}, not {expected}")
    return scores
