"""Verification: score listed pairs of a model and a test, learning from the background alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array, blocks, derive_seed, parallel_map
from spkid.errors import SpkidError
from spkid.harness.speech.sets import Copies, Rows
from spkid.harness.speech.split import hold_out
from spkid.harness.systems.fitting import Fitted, fit_front_end
from spkid.harness.systems.norms import COHORT
from spkid.harness.systems.recipe import TRIALS
from spkid.harness.systems.system import System
from spkid.harness.systems.training import compile_once
from spkid.harness.verification.enrolment import Enroller, Models
from spkid.metrics import ErrorCounts
from spkid.metrics.normalisation import Standard
from spkid.within import speaker_means

HELD_SHARE = 0.3  # of the background's speakers, for tuning and calibration
HELD_MOST = 200
SIDE = int(TRIALS**0.5)  # their models, and their tests
COHORT_MODELS = 2000


class Trained(NamedTuple):
    score: Callable[[Rows], Array]  #: from the tests, perhaps degraded, to the trials' scores
    fitted: Fitted
    seconds: float  #: the solver's
    stops: list[str | None]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Trials whose models all have speech. Models count from 0."""

    enrolment: Rows
    owner: Array  #: each enrolment row's model
    tests: Rows
    model: Array  #: by trial
    test: Array  #: by trial, an index in `tests`
    background: Rows
    copies: Copies | None  #: of the background
    seed: int

    def train(self, system: System) -> Trained:
        fitted, centred = (
            fit_front_end(system.front_end, self.background, self.copies, self.seed),
            system.centred,
        )
        X, own = fitted.vectors(self.background, centred), fitted.vectors(self.enrolment, centred)
        y = np.unique(self.background.labels.speakers, return_inverse=True)[1]
        compile_once(system.solver)
        began = perf_counter()
        enroller = Enroller(system, X, y, self.seed)
        models = enroller.enroll(own, self.owner)
        cohort, size = [], 0
        if system.norm.name != "none":
            rows, owner = self._as_models(np.arange(len(y)), COHORT_MODELS)
            cohort, size = enroller.cohort(rows, owner), owner.max() + 1
        seconds = perf_counter() - began

        def against_cohort(vectors: Array) -> Array:
            return np.hstack([part.matrix(vectors) for part in cohort])

        by_model = None
        if system.norm.name == "asnorm" and enroller.is_backend:
            by_model = self._standards(system, models, X)
        elif system.norm.name == "asnorm":
            # An SVM's own negatives lie on its margin, so its enrolment is tested in its place.
            means = speaker_means(against_cohort(own), self.owner)[0].astype(np.float32)
            by_model = Standard.of(means, system.norm.kept(size))

        def score(tests: Rows) -> Array:
            vectors = fitted.vectors(tests, centred)
            scores = models.pairs(vectors, self.model, self.test)
            if not np.isfinite(scores).all():
                raise SpkidError("the solver gave scores that are NaN or infinite")
            if not cohort:
                return scores

            def standard(rows: slice) -> Standard:
                return Standard.of(against_cohort(vectors[rows]), system.norm.kept(size))

            by_test = Standard.join(parallel_map(standard, blocks(len(vectors), 512)))
            normal = by_test.apply(scores, self.test)
            if by_model is None:
                return normal
            return np.asarray((normal + by_model.apply(scores, self.model)) / 2)

        return Trained(score, fitted, seconds, enroller.stops)

    def _standards(self, system: System, models: Models, X: Array) -> Standard:
        """Each model's scores against background utterances."""
        some = X[np.random.default_rng(self.seed).permutation(len(X))[:COHORT]]
        scores = np.hstack([models.matrix(some[rows]).T for rows in blocks(len(some), 1024)])
        return Standard.of(scores, system.norm.kept(len(some)))

    def _as_models(self, rows: Array, most: int) -> tuple[Array, Array]:
        """Deal these background rows into models as large as the list's, whose scores compare.

        Gives rows and their models. Every speaker gets one model before any gets a second.
        """
        size, random = int(np.median(np.bincount(self.owner))), np.random.default_rng(self.seed)
        rows = random.permutation(rows)
        speakers = self.background.labels.speakers[rows]
        order = np.argsort(speakers, kind="stable")
        rows, speakers = rows[order], speakers[order]
        first, last = (np.searchsorted(speakers, speakers, side) for side in ("left", "right"))
        turn = (np.arange(len(rows)) - first) // size
        is_full = turn < np.maximum((last - first) // size, 1)
        place = random.permutation(speakers.max() + 1)[speakers]
        owner = np.unique((turn * (speakers.max() + 1) + place)[is_full], return_inverse=True)[1]
        return rows[is_full][owner < most], owner[owner < most]

    def held_out(self) -> Self:
        """All pairs among some background speakers."""
        labels, seed = self.background.labels, derive_seed(self.seed, "held out")
        random, is_held_out = np.random.default_rng(seed), hold_out(labels, seed)[1]
        is_test = is_held_out & ~np.isin(labels.groups, labels.groups[~is_held_out])
        able, everyone = np.unique(labels.speakers[is_test]), len(np.unique(labels.speakers))
        count = min(len(able), HELD_MOST, max(2, round(HELD_SHARE * everyone)))
        if count < 2 or everyone - count < 2:
            raise SpkidError(
                "tuning and calibration hold out background speakers: they need four, and two of "
                "them with two utterances each"
            )
        is_on_trial = np.isin(labels.speakers, random.permutation(able)[:count])
        rows, owner = self._as_models(np.flatnonzero(is_on_trial & ~is_held_out), SIDE)
        is_enrolled = np.isin(labels.speakers, labels.speakers[rows])
        test = random.permutation(np.flatnonzero(is_enrolled & is_test))[:SIDE]
        pairs = np.indices((owner.max() + 1, len(test))).reshape(2, -1)
        return replace(
            self,
            enrolment=self.background[rows],
            owner=owner,
            tests=self.background[test],
            model=pairs[0],
            test=pairs[1],
            background=self.background[~is_on_trial],
        )

    def trials(self, system: System) -> tuple[Array, Array]:
        """Of a held-out experiment, whose speakers are known."""
        speakers = np.zeros(self.owner.max() + 1, np.int64)
        speakers[self.owner] = self.enrolment.labels.speakers
        is_target = speakers[self.model] == self.tests.labels.speakers[self.test]
        return self.train(system).score(self.tests), is_target

    def errors(self, system: System) -> dict[str, float]:
        scores, is_target = self.trials(system)
        errors = ErrorCounts(scores[is_target]).add(scores[~is_target])
        return {"eer": errors.eer(), "min_dcf10": errors.min_dcf()}
