"""The speech that a study draws on: its corpora, each in a role, read and compared as one."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from spkid.compute import Array
from spkid.corpus import Corpus, Utterance, load_corpus, synthetic_voices
from spkid.corpus.survey import Survey
from spkid.errors import SpkidError, first_few, unknown
from spkid.harness.plugins import Plugin
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings import spec
from spkid.harness.settings.study import is_synthetic
from spkid.harness.speech.audit import Overlaps, confounds, shared_speech
from spkid.harness.speech.extraction import Extraction, extract
from spkid.harness.speech.sets import Labels, Rows, Speech
from spkid.text import counted

SYNTHETIC = "These are synthetic voices. The figures say nothing of real speech."


def open_corpus(
    source: str,
    run_commands: bool,
    labelled: bool = True,
    make: Callable[..., Corpus] = synthetic_voices,
) -> tuple[str, Corpus]:
    """The corpus's name with every parameter spelt out, and the corpus. `make` synthesises."""
    if not is_synthetic(source):
        return source, load_corpus(source, labelled=labelled, run_commands=run_commands)
    name, (given, *others) = spec.parse(source)
    defaults = {k: p.default for k, p in inspect.signature(make).parameters.items()}
    if others:
        raise SpkidError(f"{source}: a corpus takes one value for each parameter")
    for key in given.keys() - defaults.keys():
        raise SpkidError(f"{source}: {unknown('parameter', key, defaults)}")
    return spec.write(name, defaults | given), make(**given)


def part_of(corpus: Corpus, rows: Array) -> Corpus:
    embeddings = None if corpus.embeddings is None else corpus.embeddings[rows]
    return replace(corpus, utterances=[corpus.utterances[r] for r in rows], embeddings=embeddings)


def contents(corpus: Corpus) -> str:
    vectors = corpus.embeddings
    return "audio" if vectors is None else f"embeddings of shape {vectors.shape[1:]} and no audio"


def refuse_shared_speakers(one: Corpus, role: str, names: set[str], other_role: str) -> None:
    if shared := sorted({utterance.speaker for utterance in one.utterances} & names - {""}):
        raise SpkidError(
            f"{one.name}: these {role} are also {other_role}: {first_few(shared)}; "
            "remove them or, if they are other people, rename them"
        )


@dataclass(frozen=True)
class Material:
    """Rows are numbered through all the corpora, in their order."""

    utterances: list[Utterance]
    roles: dict[str, Array]  #: each corpus's rows, the unreadable ones too
    extraction: Extraction
    shop: Workshop

    @classmethod
    def read(
        cls, corpora: Mapping[str, Corpus], features: Sequence[Plugin], shop: Workshop
    ) -> Self:
        first, *others = parts = list(corpora.values())
        for other in others:
            if contents(other) != contents(first):
                raise SpkidError(
                    f"{first.name} holds {contents(first)}, "
                    f"but {other.name} holds {contents(other)}"
                )
        utterances = [utterance for part in parts for utterance in part.utterances]
        ends = np.cumsum([len(part.utterances) for part in parts])
        roles = dict(zip(corpora, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        vectors = [part.embeddings for part in parts if part.embeddings is not None]
        embeddings = np.concatenate(vectors) if vectors[1:] else first.embeddings
        title = "Extracting features" if features else "Reading the audio"
        return cls(utterances, roles, extract(utterances, embeddings, features, shop, title), shop)

    @cached_property
    def is_readable(self) -> Array:
        return np.array([isinstance(found, Survey) for found in self.extraction.surveys])

    @cached_property
    def surveys(self) -> list[Survey]:
        """An unreadable utterance has that of one with no speech."""
        return [s if isinstance(s, Survey) else Survey.nothing() for s in self.extraction.surveys]

    @cached_property
    def overlaps(self) -> Overlaps:
        return shared_speech(self.utterances, self.surveys)

    @cached_property
    def labels(self) -> Labels:
        has_speech = np.array([found.has_speech for found in self.surveys])
        return Labels.of(self.utterances, self.overlaps.groups(), has_speech)

    @cached_property
    def speech(self) -> Speech:
        return Speech.save(self.extraction, self.labels, self.shop)

    def readable(self, role: str) -> Array:
        rows = self.roles.get(role, np.zeros(0, np.int64))
        return np.asarray(rows[self.is_readable[rows]])

    def background(self) -> Rows:
        rows = self.readable("background")
        return Rows(self.speech, rows[self.labels.has_speech[rows]])

    def name_leaks(self, leaks: Mapping[int, int]) -> str:
        pairs = (f"{self.utterances[a].id} (as {self.utterances[b].id})" for a, b in leaks.items())
        return first_few(pairs, 3)

    def refuse_leaks(self, fitted: Array, role: str, tested: Array, other_role: str) -> None:
        if leaks := self.overlaps.between(fitted, tested):
            some = counted(
                len(leaks),
                f"{other_role} utterance repeats or overlaps",
                f"{other_role} utterances repeat or overlap",
            )
            raise SpkidError(f"{some} {role} speech: {self.name_leaks(leaks)}; remove them")

    def warnings(self, rows: Array) -> list[str]:
        """What the audio of the speakers in these rows gives cause for."""
        found = confounds([self.utterances[r] for r in rows], [self.surveys[r] for r in rows])
        if count := int(np.count_nonzero(~self.is_readable)):
            first = self.extraction.unreadable[0]
            some = counted(count, "unreadable utterance is", "unreadable utterances are")
            found.append(f"{some} left out; the first is {first}.")
        return found
