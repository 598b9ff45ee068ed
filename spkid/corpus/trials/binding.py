"""Find a list's models and tests in a corpus."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from spkid.compute import Array
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.names import Names
from spkid.corpus.trials.model import Model, Trials
from spkid.corpus.trials.speakers import connect, contradictions, trial_speakers
from spkid.errors import SpkidError, first_few
from spkid.text import counted


@dataclass(frozen=True, eq=False)
class Bound:
    """Where a list's `models` and `tests` are among a corpus's utterances, and who speaks."""

    enrolments: list[Array]  #: each model's rows
    rows: Array  #: each test's row
    model_speaker: Array  #: indices in `speakers`
    test_speaker: Array
    speakers: list[str]
    warnings: list[str] = field(default_factory=list)


def bind(trials: Trials, corpus: Corpus) -> Bound:
    """A test is an utterance, by its name or its path. A model is an utterance or a speaker."""
    finder = _Finder(trials, corpus)
    rows = np.array([finder.utterance(name) for name in trials.tests])
    enrolments = finder.enrolments(set(rows.tolist()))
    finder.refuse_faults()

    def speaker(row: int) -> str:
        """Kaldi's way to say that a speaker is unknown is to repeat the utterance's name."""
        utterance = corpus.utterances[row]
        return "" if utterance.speaker == utterance.name else utterance.speaker

    labels = [speaker(own[0]) for own in enrolments] + [speaker(row) for row in rows]
    apart, together = contradictions(trials, labels)
    warnings = [
        f"{counted(len(wrong), f'{kind} trial is', f'{kind} trials are')} between {who} in "
        f"{corpus.name}: {trials.name(wrong)}. The key is followed."
        for wrong, kind, who in (
            (apart, "target", "two speakers"),
            (together, "non-target", "utterances of one speaker"),
        )
        if len(wrong)
    ]
    # So many contradictions mean that the corpus's folders are not speakers at all.
    if not any(labels) or 10 * (len(apart) + len(together)) > len(trials):
        speakers = trial_speakers(trials)
    else:
        speakers = connect(trials, labels, [int(own[0]) for own in enrolments] + rows.tolist())
    return Bound(enrolments, rows, *speakers, warnings)


def _path(utterance: Utterance) -> str:
    files = utterance.sound.files() if utterance.sound else ()
    return str(files[0]) if files else ""


def _side(utterance: Utterance) -> str:
    channel = getattr(utterance.sound, "channel", None)
    return "" if channel is None else f"{Path(_path(utterance)).stem}_{chr(ord('A') + channel)}"


class _Finder:
    """Looks names up, and keeps those that fail so that one message can list them."""

    def __init__(self, trials: Trials, corpus: Corpus) -> None:
        self.trials, self.corpus, utterances = trials, corpus, corpus.utterances
        self.names = Names([utterance.name or "" for utterance in utterances])
        self.paths = Names([_path(utterance) for utterance in utterances])
        self.sides = Names([_side(utterance) for utterance in utterances])
        self.speakers: dict[str, list[int]] = defaultdict(list)
        for row, utterance in enumerate(utterances):
            self.speakers[utterance.speaker].append(row)
        self.missing: dict[str, None] = {}
        self.ambiguous: dict[str, list[int]] = {}
        self.unenrolled: list[str] = []

    def find(self, name: str) -> list[int]:
        named = self.names.exact(name) or self.sides.exact(name)
        return named or self.paths.find(name) or self.names.find(name)

    def utterance(self, name: str) -> int:
        rows = self.find(name)
        if not rows:
            self.missing[name] = None
        elif len(rows) > 1:
            self.ambiguous[name] = rows
        return rows[0] if rows else -1

    def enrolments(self, tested: set[int]) -> list[Array]:
        models, utterances = self.trials.models, self.corpus.utterances
        are_speakers = all(name in self.speakers for name in models)
        if are_speakers and all(map(self.names.exact, models)):
            are_speakers = False
            if any(utterances[self.names.exact(name)[0]].speaker != name for name in models):
                raise SpkidError(
                    f"{self.trials.path}: its models ({first_few(models)}) could be speakers or "
                    f"utterances of {self.corpus.name}; give the utterances other names"
                )
        has_split = any(utterance.split == "train" for utterance in utterances)
        enrolments = []
        for name in models:
            segments = self.trials.definitions.get(name, Model()).utterances
            is_speaker = name in self.speakers and (are_speakers or not self.names.exact(name))
            if segments and (all(map(self.find, segments)) or not (is_speaker or self.find(name))):
                rows = [self.utterance(segment) for segment in segments]
            elif is_speaker:
                own = self.speakers[name]
                rows = [
                    row
                    for row in own
                    if (utterances[row].split == "train" if has_split else row not in tested)
                ]
                self.unenrolled += [] if rows else [name]
            else:
                rows = [self.utterance(name)]
            enrolments.append(np.array(rows))
        return enrolments

    def refuse_faults(self) -> None:
        path, corpus = self.trials.path, self.corpus
        if self.missing:
            first = corpus.utterances[0]
            hint = f"Its utterances have names such as '{first.name or _path(first) or first.id}'"
            if self.trials.form == "SRE10" and corpus.layout != "NIST SRE10":
                hint += "; for SRE10's audio, give the folder that holds data, train and keys"
            elif self.trials.form == "SRE10" and not self.trials.definitions:
                hint += "; no .trn file that defines the models lies beside the list"
            raise SpkidError(
                f"{path}: {counted(len(self.missing), 'name is', 'names are')} not in "
                f"{corpus.name}: {first_few(self.missing)}. {hint}"
            )
        if self.ambiguous:
            name, rows = next(iter(self.ambiguous.items()))
            raise SpkidError(
                f"{path}: these names each fit several utterances of {corpus.name}: "
                f"{first_few(self.ambiguous)}. '{name}' could be "
                f"{first_few((corpus.utterances[row].id for row in rows), 3)}; "
                "give more of the path, or the utterance's id"
            )
        if self.unenrolled:
            raise SpkidError(
                f"{path}: {corpus.name} has nothing to enrol these speakers from, since all their "
                f"utterances are tests: {first_few(self.unenrolled)}"
            )
