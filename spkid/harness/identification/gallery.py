"""Identification: enrol a gallery, and score test speech against all of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from spkid.compute import Array, blocks, derive_seed
from spkid.errors import SpkidError
from spkid.harness.speech.sets import Copies, Rows
from spkid.harness.speech.split import hold_out
from spkid.harness.systems.fitting import Fitted, fit_front_end
from spkid.harness.systems.norms import decide
from spkid.harness.systems.recipe import TRIALS
from spkid.harness.systems.system import System
from spkid.harness.systems.training import Point, train
from spkid.metrics import Calibration, closed_set

#: From test speech to the function that gives a slice of its scores.
Scorer: TypeAlias = Callable[[Rows], Callable[[slice], Array]]


@dataclass(frozen=True)
class Gallery:
    """The background and the copies join the enrolment speech in fitting the front end alone."""

    train: Rows
    test: Rows
    background: Rows
    copies: Copies | None
    seed: int

    @cached_property
    def speakers(self) -> Array:
        return np.unique(self.train.labels.speakers)

    @property
    def names(self) -> Array:
        return np.asarray(self.train.speech.labels.names[self.speakers])

    def columns(self, rows: Rows) -> Array:
        return np.searchsorted(self.speakers, rows.labels.speakers)

    def fitted(self, system: System) -> Fitted:
        rows = Rows(self.train.speech, np.concatenate([self.train.index, self.background.index]))
        return fit_front_end(system.front_end, rows, self.copies, self.seed)

    def points(self, system: System, run: int = 0, *, curve: bool = False) -> Iterator[Point]:
        """Train the system's solver. The last point is the result."""
        X, y = self.fitted(system).vectors(self.train, system.centred), self.columns(self.train)
        return train(system.solver, X, y, self.names, system.seed(self.seed, run), curve=curve)

    def scorer(self, system: System, model: Any) -> Scorer:
        """A trained solver's normalised scores."""
        fitted, centred, size = self.fitted(system), system.centred, len(self.speakers)
        X, y = fitted.vectors(self.train, centred), self.columns(self.train)
        standards = system.norm.standards(model, X, y, self.seed)

        def on(test: Rows) -> Callable[[slice], Array]:
            vectors = fitted.vectors(test, centred)
            return lambda rows: system.norm.apply(decide(model, vectors[rows], size), standards)

        return on

    def held_out(self) -> Self:
        labels = self.train.labels
        is_test = hold_out(labels, derive_seed(self.seed, "held out"))[1]
        is_train = ~is_test
        is_test &= labels.has_speech & ~np.isin(labels.groups, labels.groups[is_train])
        if not is_test.any():
            raise SpkidError(
                "tuning and calibration hold out enrolment speech, but no speaker enrols two "
                "utterances"
            )
        return replace(self, train=self.train[is_train], test=self.train[is_test])

    def _scores(self, system: System) -> Callable[[slice], Array]:
        *_, point = self.points(system)
        return self.scorer(system, point.model)(self.test)

    def errors(self, system: System) -> dict[str, float]:
        measured = closed_set(self._scores(system), self.columns(self.test))
        return measured._asdict() | {"accuracy": 1 - measured.accuracy}

    def trials(self, system: System) -> tuple[Array, Array]:
        score, truth, size = self._scores(system), self.columns(self.test), len(self.speakers)
        random, share = np.random.default_rng(self.seed), TRIALS / (len(truth) * size)
        scores, keys = [], []
        for rows in blocks(len(truth), 1024):
            is_target = truth[rows, None] == np.arange(size)
            kept = is_target | (random.random(is_target.shape, np.float32) < share)
            scores.append(score(rows)[kept])
            keys.append(is_target[kept])
        return np.concatenate(scores), np.concatenate(keys)


def combined(
    scorers: Sequence[Scorer], calibration: Calibration | None, test: Rows
) -> Callable[[slice], Array]:
    """A recipe's scores. An utterance with no speech names nobody."""
    parts, is_silent = [scorer(test) for scorer in scorers], ~test.labels.has_speech

    def score(rows: slice) -> Array:
        scores = calibration(*(part(rows) for part in parts)) if calibration else parts[0](rows)
        return np.where(is_silent[rows, None], -np.inf, scores) if is_silent[rows].any() else scores

    return score
