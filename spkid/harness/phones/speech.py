"""A corpus's labelled speech, read, checked against its labels, and split by speaker."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus.phones import find_labels, timit
from spkid.errors import SpkidError, first_few
from spkid.harness.phones.protocol import Inventory, split_speakers
from spkid.harness.phones.segments import Marks, Segments
from spkid.harness.plugins import resolve
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import PhoneStudy
from spkid.harness.speech.conditions import Condition, degraded
from spkid.harness.speech.material import SYNTHETIC, Material, open_corpus
from spkid.harness.speech.sets import Rows
from spkid.text import counted

FEW_SPEAKERS = 5


@dataclass(frozen=True)
class PhoneSpeech:
    source: str  #: the corpus, with every parameter spelt out
    material: Material
    marks: dict[int, Marks]  #: by row
    inventory: Inventory
    train: Array
    test: Array
    facts: dict[str, Any]

    @classmethod
    def read(cls, study: PhoneStudy, shop: Workshop, run_commands: bool) -> Self:
        source, corpus = open_corpus(study.corpus, run_commands)
        if corpus.embeddings is not None:
            raise SpkidError(f"{corpus.name} holds embeddings, but phones need audio")
        own_split, is_timit = "the corpus's own", timit.is_timit(corpus)
        given = Path(study.labels) if study.labels else None
        labelling = find_labels(corpus, Path(source), given, study.tier)
        if is_timit:
            corpus, own_split = timit.standard_sets(corpus)
        warnings = [SYNTHETIC] * corpus.synthetic
        if bare := [u.id for u in corpus.utterances if not labelling.has(u)]:
            warnings.append(
                f"{len(bare):,} of {len(corpus.utterances):,} utterances have no phone labels and "
                f"are left out; the first is {bare[0]}."
            )
        if strays := labelling.strays:
            warnings.append(f"The corpus has no audio for the labels of {first_few(strays, 3)}.")
        corpus = replace(corpus, utterances=[u for u in corpus.utterances if labelling.has(u)])
        is_test, rule = split_speakers(corpus.utterances, own_split, study.seed, corpus.name)
        named = {label for own, _ in labelling.alignments.values() for label in own.labels.tolist()}
        Inventory.of(named, study.preset, is_timit)  # to refuse words before any decoding

        frames = resolve("feature", "spkid.features:PhoneFrames")
        material = Material.read({"all": corpus}, frames, shop)
        if not study.skip_unreadable:
            material.extraction.require_readable()
        surveys = {int(row): material.surveys[row] for row in material.readable("all")}
        phones = {
            row: labelling.phones(corpus.utterances[row], found.seconds, found.rate)
            for row, found in surveys.items()
        }
        named = {label for own in phones.values() for label in own.labels.tolist()}
        inventory, marks = Inventory.of(named, study.preset, is_timit), {}
        for row, (times, labels) in phones.items():
            classes = np.array([inventory.classes[label] for label in labels.tolist()], int)
            if is_test[row]:
                classes[np.append(inventory.folds, -1)[classes] < 0] = -1
            if (classes >= 0).any():
                marks[row] = Marks(times / surveys[row].seconds, classes)
        rows = np.array(list(marks), int)
        train, test = rows[~is_test[rows]], rows[is_test[rows]]
        for side, own in (("training", train), ("test", test)):
            if not len(own):
                raise SpkidError(f"{corpus.name}: the {side} speakers have no labelled segments")
        material.refuse_leaks(train, "training", test, "test")
        speech = cls(source, material, marks, inventory, train, test, {})
        protocol = "TIMIT's protocol, without SA sentences. " * is_timit
        facts = {
            "task": "phones",
            "corpus": corpus.name,
            "synthetic": corpus.synthetic,
            "description": f"{protocol}{speech._describe(rule)} Labels: {labelling.source}.",
            "warnings": warnings + speech._warnings(),
            "metric": "accuracy",
        }
        return replace(speech, facts=facts)

    def _classes(self, rows: Array) -> Array:
        classes = np.concatenate([self.marks[row].classes for row in rows])
        return np.asarray(classes[classes >= 0])

    def _speakers(self, rows: Array) -> int:
        return len(np.unique(self.material.labels.speakers[rows]))

    def _describe(self, rule: str) -> str:
        train, test = (
            f"{len(self._classes(rows)):,} segments of {counted(count, other + 'speaker')}"
            for rows, other in ((self.train, ""), (self.test, "other "))
            for count in [self._speakers(rows)]
        )
        trained, scored = len(self.inventory.folds), len(self.inventory.scored)
        phones = f"{trained} phones" + f", scored as {scored}" * (scored != trained)
        return f"{phones}. Trained on {train}, and tested on {test} ({rule})."

    def _warnings(self) -> list[str]:
        found = self.material.warnings(np.zeros(0, int))
        train, test = (self.inventory.folds[self._classes(r)] for r in (self.train, self.test))
        if len(set(train)) < 2:
            raise SpkidError("the training speakers' labels name only one phone; it takes two")
        if (is_new := ~np.isin(test, train)).any():
            names = first_few(self.inventory.scored[label] for label in np.unique(test[is_new]))
            found.append(
                f"{is_new.sum():,} test segments count as errors, since no training speaker has "
                f"their labels: {names}."
            )
        if (count := self._speakers(self.test)) < FEW_SPEAKERS:
            found.append(f"With {count} tested, the speakers are too few to tell systems apart.")
        return found

    def segments(self, rows: Array, condition: Condition | None = None) -> Segments:
        """Some utterances' segments, as they are or in noise."""
        speech, (frames,) = Rows(self.material.speech, rows), self.material.extraction.stores
        if condition:
            speech = degraded([condition], self.material, speech)[0].test
        return Segments.save(speech, frames, [self.marks[r] for r in rows], self.material.shop)
