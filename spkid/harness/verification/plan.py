"""A trial list with its speech, once read: the audit, and what a reader must know."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus import Corpus
from spkid.corpus.trials import Bound, Trials
from spkid.errors import SpkidError
from spkid.harness.output.tables import resolution
from spkid.harness.speech.material import SYNTHETIC, Material
from spkid.harness.speech.sets import Rows
from spkid.harness.speech.split import FLATTERS
from spkid.harness.verification.cell import Listing
from spkid.text import counted


def rows_on_trial(bound: Bound) -> Array:
    """The corpus's rows that the list uses, in order. No others are read."""
    return np.unique(np.concatenate([*bound.enrolments, bound.rows]))


@dataclass(frozen=True)
class TrialPlan:
    """`enrolment` holds only utterances with speech, and `owner` their models, in order."""

    trials: Trials
    bound: Bound
    material: Material
    enrolment: Rows
    owner: Array
    tests: Rows

    @classmethod
    def of(cls, trials: Trials, bound: Bound, material: Material) -> Self:
        """The material starts with `rows_on_trial`. Refuse speech that is on two sides."""
        used, speech = rows_on_trial(bound), material.speech
        enrolment = Rows(speech, np.searchsorted(used, np.concatenate(bound.enrolments)))
        owner = np.repeat(np.arange(len(trials.models)), [len(own) for own in bound.enrolments])
        is_heard, tests = (
            enrolment.labels.has_speech,
            Rows(speech, np.searchsorted(used, bound.rows)),
        )
        plan = cls(trials, bound, material, enrolment[is_heard], owner[is_heard], tests)
        if plan._silent().all():
            raise SpkidError(f"{trials.path}: no trial has speech on both its sides")
        plan._refuse_leaks()
        on_trial = material.readable("trials")
        material.refuse_leaks(material.readable("background"), "background", on_trial, "listed")
        return plan

    def _silent(self) -> Array:
        has_model = np.bincount(self.owner, minlength=len(self.trials.models)) > 0
        return ~(has_model[self.trials.model] & self.tests.labels.has_speech[self.trials.test])

    def _in_common(self, enrolled: Array, tested: Array) -> Array:
        """Which trials' test has a label, from 0, that one of its model's utterances has too."""
        size, wanted = max(enrolled.max(), tested.max()) + 2, tested[self.trials.test]
        pairs = self.trials.model.astype(np.int64) * size + wanted
        return np.isin(pairs, self.owner * size + enrolled) & (wanted >= 0)

    def _refuse_leaks(self) -> None:
        trials, overlaps = self.trials, self.material.overlaps
        suspects = np.flatnonzero(
            self._in_common(self.enrolment.labels.groups, self.tests.labels.groups)
        )
        first, last = (
            np.searchsorted(self.owner, trials.model[suspects], s) for s in ("left", "right")
        )
        is_leak, tested = np.zeros(len(suspects), bool), self.tests.index[trials.test[suspects]]
        for offset in range((last - first).max(initial=0)):
            is_leak |= overlaps.mask(
                self.enrolment.index[np.minimum(first + offset, last - 1)], tested
            )
        if len(leaks := suspects[is_leak]):
            raise SpkidError(
                f"{trials.path}: in {counted(len(leaks), 'trial')} the test repeats or overlaps "
                f"the enrolment's speech: {trials.name(leaks)}; remove those trials"
            )

    def listing(self) -> Listing:
        trials, bound = self.trials, self.bound
        return Listing(
            self.owner,
            trials.model,
            trials.test,
            np.zeros(0, bool) if trials.is_target is None else trials.is_target,
            bound.model_speaker,
            bound.test_speaker,
            np.array(bound.speakers, str),
            np.array(list(trials.conditions), str),
            np.array(list(trials.conditions.values()), bool),
        )

    def facts(self, corpus: Corpus) -> dict[str, Any]:
        trials, material, background = self.trials, self.material, self.material.background()
        learned = (
            f"Each trial stands alone: all that is learned comes from {len(background):,} "
            f"utterances of {len(np.unique(background.labels.speakers)):,} background speakers."
            if len(background)
            else "There is no background corpus, so nothing is learned."
        )
        warnings = [SYNTHETIC] * corpus.synthetic + trials.warnings + self.bound.warnings
        if count := int(np.count_nonzero(self._silent())):
            some = counted(count, "trial has", "trials have")
            warnings.append(f"{some} no speech on one side; each is rejected.")
        if len(background) and any(
            not material.utterances[r].speaker for r in material.roles["trials"]
        ):
            warnings.append(
                "The corpus does not name its speakers, so it could not be checked that none of "
                "them is in the background."
            )
        return {
            "task": "verification",
            "corpus": corpus.name,
            "layout": corpus.layout,
            "synthetic": corpus.synthetic,
            "trials": len(trials),
            "models": len(trials.models),
            "tests": len(trials.tests),
            "unreadable": int(np.count_nonzero(~material.is_readable)),
            "description": (
                f"{corpus.name} ({corpus.layout}): {len(trials):,} trials from {trials.path.name} "
                f"({trials.form}), between {counted(len(trials.models), 'model')} and "
                f"{counted(len(trials.tests), 'test utterance')}. {learned}"
            ),
            "warnings": warnings + self._of_key() + material.warnings(material.readable("trials")),
        }

    def _of_key(self) -> list[str]:
        if (is_target := self.trials.is_target) is None:
            return ["The list has no key, so there are scores and no figures."]
        sessions = self.enrolment.labels.sessions, self.tests.labels.sessions
        warnings, targets = resolution(int((~is_target).sum())), int(is_target.sum())
        if count := np.count_nonzero(self._in_common(*sessions) & is_target):
            warnings.append(
                f"In {count:,} of {targets:,} target trials, both sides share a session. "
                f"That flatters: {FLATTERS}"
            )
        if count := np.count_nonzero((sessions[1] < 0)[self.trials.test] & is_target):
            warnings.append(
                f"The corpus names no recording session for {count:,} of {targets:,} target "
                "trials. If their two sides share one, the figures flatter."
            )
        return warnings
