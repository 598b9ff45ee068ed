"""An enrolled model: from a piece's features to its likelihood ratios."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.harness.recogniser.threshold import Threshold
from spkid.harness.systems.front_end import Stream, to_sphere
from spkid.harness.systems.norms import Norm, decide
from spkid.metrics.normalisation import Standard

#: Two sets of speech are of different bands if their telephone-band shares are this far apart.
OTHER_BAND = 0.75


class Linear(NamedTuple):
    """All that is kept of a linear solver."""

    coef_: Array
    intercept_: Array

    @classmethod
    def of(cls, classifier: Any, X: Array) -> Self | None:
        """Its weights, if they alone give its scores."""
        if not all(hasattr(classifier, name) for name in cls._fields):
            return None
        linear = cls(*(np.asarray(getattr(classifier, name), np.float32) for name in cls._fields))
        ours, its = linear.decision_function(X[:16]), decide(classifier, X[:16])
        return linear if ours.shape == its.shape and np.allclose(ours, its, atol=1e-3) else None

    def decision_function(self, X: Array) -> Array:
        return np.asarray(X @ self.coef_.T + self.intercept_)


@dataclass(frozen=True)
class Design:
    """What stays as it is when speakers are added. Plugins are given with all their parameters."""

    name: str
    features: list[str]
    reducers: list[str]
    solver: str
    norm: str
    top: int | None
    centred: bool
    is_default: bool
    seed: int
    pins: dict[str, str]  #: the digest of each file that a parameter names

    @property
    def normalisation(self) -> Norm:
        return Norm(self.norm, self.top)

    def vectors(self, streams: list[Stream], extracted: Iterable[Any]) -> Array:
        """What the solver sees, from each feature's arrays."""
        reduced = (stream.reduce(X) for stream, X in zip(streams, extracted, strict=True))
        return to_sphere(streams, reduced, self.centred)


@dataclass(frozen=True)
class Model:
    """`people` are the first classes of `classifier`. Those of the background have no name."""

    design: Design
    people: list[str]
    streams: list[Stream]
    classifier: Any
    standards: Standard | None
    threshold: Threshold
    narrowband: float  #: the share of the enrolment speech that is

    def ratios(self, extracted: Iterable[Any]) -> Array:
        """Natural-log likelihood ratios, as (pieces, people), from each feature's arrays."""
        raw = decide(self.classifier, self.design.vectors(self.streams, extracted))
        scores = self.design.normalisation.apply(raw, self.standards)[:, : len(self.people)]
        return np.asarray(self.threshold.slope * (scores - self.threshold.at))
