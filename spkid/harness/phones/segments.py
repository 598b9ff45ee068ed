"""Labelled segments as cells see them, and the LDA that is fitted to those that train."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError
from spkid.features.segments import SIZE, segment_vectors
from spkid.harness.plugins import Plugin
from spkid.harness.running.stored import Stored
from spkid.harness.running.workshop import Workshop
from spkid.harness.speech.sets import Rows
from spkid.reducers import LDA

DIMENSIONS = 40


class Marks(NamedTuple):
    """An utterance's segments."""

    spans: Array  #: (segments, 2), as shares of its length
    classes: Array  #: −1 for one that is only its neighbours' context


@dataclass(frozen=True)
class Segments:
    rows: Rows
    frames: Plugin
    marks: Stored

    @classmethod
    def save(cls, rows: Rows, frames: Plugin, marks: Sequence[Marks], shop: Workshop) -> Self:
        spans, classes = map(np.concatenate, zip(*marks, strict=True))
        counts = np.array([len(own.classes) for own in marks])
        return cls(rows, frames, Stored.save([counts, spans, classes], shop))

    @property
    def classes(self) -> Array:
        classes = self.marks.load()[2]
        return np.asarray(classes[classes >= 0])

    @property
    def speakers(self) -> Array:
        counts, _, classes = self.marks.load()
        return np.asarray(self.rows.labels.speakers.repeat(counts)[classes >= 0])

    def vectors(self) -> Array:
        counts, spans, classes = self.marks.load()
        parts, last = [], 0
        for frames, count in zip(self.rows.features(self.frames), counts, strict=True):
            own = slice(last, last := last + count)
            parts.append(segment_vectors(frames, spans[own] * len(frames))[classes[own] >= 0])
        return np.concatenate(parts)


class Training(NamedTuple):
    lda: LDA
    vectors: Array
    classes: Array


@lru_cache(maxsize=1)
def prepare(parts: tuple[Segments, ...], most: int | None, seed: int) -> Training:
    """The training vectors, after LDA. Of two random subsets, the smaller is within the larger."""
    classes = np.concatenate([part.classes for part in parts])
    draw = np.random.default_rng(derive_seed(seed, "segments")).permutation(len(classes))
    is_kept = draw < (most or len(classes))
    vectors, last = np.empty((is_kept.sum(), SIZE), np.float32), 0
    ends = np.cumsum([len(part.classes) for part in parts])
    for part, own in zip(parts, np.split(is_kept, ends[:-1]), strict=True):
        vectors[slice(last, last := last + own.sum())] = part.vectors()[own]
    classes = classes[is_kept]
    count = len(np.unique(classes))
    if count < 2 or len(classes) <= count:
        raise SpkidError(f"{len(classes)} segments of {count} phones are too few to train on")
    # Few segments cannot estimate all of the covariance; with thousands, this is next to nothing.
    lda = LDA(min(DIMENSIONS, count - 1), shrinkage=min(1.0, (SIZE / len(classes)) ** 2))
    return Training(lda, lda.fit(vectors, classes).transform(vectors), classes)
