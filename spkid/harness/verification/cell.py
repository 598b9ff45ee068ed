"""The verification task's cell: one recipe, on one trial list."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.harness.output.trial_rows import Key, trial_tables
from spkid.harness.running.rows import Row, Tables
from spkid.harness.running.stored import Stored
from spkid.harness.speech.conditions import Degraded
from spkid.harness.speech.sets import Copies, Rows
from spkid.harness.systems.fitting import collect_warnings
from spkid.harness.systems.recipe import Recipe, settle
from spkid.harness.systems.status import skipped, training_row
from spkid.harness.verification.pairs import Pairs


class Listing(NamedTuple):
    """A trial list as arrays. One with no key has an empty `is_target`."""

    owner: Array  #: the model of each enrolment row
    model: Array  #: by trial
    test: Array
    is_target: Array
    model_speaker: Array  #: by model
    test_speaker: Array
    speakers: Array
    condition_names: Array
    conditions: Array  #: (conditions, trials)

    def key(self) -> Key:
        conditions = dict(zip(self.condition_names.tolist(), self.conditions, strict=True))
        sides = self.model_speaker[self.model], self.test_speaker[self.test]
        return Key(self.is_target, *sides, self.speakers.tolist(), conditions)


@dataclass(frozen=True)
class TrialCell:
    """A trial scores −inf if its model or its test has no speech."""

    recipe: Recipe
    listing: Stored
    enrolment: Rows
    tests: Rows
    background: Rows
    copies: Copies | None
    metric: str  #: that tuning goes by
    seed: int
    degraded: tuple[Degraded, ...]

    def describe(self) -> Row:
        return {**self.recipe.describe(), "protocol": "verification", "experiment": "main"}

    def evaluate(self) -> Tables:
        if refusal := skipped(self.recipe):
            return refusal
        listing, ratios = Listing(*self.listing.load()), self.recipe.calibrated
        models, owner = np.unique(listing.owner, return_inverse=True)
        is_heard = np.isin(listing.model, models) & self.tests.labels.has_speech[listing.test]
        heard = np.searchsorted(models, listing.model[is_heard]), listing.test[is_heard]
        pairs = Pairs(
            self.enrolment, owner, self.tests, *heard, self.background, self.copies, self.seed
        )
        settled = settle(self.recipe, pairs, self.metric)
        with collect_warnings() as caught:
            trained = [pairs.train(system) for system in settled.systems]

        def score(tests: Rows) -> Array:
            parts, scores = (
                [one.score(tests) for one in trained],
                np.full(len(is_heard), -np.inf, "f"),
            )
            scores[is_heard] = settled.calibration(*parts) if settled.calibration else parts[0]
            return scores

        scores = score(self.tests)
        tables: Tables = {"results": [{}]}
        if len(listing.is_target):
            key = listing.key()
            tables = trial_tables(key, scores, ratios=ratios, seed=self.seed)
            for columns, tests in self.degraded:
                tables["results"].append(
                    columns | key.measure(score(tests), ratios, self.seed).figures
                )
        front_ends, stops = (
            [one.fitted for one in trained],
            [s for one in trained for s in one.stops],
        )
        shared = training_row(settled, front_ends, sum(t.seconds for t in trained), stops, caught)
        shared |= {"enrolled": len(self.enrolment), "tests": len(self.tests)}
        return tables | {
            "results": [shared | row for row in tables["results"]],
            "reducers": [row for fitted in front_ends for row in fitted.diagnostics()],
            "scores": [{"values": scores}],
        }
