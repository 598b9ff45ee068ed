"""Decide which speech enrols and which tests, and say what the figures can be trusted for."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.corpus import Corpus, Utterance
from spkid.errors import SpkidError, first_few

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    """A corpus's utterances, divided."""

    kind: str  #: "given", "sessions" or "random"
    speakers: list[str]  #: sorted
    labels: Array  #: each utterance's index in `speakers`
    is_train: Array
    is_test: Array
    description: str
    warnings: list[str]


def split_corpus(corpus: Corpus, seed: int) -> Split:
    """Keep a given split; else hold out whole sessions; else, failing those, a random fifth."""
    utterances = corpus.utterances
    _refuse_repeats(utterances)
    rows: dict[str, list[int]] = defaultdict(list)
    for row, utterance in enumerate(utterances):
        rows[utterance.speaker].append(row)
    speakers = sorted(rows)
    if len(speakers) < 2:
        raise SpkidError(
            f"{corpus.name}: has a single speaker, '{speakers[0]}'; at least two are needed"
        )
    labels = np.empty(len(utterances), np.int64)
    for label, speaker in enumerate(speakers):
        labels[rows[speaker]] = label

    is_test = np.array([utterance.split == "test" for utterance in utterances])
    warnings = []
    if any(utterance.split for utterance in utterances):
        kind, description = "given", "The corpus's own split is kept."
        warnings = _check_given(corpus, labels, is_test, speakers)
    elif any(len({utterances[row].session for row in own} - {None}) > 1 for own in rows.values()):
        kind, description = (
            "sessions",
            "Test speech is from other recording sessions than enrolment.",
        )
        for speaker, own in rows.items():
            sessions = [utterances[row].session for row in own]
            held = _held_sessions(sessions, np.random.default_rng(derive_seed(seed, speaker)))
            is_test[own] = [session in held for session in sessions]
    else:
        kind, description = "random", "A random 20 % of each speaker's utterances is tested."
        for speaker, own in rows.items():
            count = min(len(own) - 1, max(1, round(TEST_SHARE * len(own))))
            is_test[np.random.default_rng(derive_seed(seed, speaker)).permutation(own)[:count]] = (
                True
            )
        if not is_test.any():
            raise SpkidError(f"{corpus.name}: no speaker has two utterances, so none can be tested")
        warnings = [
            "No speaker has two recording sessions, so this is the paper's random 80/20 split. "
            "It flatters: a system can recognise the room and the microphone instead of the voice."
        ]
    return Split(kind, speakers, labels, ~is_test, is_test, description, warnings)


def _held_sessions(sessions: list[str | None], random: np.random.Generator) -> set[str]:
    """Random sessions, as near a fifth of the utterances as they come, and never all or none.

    An utterance with no session only enrols.
    """
    names = sorted({session for session in sessions if session is not None})
    if len(names) < 2:
        return set()
    sizes = {names[index]: sessions.count(names[index]) for index in random.permutation(len(names))}
    held: set[str] = set()
    missing = TEST_SHARE * len(sessions)
    for name, size in sizes.items():
        if size < 2 * missing and len(held) < len(names) - 1:
            held.add(name)
            missing -= size
    return held or {min(sizes, key=sizes.__getitem__)}


def _check_given(corpus: Corpus, labels: Array, is_test: Array, speakers: list[str]) -> list[str]:
    if is_test.all() or not is_test.any():
        lacking = "train" if is_test.all() else "test"
        raise SpkidError(
            f"{corpus.name}: its split marks nothing as {lacking}; mark some, or remove the split"
        )
    if len(strangers := np.setdiff1d(labels[is_test], labels[~is_test])):
        raise SpkidError(
            f"{corpus.name}: these speakers are tested but never enrolled, so nothing could name "
            f"them: {first_few(speakers[label] for label in strangers)}; enrol them, or remove "
            "the split"
        )
    enrolled = {(u.speaker, u.session) for u in corpus.utterances if u.split == "train"}
    tests = [u for u in corpus.utterances if u.split == "test"]
    shared = sum(u.session is not None and (u.speaker, u.session) in enrolled for u in tests)
    unnamed = sum(u.session is None for u in tests)
    warnings = []
    if shared:
        warnings.append(
            f"{shared:,} of {len(tests):,} test utterances share a recording session with their "
            "speaker's enrolment. That flatters: a system can recognise the room or microphone."
        )
    if unnamed:
        warnings.append(
            f"The corpus names no recording session for {unnamed:,} of {len(tests):,} test "
            "utterances. If they share one with enrolment, the figures flatter."
        )
    return warnings


def _refuse_repeats(utterances: list[Utterance]) -> None:
    """Speech that is listed twice could be both enrolled and tested."""
    first: dict[object, Utterance] = {}
    for utterance in utterances:
        earlier = first.setdefault(utterance.sound or utterance.id, utterance)
        if earlier is not utterance:
            raise SpkidError(f"the same speech is listed twice: {earlier.id}, and {utterance.id}")
