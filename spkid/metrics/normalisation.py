"""Score normalisation against a cohort of other speakers."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array


class Standard(NamedTuple):
    """The mean and the deviation of some model's or utterance's scores against a cohort."""

    mean: Array
    deviation: Array

    @classmethod
    def of(cls, scores: Array, top: int | None = None) -> Self:
        """From each row of (anything, cohort), or from its `top` highest scores."""
        if top is not None and top < scores.shape[1]:
            scores = np.partition(scores, -top, axis=1)[:, -top:]
        deviation = scores.std(axis=1)
        return cls(scores.mean(axis=1), np.where(deviation > 0, deviation, 1))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def apply(self, scores: Array, index: object) -> Array:
        """Standardise scores, whose owners `index` picks out."""
        return np.asarray((scores - self.mean[index]) / self.deviation[index])  # type: ignore[call-overload]


def usual_top(cohort: int) -> int:
    """How many of a cohort's scores adaptive s-norm keeps: a tenth, from 20 to 300."""
    return min(cohort, int(np.clip(cohort // 10, 20, 300)))
