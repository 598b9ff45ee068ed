"""A system: features, a chain of reducers, a solver and a score normalisation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError
from spkid.harness import spec
from spkid.harness.front_end import FrontEnd
from spkid.harness.plugins import Plugin
from spkid.metrics.normalisation import usual_top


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
        return *self.front_end.features, *self.front_end.reducers, self.solver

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
