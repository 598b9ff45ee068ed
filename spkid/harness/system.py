"""A system: features, a chain of reducers, a solver and a score normalisation."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError, unknown
from spkid.harness import spec
from spkid.harness.plugins import Kind, Plugin


def _t_norm(scores: Array) -> Array:
    """Standardise each utterance's scores over the gallery. Of two it would leave only ±1."""
    if scores.shape[1] == 2:
        return scores
    deviation = scores.std(axis=1, keepdims=True)
    return np.asarray(
        (scores - scores.mean(axis=1, keepdims=True)) / np.where(deviation > 0, deviation, 1)
    )


NORMS: dict[str, Callable[[Array], Array]] = {"none": np.asarray, "tnorm": _t_norm}


@dataclass(frozen=True)
class FrontEnd:
    """What turns extracted features into the vectors that a solver sees."""

    features: Plugin
    reducers: tuple[Plugin, ...]

    @property
    def labels(self) -> tuple[str, str]:
        return self.features.label, "+".join(reducer.label for reducer in self.reducers)

    def fit(self, X: Array, y: Array, seed: int) -> tuple["FittedFrontEnd", Array]:
        """Fit each stage on enrolment speech, and return the stages and that speech's vectors."""
        stages = []
        for plugin in (self.features, *self.reducers):
            stage = plugin.build(derive_seed(seed, plugin.label))
            stage.fit(shaped_for(stage, X), y)
            X = _apply(stage, X)
            stages.append(stage)
        fitted = FittedFrontEnd(stages, X.mean(axis=0, dtype=np.float64).astype(np.float32))
        return fitted, fitted.to_sphere(X)


@dataclass(frozen=True)
class FittedFrontEnd:
    stages: list[Any]
    centre: Array

    def transform(self, X: Array) -> Array:
        for stage in self.stages:
            X = _apply(stage, X)
        return self.to_sphere(X)

    def to_sphere(self, X: Array) -> Array:
        """Centre, and scale to unit length, so that C = 1 means the same for every front end."""
        vectors = (X - self.centre).reshape(len(X), -1)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
        vectors /= np.where(lengths > 0, lengths, 1.0)[:, None]
        return np.asarray(vectors)


def shaped_for(stage: Any, X: Array) -> Array:
    """Tensors for an estimator that declares that it takes them; for the others, flat rows."""
    takes_tensors = hasattr(stage, "__sklearn_tags__") and get_tags(stage).input_tags.three_d_array
    return X if takes_tensors else X.reshape(len(X), -1)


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
class System:
    """The one thing that a study evaluates."""

    front_end: FrontEnd
    solver: Plugin
    norm: str

    @property
    def name(self) -> str:
        solver = self.solver.label + ("" if self.norm == "none" else f" + {self.norm}")
        return " / ".join(part.replace(" / ", "/") for part in (*self.front_end.labels, solver))

    def describe(self) -> dict[str, str]:
        """The columns that name this system in a table."""
        features, reducers = self.front_end.features, self.front_end.reducers
        return {
            "system": self.name,
            "features": features.name,
            "reducer": "+".join(reducer.name for reducer in reducers),
            "solver": self.solver.name,
            "params": " ".join(p.label for p in (features, *reducers, self.solver) if p.changed),
            "norm": self.norm,
        }

    def score(self, model: Any, vectors: Array) -> Array:
        """A trained solver's normalised scores, as (utterances, speakers)."""
        return NORMS[self.norm](decide(model, vectors))


def decide(model: Any, vectors: Array) -> Array:
    """Any classifier's scores, with a column for each speaker even if there are two."""
    method = getattr(model, "decision_function", None) or model.predict_proba
    scores = np.asarray(method(vectors))
    return np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores


def grid(
    features: Sequence[str],
    reducers: Sequence[str],
    solvers: Sequence[str],
    norms: Sequence[str],
    resolve: Callable[[Kind, str], list[Plugin]],
) -> list[System]:
    """Every combination. Systems that share a front end are neighbours."""
    for norm in norms:
        if norm not in NORMS:
            raise SpkidError(unknown("norm", norm, NORMS))
    if not all(spec.split(text, "+") for text in reducers):
        raise SpkidError("a chain of reducers is empty; write none for no reducer")
    chains = [
        chain
        for text in reducers
        for chain in itertools.product(
            *(resolve("reducer", link) for link in spec.split(text, "+"))
        )
    ]
    extractors = [plugin for text in features for plugin in resolve("feature", text)]
    trainers = [plugin for text in solvers for plugin in resolve("solver", text)]
    combinations = itertools.product(extractors, chains, trainers, norms)
    systems = list(dict.fromkeys(System(FrontEnd(f, r), s, n) for f, r, s, n in combinations))
    for name, count in Counter(system.name for system in systems).items():
        if count > 1:
            raise SpkidError(f"two different systems are both named '{name}'; rename a plugin")
    return systems
