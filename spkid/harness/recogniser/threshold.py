"""Turn a gallery's scores into likelihood ratios of an enrolled speaker against a stranger."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.harness.recogniser.voices import Voices
from spkid.metrics import calibrate

#: From vectors and their classes, which count from 0, to the function that scores vectors.
Train = Callable[[Array, Array], Callable[[Array], Array]]
STRANGERS = 40  # people who are left out at a time, at most about
FOLDS = 4
FEW = 15  # people, whose own evidence counts as much as what is usual


class Threshold(NamedTuple):
    """The ratio is slope × (score − at)."""

    at: float
    slope: float


#: Of the default system, on enrolment speech of LibriSpeech readers and their other chapters.
USUAL = Threshold(-0.42, 10.0)


def find_threshold(voices: Voices, train: Train, usual: Threshold | None) -> Threshold:
    """Leave some people out to be strangers, and some of the others' recordings to be tests.

    With few people that is too little to go by, so it is blended with what is `usual`.
    """
    people = voices.person.max() + 1
    folds = max(min(people, FOLDS), people // STRANGERS)
    trials = [_fold(voices, train, fold, folds) for fold in range(min(folds, FOLDS))]
    known, strange = (np.concatenate(scores) for scores in zip(*trials, strict=True))
    scores = np.concatenate([known, strange])
    (slope,), offset = calibrate([scores], np.arange(len(scores)) < len(known), prior=0.5)
    # Trials that show no difference must not flatten the scores, or move the threshold beyond them.
    at = np.clip(-offset / slope, strange.mean(), max(known.mean(), strange.max()))
    found = Threshold(float(at), float(max(slope, 1 / (scores.std() or 1))))
    if usual is None:
        return found
    weight = people**2 / (people**2 + FEW**2)
    return Threshold(
        *(float(weight * a + (1 - weight) * b) for a, b in zip(found, usual, strict=True))
    )


def _fold(voices: Voices, train: Train, fold: int, folds: int) -> tuple[Array, Array]:
    """The best scores of enrolled people's tests, and of strangers'."""
    is_stranger, (is_test, is_apart) = voices.person % folds == fold, _held_out(voices, fold)
    is_kept = ~is_stranger & ~(is_test & is_apart)
    X = voices.vectors[is_kept].astype(np.float32)
    centre = X.mean(axis=0)  # about the old one, strangers would lie opposite the others

    def placed(vectors: Array) -> Array:
        moved = vectors - centre
        return np.asarray(moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), 1e-30))

    score = train(placed(X), np.unique(voices.classes()[is_kept], return_inverse=True)[1])
    enrolled, probed = len(np.unique(voices.person[is_kept])), voices.probed
    known = voices.probes[(is_test & ~is_stranger)[probed]]
    strange = np.concatenate(
        [voices.probes[is_stranger[probed]], voices.vectors[is_stranger & probed]]
    )
    best = score(placed(np.concatenate([known, strange])))[:, :enrolled].max(axis=1)
    return best[: len(known)], best[len(known) :]


def _held_out(voices: Voices, fold: int) -> tuple[Array, Array]:
    """Which rows' probes test their speaker, and which rows' speakers have others to enrol.

    Whole recordings are held out. Of a single one pieces are, which only probes then stand for.
    """
    is_test, is_apart = np.zeros((2, len(voices.person)), bool)
    order = np.argsort(voices.person, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(voices.person[order])) + 1):
        parts = voices.recording[own] if np.ptp(voices.recording[own]) else voices.digest[own]
        tested = np.unique(parts[voices.probed[own]])
        is_test[own] = np.isin(parts, tested[fold % min(len(tested), 3) :: 3])
        is_apart[own] = not is_test[own].all()
    return is_test, is_apart
