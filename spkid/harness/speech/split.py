"""Decide which speech enrols and which tests, and say what the figures can be trusted for."""

from dataclasses import dataclass

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.corpus import Utterance
from spkid.errors import SpkidError, first_few
from spkid.harness.speech.sets import Labels
from spkid.text import counted

TEST_SHARE = 0.2
DESCRIPTIONS = {
    "given": "The corpus's own split is kept.",
    "sessions": "Test speech is from other recording sessions than enrolment.",
    "random": "A random 20 % of each speaker's utterances is tested.",
}
FLATTERS = "a system can recognise the room and the microphone instead of the voice."


@dataclass(frozen=True)
class Split:
    """Utterances, divided. Some may be on neither side."""

    kind: str  #: a key of DESCRIPTIONS
    speakers: list[str]  #: sorted
    labels: Array  #: each utterance's index in `speakers`
    is_train: Array
    is_test: Array
    warnings: list[str]


def split_corpus(name: str, utterances: list[Utterance], labels: Labels, seed: int) -> Split:
    """Keep a given split, or else make one."""
    present, numbers = np.unique(labels.speakers, return_inverse=True)
    speakers = labels.names[present].tolist()
    if len(speakers) < 2:
        found = f"a single speaker, '{speakers[0]}'" if speakers else "no speaker to enrol"
        raise SpkidError(f"{name}: has {found}; at least two are needed")
    if any(utterance.split for utterance in utterances):
        kind, is_test = "given", np.array([utterance.split == "test" for utterance in utterances])
        _check_given(name, numbers, is_test, speakers)
        warnings = _shared_sessions(labels, is_test)
    else:
        kind, is_test = hold_out(labels, seed)
        if not is_test.any():
            raise SpkidError(
                f"{name}: no speaker has two utterances that differ, so none can be tested"
            )
        warnings = [
            "No speaker has two recording sessions, so this is the paper's random 80/20 split. "
            f"It flatters: {FLATTERS}"
        ] * (kind == "random")
        if 2 * (tested := len(np.unique(numbers[is_test]))) < min(len(speakers), 20):
            warnings.append(
                f"Only {tested} of the {len(speakers):,} speakers could be tested, so the figures "
                "say little of the others."
            )
    # A silent clip tells nothing of a voice, but a speaker who has no other must still be enrolled.
    is_train = ~is_test & labels.has_speech
    is_train |= ~is_test & ~np.isin(numbers, numbers[is_train])
    silent = ~labels.has_speech
    if count := (silent & is_test).sum():
        warnings.append(
            f"No speech is in {counted(count, 'test utterance')}; each counts as a miss."
        )
    if count := (silent & ~is_test & ~is_train).sum():
        warnings.append(
            f"No speech is in {counted(count, 'enrolment utterance')}; each is left out."
        )
    if mute := [speakers[number] for number in np.unique(numbers[silent & is_train])]:
        warnings.append(f"These speakers' enrolment holds no speech: {first_few(mute)}.")
    return Split(kind, speakers, numbers, is_train, is_test, warnings)


def hold_out(labels: Labels, seed: int) -> tuple[str, Array]:
    """Which rows to test: whole sessions; or, if no speaker has two, a random fifth of each's.

    Rows that hold the same speech are then drawn together.
    """
    order = np.argsort(labels.speakers, kind="stable")
    rows = np.split(order, np.flatnonzero(np.diff(labels.speakers[order])) + 1)
    by_session = any(len({*labels.sessions[own].tolist()} - {-1}) > 1 for own in rows)
    parts = labels.sessions if by_session else labels.groups
    is_test = np.zeros(len(order), bool)
    for own in rows:
        random = np.random.default_rng(derive_seed(seed, labels.names[labels.speakers[own[0]]]))
        is_test[own] = np.isin(parts[own], _held_parts(parts[own], random))
    return "sessions" if by_session else "random", is_test


def _held_parts(parts: Array, random: np.random.Generator) -> list[int]:
    """Random parts, as near a fifth of the rows as they come, and never all or none.

    A row of no part (−1) only enrols.
    """
    names, counts = np.unique(parts[parts >= 0], return_counts=True)
    if len(names) < 2:
        return []
    sizes = {int(names[index]): int(counts[index]) for index in random.permutation(len(names))}
    held: list[int] = []
    missing = TEST_SHARE * len(parts)
    for name, size in sizes.items():
        if size < 2 * missing and len(held) < len(names) - 1:
            held.append(name)
            missing -= size
    return held or [min(sizes, key=sizes.__getitem__)]


def _check_given(name: str, numbers: Array, is_test: Array, speakers: list[str]) -> None:
    if is_test.all() or not is_test.any():
        lacking = "train" if is_test.all() else "test"
        raise SpkidError(
            f"{name}: its split marks nothing as {lacking}; mark some, or remove the split"
        )
    if len(strangers := np.setdiff1d(numbers[is_test], numbers[~is_test])):
        raise SpkidError(
            f"{name}: these speakers are tested but never enrolled, so nothing could name "
            f"them: {first_few(speakers[number] for number in strangers)}; enrol them, remove "
            "the split, or test them as strangers with --strangers 0"
        )


def _shared_sessions(labels: Labels, is_test: Array) -> list[str]:
    sittings = labels.speakers * (labels.sessions.max() + 2) + labels.sessions
    is_named = labels.sessions[is_test] >= 0
    shared = (np.isin(sittings[is_test], sittings[~is_test]) & is_named).sum()
    warnings = []
    if shared:
        warnings.append(
            f"{shared:,} of {len(is_named):,} test utterances share a recording session with their "
            f"speaker's enrolment. That flatters: {FLATTERS}"
        )
    if unnamed := (~is_named).sum():
        warnings.append(
            f"The corpus names no recording session for {unnamed:,} of {len(is_named):,} test "
            "utterances. If they share one with enrolment, the figures flatter."
        )
    return warnings
