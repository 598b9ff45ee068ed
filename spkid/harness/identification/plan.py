"""Turn an identification study's settings into corpora, and those, once read, into a split."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.corpus import Corpus, join_split
from spkid.errors import SpkidError
from spkid.harness.output.tables import resolution
from spkid.harness.settings.study import BenchStudy
from spkid.harness.speech.material import (
    SYNTHETIC,
    Material,
    open_corpus,
    part_of,
    refuse_shared_speakers,
)
from spkid.harness.speech.sets import Labels, Rows
from spkid.harness.speech.split import DESCRIPTIONS, Split, split_corpus
from spkid.text import counted


def open_corpora(study: BenchStudy, run_commands: bool) -> tuple[str, dict[str, Corpus]]:
    """The corpus's full name; and by role: gallery, and any unenrolled, strangers, background."""
    source, corpus = open_corpus(study.corpus, run_commands)
    if study.test is not None:
        corpus = join_split(corpus, open_corpus(study.test, run_commands)[1], corpus.name)
    corpora = {"gallery": corpus}
    if study.strangers is not None:
        share = 0.0 if isinstance(study.strangers, str) else study.strangers
        is_out = _unenrolled(corpus, share, study.seed)
        if not is_out.any() and not isinstance(study.strangers, str):
            raise SpkidError(f"strangers: {corpus.name} enrols every speaker; give a share above 0")
        sides = (part_of(corpus, np.flatnonzero(side)) for side in (~is_out, is_out))
        corpora = dict(zip(("gallery", "unenrolled"), sides, strict=True))
    names = {utterance.speaker for utterance in corpora["gallery"].utterances}
    if isinstance(study.strangers, str):
        corpora["strangers"] = open_corpus(study.strangers, run_commands, labelled=False)[1]
        refuse_shared_speakers(corpora["strangers"], "strangers", names, "enrolled")
    if study.background is not None:
        names = {utterance.speaker for part in corpora.values() for utterance in part.utterances}
        corpora["background"] = open_corpus(study.background, run_commands)[1]
        refuse_shared_speakers(corpora["background"], "background speakers", names, "on trial")
    return source, corpora


def _unenrolled(corpus: Corpus, share: float, seed: int) -> Array:
    """Which utterances are of speakers who have none to enrol, or are in a random share."""
    enrolled = sorted({u.speaker for u in corpus.utterances if u.split != "test"})
    order = np.random.default_rng(derive_seed(seed, "strangers")).permutation(len(enrolled))
    kept = {enrolled[index] for index in order[max(share > 0, round(share * len(enrolled))) :]}
    return np.array([utterance.speaker not in kept for utterance in corpus.utterances])


def split_unread(corpus: Corpus, seed: int) -> Split:
    """The split as it will be if the audio holds no surprise. It shows bad input at once."""
    count = len(corpus.utterances)
    labels = Labels.of(corpus.utterances, np.arange(count), np.ones(count, bool))
    return split_corpus(corpus.name, corpus.utterances, labels, seed)


@dataclass(frozen=True)
class Plan:
    """The audited split, of the gallery's readable `rows`."""

    corpus: Corpus
    material: Material
    rows: Rows
    split: Split
    strangers: Rows

    @classmethod
    def of(cls, corpus: Corpus, material: Material, seed: int) -> Self:
        """Tests of enrolled speech stop a given split, and are withdrawn from one of ours."""
        rows = Rows(material.speech, material.readable("gallery"))
        utterances = [material.utterances[row] for row in rows.index]
        split = split_corpus(corpus.name, utterances, rows.labels, seed)
        train, test = rows.index[split.is_train], rows.index[split.is_test]
        warnings = split.warnings
        leaks = material.overlaps.between(train, test)
        if split.kind == "given" or len(leaks) == len(test):
            material.refuse_leaks(train, "enrolment", test, "test")
        elif leaks:
            split = replace(split, is_test=split.is_test & ~np.isin(rows.index, list(leaks)))
            warnings.append(
                f"The split leaves out {counted(len(leaks), 'test utterance')} whose speech is "
                f"also enrolled: {material.name_leaks(leaks)}."
            )
        if (repeats := len(rows) - len(np.unique(rows.labels.groups)) - len(leaks)) > 0:
            warnings.append(
                f"{counted(repeats, 'utterance repeats', 'utterances repeat')} speech on the same "
                "side of the split."
            )
        outside = np.concatenate([material.readable(role) for role in ("unenrolled", "strangers")])
        material.refuse_leaks(train, "enrolment", outside, "strangers'")
        on_trial = np.concatenate([rows.index, outside])
        material.refuse_leaks(
            material.readable("background"), "background", on_trial, "tested or enrolled"
        )
        return cls(corpus, material, rows, split, Rows(material.speech, outside))

    def facts(self) -> dict[str, Any]:
        """What a reader must know of the corpus and the protocol."""
        corpus, split = self.corpus, self.split
        speakers, enrolled, tests = (
            len(split.speakers),
            int(split.is_train.sum()),
            int(split.is_test.sum()),
        )
        tested = len(np.unique(split.labels[split.is_test]))
        sentences = [
            f"{corpus.name} ({corpus.layout}): {speakers:,} speakers enrolled from {enrolled:,} "
            f"utterances, and {counted(tests, 'test utterance')} scored against all of them.",
            DESCRIPTIONS[split.kind],
        ]
        if tested < speakers:
            untested = counted(speakers - tested, "speaker is", "speakers are")
            sentences.append(f"{untested} enrolled but not tested.")
        if count := len(self.strangers):
            sentences.append(
                f"The open set is tested on {counted(count, 'utterance')} of strangers."
            )
        if count := len(self.material.background()):
            sentences.append(
                f"Features and reducers also learn from {counted(count, 'background utterance')}."
            )
        warnings = [SYNTHETIC] * corpus.synthetic + split.warnings
        warnings += self.material.warnings(self.rows.index) + resolution(tests * (speakers - 1))
        return {
            "task": "identification",
            "corpus": corpus.name,
            "layout": corpus.layout,
            "synthetic": corpus.synthetic,
            "speakers": speakers,
            "tested_speakers": tested,
            "enrolled": enrolled,
            "tests": tests,
            "unreadable": int(np.count_nonzero(~self.material.is_readable)),
            "description": " ".join(sentences),
            "warnings": warnings,
        }
