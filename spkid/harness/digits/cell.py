"""The digit task's cell: one recogniser under one condition."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from spkid.compute import Array, parallel_map
from spkid.features.bands import cepstra, estimate_snr
from spkid.harness.digits.recognisers import (
    Spoken,
    Timed,
    Training,
    mixtures,
    separations,
    state_labels,
    timed,
)
from spkid.harness.digits.systems import System
from spkid.harness.running.rows import Row, Tables
from spkid.metrics.words import WordErrors, word_accuracy, word_errors
from spkid.sparse.evidence import combined, filtered
from spkid.sparse.viterbi import Decoder

#: What a word costs, on the scale of each system's log likelihoods.
PENALTIES = {"gmm-hmm": 40.0, "gmm-hmm-multi": 40.0, "sparse": 1.5, "sparse-hybrid": 50.0}
SHOWN = 300  # frames of the separation that the report draws
FRAMES = 100  # a second


@dataclass(frozen=True)
class DigitCell:
    system: System
    training: Training
    test: Spoken
    noise: str
    snr: float | None

    def describe(self) -> Row:
        experiment = "main" if self.snr is None else "noise"
        columns = {"experiment": experiment, "noise": self.noise, "snr": self.snr}
        return self.system.describe() | columns

    def evaluate(self) -> Tables:
        name, sparse, training = self.system.name, self.system.sparse, self.training
        fitted: list[Timed[Any]] = [state_labels(training)]
        magnitudes, labels = self.test.magnitudes(), self.test.rows.labels
        row: Row = {"status": "ok"}
        tables: Tables = {"results": [row]}
        seconds = 0.0
        if name != "sparse":
            fitted.append(model := mixtures(training, name != "gmm-hmm"))
        if sparse:
            separated, seconds = separations(training, sparse, self.test)
            fitted += separated.dictionaries
            count = min(len(built.value.labels) for built in separated.dictionaries)
            if count < sparse.exemplars:
                row["note"] = f"the training speech has only {count:,} different exemplars"
            shown = int(labels.has_speech.argmax())
            parts = np.array([magnitudes[shown], *separated.parts[shown][:2]])
            tables["example"] = [{"place": shown, "parts": parts[:, :SHOWN]}]

        def scores(place: int) -> Array:
            heard = magnitudes[place]
            if not sparse:
                return model.value.scores(cepstra(heard))
            own = separated.scores[place]
            if name == "sparse":
                return own
            versions = heard, filtered(heard, separated.parts[place])
            return combined(own, *(model.value.scores(cepstra(one)) for one in versions))

        decoder = Decoder(training.words, PENALTIES[name])

        def recognise(place: int) -> list[int]:
            return decoder.decode(scores(place)) if labels.has_speech[place] else []

        heard, more = timed(lambda: parallel_map(recognise, range(len(magnitudes))))
        said = self.test.transcripts()
        errors, words = np.array([*map(word_errors, said, heard)]), np.array([*map(len, said)])
        estimate = word_accuracy(errors.sum(axis=1), words, labels.speakers, training.seed)
        row |= {
            f"word_accuracy{end}": v
            for end, v in zip(("", "_low", "_high"), estimate[:3], strict=True)
        }
        row |= dict(zip(WordErrors._fields, errors.sum(axis=0), strict=True))
        row |= {
            "words": words.sum(),
            "estimated_snr": np.median([*map(estimate_snr, magnitudes)]),
            "times_real_time": sum(map(len, magnitudes)) / FRAMES / (seconds + more),
            "fit_seconds": sum(step.seconds for step in fitted),
        }
        tables["estimates"] = [{"word_accuracy": estimate}]
        tables["heard"] = [{"heard": heard, "errors": errors.sum(axis=1)}]
        return tables
