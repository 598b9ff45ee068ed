"""A corpus's transcribed speech: read, checked, split, and mixed with noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus import Corpus, Utterance, join_split
from spkid.corpus.degrade import Noise, Noisy
from spkid.corpus.spoken import spoken_digits
from spkid.corpus.transcripts import transcripts
from spkid.errors import SpkidError, first_few
from spkid.harness.digits.recognisers import Spoken, Training
from spkid.harness.plugins import resolve
from spkid.harness.running.stored import Stored
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import DigitStudy
from spkid.harness.speech.conditions import Condition, degraded
from spkid.harness.speech.material import SYNTHETIC, Material, open_corpus, part_of
from spkid.harness.speech.sets import Rows
from spkid.text import counted

EVERY = 4  # of so many speakers, one is held out
MOST_WORDS = 100  # in the vocabulary
LONGEST_TEXT = 200  # words of a training utterance
LONGEST = 1800  # seconds of an utterance
RARE = 5  # examples of a word
TRAINING_SNRS = (20.0, 15.0, 10.0, 5.0, 0.0)
COPIES = 2  # of the training speech, in noise


@dataclass(frozen=True)
class DigitSpeech:
    source: str  #: the corpus, with every parameter spelt out
    material: Material
    texts: list[list[str]]  #: by row
    vocabulary: list[str]
    train: Array
    test: Array
    facts: dict[str, Any]

    @classmethod
    def read(cls, study: DigitStudy, shop: Workshop, run_commands: bool) -> Self:
        source, corpus = open_corpus(study.corpus, run_commands, make=spoken_digits)
        if study.test is not None:
            other = open_corpus(study.test, run_commands, make=spoken_digits)[1]
            corpus = join_split(corpus, other, corpus.name)
        if corpus.embeddings is not None:
            raise SpkidError(f"{corpus.name} holds embeddings, but digits need audio")
        corpus, is_test, rule = _split(corpus, bool(study.held_out), study.seed)
        texts = transcripts(corpus)
        _check_texts(corpus, texts, np.flatnonzero(~is_test))

        frames = resolve("feature", "spkid.features:Magnitudes")
        material = Material.read({"all": corpus}, frames, shop)
        if not study.skip_unreadable:
            material.extraction.require_readable()
        rows, has_speech = material.readable("all"), material.labels.has_speech
        ids = [utterance.id for utterance in corpus.utterances]
        if bare := [ids[row] for row in rows if has_speech[row] and not texts[row]]:
            raise SpkidError(f"{first_few(bare, 3)}: there is sound, but the transcript is empty")
        if long := [ids[row] for row in rows if material.surveys[row].seconds > LONGEST]:
            raise SpkidError(f"{first_few(long, 3)}: over {LONGEST // 60} minutes; divide it")
        train, test = rows[~is_test[rows] & has_speech[rows]], rows[is_test[rows]]
        vocabulary = sorted({word for row in train for word in texts[row]})
        if not any(word in vocabulary for row in test for word in texts[row]):
            raise SpkidError(
                f"{corpus.name}: no word of the test speech is among those of the training speech "
                f"({first_few(vocabulary) or 'which is silent'})"
            )
        material.refuse_leaks(train, "training", test, "test")
        speech = cls(source, material, texts, vocabulary, train, test, {})
        warnings = [SYNTHETIC] * corpus.synthetic + speech._warnings()
        if silent := [ids[row] for row in rows if not has_speech[row]]:
            warnings.append(
                f"{len(silent):,} utterances are silent: {first_few(silent, 3)}. Training leaves "
                "them out, and in a test nothing is heard in them."
            )
        facts = {
            "task": "digits",
            "corpus": corpus.name,
            "synthetic": corpus.synthetic,
            "description": f"A vocabulary of {len(vocabulary)}. Trained on {speech._size(train)}, "
            f"and tested on {speech._size(test)} ({rule}).",
            "warnings": warnings,
            "metric": "word_accuracy",
        }
        return replace(speech, facts=facts)

    def _speakers(self, rows: Array) -> set[int]:
        return set(self.material.labels.speakers[rows].tolist())

    def _size(self, rows: Array) -> str:
        words, speakers = sum(len(self.texts[row]) for row in rows), len(self._speakers(rows))
        return f"{words:,} words of {counted(speakers, 'speaker')}"

    def _warnings(self) -> list[str]:
        found = self.material.warnings(np.zeros(0, int))
        trained, tested = (
            [w for r in rows for w in self.texts[r]] for rows in (self.train, self.test)
        )
        if new := [word for word in tested if word not in self.vocabulary]:
            found.append(
                f"{len(new):,} test words count as errors, since training never has them: "
                f"{first_few(sorted(set(new)))}."
            )
        if rare := [word for word in self.vocabulary if trained.count(word) < RARE]:
            found.append(f"Training has fewer than {RARE} examples of: {first_few(rare)}.")
        if shared := len(self._speakers(self.train) & self._speakers(self.test)):
            found.append(f"{shared:,} test speakers also train; new ones would be harder.")
        return found

    def _rows(self, rows: Array, turns: Sequence[tuple[Noise, float]], seed: int) -> Rows:
        """The utterances take the noises and SNRs in turn."""
        clean, waiting = Rows(self.material.speech, rows), cycle(turns)
        if not turns:
            return clean
        noisy = Condition({}, "Mixing in noise", lambda sound: Noisy(sound, *next(waiting), seed))
        return degraded([noisy], self.material, clean)[0].test

    def spoken(
        self, rows: Array, turns: Sequence[tuple[Noise, float]] = (), seed: int = 0
    ) -> Spoken:
        """A word that training lacks is −1."""
        numbers = {word: number for number, word in enumerate(self.vocabulary)}
        words = np.array([numbers.get(word, -1) for row in rows for word in self.texts[row]])
        counts = np.array([len(self.texts[row]) for row in rows])
        (frames,) = self.material.extraction.stores
        stored = Stored.save([words, counts], self.material.shop)
        return Spoken(self._rows(rows, turns, seed), frames, stored)

    def training(self, noises: Sequence[Noise], with_copies: bool, seed: int) -> Training:
        turns = [(noise, snr) for snr in TRAINING_SNRS for noise in noises]
        shifts = (copy * (2 * len(noises) + 1) % len(turns) for copy in range(COPIES * with_copies))
        copies = tuple(self._rows(self.train, turns[n:] + turns[:n], seed) for n in shifts)
        clips = [Utterance(noise.name, "", sound=noise.recordings[0].clip()) for noise in noises]
        features = list(self.material.extraction.stores)
        heard = Material.read({"noise": Corpus("noise", "", clips)}, features, self.material.shop)
        heard.extraction.require_readable()
        noise = Rows(heard.speech, np.arange(len(clips)))
        return Training(self.spoken(self.train), copies, noise, len(self.vocabulary), seed)


def _split(corpus: Corpus, held_out: bool, seed: int) -> tuple[Corpus, Array, str]:
    """The utterances that the study may hear, which of them are tested, and why."""
    is_test = np.array([utterance.split == "test" for utterance in corpus.utterances])
    rule = "the corpus's own split"
    if is_test.all() or not is_test.any():
        is_test, rule = _some_speakers(corpus, seed), "every fourth speaker"
    if held_out:
        corpus = part_of(corpus, np.flatnonzero(~is_test))
        is_test, rule = _some_speakers(corpus, seed), "every fourth training speaker, held out"
    return corpus, is_test, rule


def _some_speakers(corpus: Corpus, seed: int) -> Array:
    speakers = sorted({utterance.speaker for utterance in corpus.utterances})
    if len(speakers) < 2:
        raise SpkidError(f"{corpus.name}: one speaker is too few to hold any out; give a split")
    held = set(speakers[seed % min(EVERY, len(speakers)) :: EVERY])
    return np.array([utterance.speaker in held for utterance in corpus.utterances])


def _check_texts(corpus: Corpus, texts: list[list[str]], train: Array) -> None:
    if len(words := sorted({word for row in train for word in texts[row]})) > MOST_WORDS:
        raise SpkidError(
            f"{corpus.name} has {len(words):,} different words ({first_few(words)}), and the limit "
            f"is {MOST_WORDS}; write a string of digits with spaces, as 4 0 7"
        )
    if long := [corpus.utterances[row].id for row in train if len(texts[row]) > LONGEST_TEXT]:
        raise SpkidError(f"{first_few(long, 3)}: over {LONGEST_TEXT} words to train on; divide it")
