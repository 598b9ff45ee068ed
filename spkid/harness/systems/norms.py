"""Score normalisations, and their use on a gallery that is its own cohort."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError
from spkid.harness.settings import spec
from spkid.metrics.normalisation import Standard, usual_top

COHORT = 5000  # utterances against which the models are standardised


@dataclass(frozen=True)
class Norm:
    """`tnorm` standardises on the test's side and `asnorm` on both, by the `top` cohort scores."""

    name: str = "none"
    top: int | None = None

    @property
    def label(self) -> str:
        return spec.write(self.name, {"top": self.top} if self.top else {})

    def kept(self, cohort: int) -> int:
        """How many of this many cohort scores count."""
        return min(cohort, self.top or (cohort if self.name == "tnorm" else usual_top(cohort)))

    def standards(self, model: Any, X: Array, y: Array, seed: int) -> Standard | None:
        """For `asnorm`, each model's scores against the other speakers' training vectors."""
        if self.name != "asnorm":
            return None
        some = np.random.default_rng(seed).permutation(len(X))[:COHORT]
        scores = np.array(decide(model, X[some], y.max() + 1).T, np.float32, order="C")
        scores[y[some], np.arange(len(some))] = -np.inf
        top = self.kept(max(1, len(some) - np.bincount(y[some]).max()))
        parts = blocks(len(scores), 128)
        return Standard.join(parallel_map(lambda rows: Standard.of(scores[rows], top), parts))

    def apply(self, scores: Array, standards: Standard | None) -> Array:
        """To (utterances, speakers). Of two speakers a norm would leave only ±1."""
        if self.name == "none" or scores.shape[1] < 3:
            return scores
        normal = Standard.of(scores, self.kept(scores.shape[1])).apply(scores, np.s_[:, None])
        return normal if standards is None else (normal + standards.apply(scores, ...)) / 2


def decide(model: Any, vectors: Array, speakers: int | None = None) -> Array:
    """Any classifier's scores, with a column for each speaker even if there are two."""
    method = getattr(model, "decision_function", None) or model.predict_proba
    scores = np.asarray(method(vectors))
    scores = np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores
    if speakers is not None and scores.shape != (expected := (len(vectors), speakers)):
        raise SpkidError(f"the solver gave scores of shape {scores.shape}, not {expected}")
    return scores
