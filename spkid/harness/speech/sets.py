"""A set of utterances as cells see it: features and labels in files, under one key."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus import Utterance
from spkid.harness.plugins import Plugin
from spkid.harness.running.code import array_digest, digest
from spkid.harness.running.stored import Stored
from spkid.harness.running.workshop import Workshop
from spkid.harness.speech.extraction import Extraction
from spkid.harness.speech.store import Store


class Labels(NamedTuple):
    """Whole numbers by row, but for `names`."""

    names: Array  #: of the speakers, sorted
    speakers: Array
    sessions: Array  #: in the order of their names; −1 for none
    groups: Array  #: equal for rows that hold the same speech
    has_speech: Array

    @classmethod
    def of(cls, utterances: Sequence[Utterance], groups: Array, has_speech: Array) -> Self:
        names, speakers = _numbered([u.speaker for u in utterances])
        sessions = _numbered([u.session or "" for u in utterances] + [""])[1][:-1] - 1
        return cls(np.array(names), speakers, sessions, groups, has_speech)


def _numbered(texts: list[str]) -> tuple[list[str], Array]:
    numbers = {text: number for number, text in enumerate(sorted(set(texts)))}
    return list(numbers), np.array([numbers[text] for text in texts], np.int64)


@dataclass(frozen=True)
class Speech:
    """`key` changes with the audio and the labels, and with nothing else."""

    key: str
    _labels: Stored = field(repr=False)
    _stores: dict[Plugin, Store] = field(repr=False, compare=False)

    @classmethod
    def save(cls, extraction: Extraction, labels: Labels, shop: Workshop) -> Self:
        stored = Stored.save(labels, shop)
        pairs = zip(extraction.keys, extraction.surveys, strict=True)
        contents = [key or getattr(found, "digest", None) for key, found in pairs]
        return cls(digest(contents, stored.key), stored, extraction.stores)

    @property
    def labels(self) -> Labels:
        return Labels(*self._labels.load())

    def features(self, plugin: Plugin, rows: Array) -> Any:
        return self._stores[plugin].take(rows)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of the speech. Equal rows are equal, and print alike, in any process."""

    speech: Speech
    index: Array

    def __repr__(self) -> str:
        return f"Rows({self.speech.key}, {array_digest(self.index)})"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Rows)
            and self.speech == other.speech
            and np.array_equal(self.index, other.index)
        )

    def __hash__(self) -> int:
        return hash((self.speech, len(self.index)))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, some: Array | slice) -> "Rows":
        return Rows(self.speech, self.index[some])

    @property
    def labels(self) -> Labels:
        names, *columns = self.speech.labels
        return Labels(names, *(column[self.index] for column in columns))

    def features(self, plugin: Plugin) -> Any:
        """A stacked array; or, of a feature of frames, a list of arrays."""
        return self.speech.features(plugin, self.index)


class Copies(NamedTuple):
    """Augmented versions of some rows, which are in order."""

    sources: Rows
    versions: tuple[Speech, ...]

    def of(self, rows: Rows) -> list[Rows]:
        index = np.searchsorted(self.sources.index, rows.index)
        return [Rows(version, index) for version in self.versions]


def joined_features(feature: Plugin, versions: Sequence[Rows]) -> Any:
    parts = [rows.features(feature) for rows in versions]
    if feature.frames:
        return [frames for part in parts for frames in part]
    return np.concatenate(parts) if parts[1:] else parts[0]
