"""Carry out a phoneme study: every classifier, after each kind of training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import cast

import numpy as np

from spkid.compute import derive_seed
from spkid.corpus.degrade import Noisy
from spkid.corpus.sound import Sound
from spkid.errors import SpkidError
from spkid.harness.output.finish import Destination, Outcome
from spkid.harness.output.tables import add_verdicts
from spkid.harness.phones.cell import PhoneCell, Test
from spkid.harness.phones.classifiers import resolve_classifiers, usual
from spkid.harness.phones.segments import Segments
from spkid.harness.phones.speech import PhoneSpeech
from spkid.harness.running.rows import Row
from spkid.harness.running.runner import check_count, run_cells
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import PhoneStudy
from spkid.harness.speech.conditions import Condition, noise_conditions
from spkid.metrics import mcnemar

PAIRED = 30  # the most accurate systems, each pair of which gets McNemar's test


def run(study: PhoneStudy, shop: Workshop, run_commands: bool, out: Destination) -> Outcome:
    out.claim()
    conditions = noise_conditions(study)
    if not conditions and set(study.training) != {"clean"}:
        raise SpkidError("training other than clean needs noise; add --noise or --snrs")
    texts = study.classifiers or usual(study.preset)
    classifiers = resolve_classifiers(texts, study.preset, shop.worker)
    check_count(len(classifiers) * (3 + len(conditions)))
    speech = PhoneSpeech.read(study, shop, run_commands)
    labels = tuple(speech.inventory.folds.tolist()), tuple(speech.inventory.scored)
    cells = [
        PhoneCell(classifier, kind, train, tests, *labels, study.seed)
        for kind, train, tests in _trainings(study, speech, conditions)
        for classifier in classifiers
    ]
    rows = run_cells(cells, shop)
    add_verdicts(rows, "accuracy")
    rows["pairs"] = list(_pairs(rows["estimates"]))
    texts = [classifier.in_full for classifier in classifiers]
    resolved = study.model_copy(update={"corpus": speech.source, "classifiers": texts})
    return Outcome(rows, speech.facts, resolved.to_toml())


def _trainings(
    study: PhoneStudy, speech: PhoneSpeech, noises: Sequence[Condition]
) -> Iterator[tuple[str, tuple[Segments, ...], tuple[Test, ...]]]:
    """Each training set with its tests. The clean one is always there, for the ranking."""
    conditions = [None, *noises]
    tests = [speech.segments(speech.test, _half(condition, 1)) for condition in conditions]
    train = cache(lambda number: speech.segments(speech.train, _half(conditions[number], 0)))

    def test(number: int, experiment: str) -> Test:
        columns = noises[number - 1].columns if number else {"noise": "clean"}
        return Test(columns | {"experiment": experiment}, tests[number])

    everything = range(len(conditions))
    noisy = [test(number, "noise") for number in everything[1:] if "clean" in study.training]
    yield "clean", (train(0),), (test(0, "main"), *noisy)
    if "matched" in study.training:
        yield from (("matched", (train(n),), (test(n, "matched"),)) for n in everything[1:])
    if "multi" in study.training:
        order = np.random.default_rng(derive_seed(study.seed, "multi")).permutation(speech.train)
        shares = (np.sort(order[number :: len(conditions)]) for number in everything)
        pairs = zip(shares, conditions, strict=True)
        parts = tuple(speech.segments(rows, _half(c, 0)) for rows, c in pairs if len(rows))
        yield "multi", parts, tuple(test(number, "multi") for number in everything)
    if "pooled" in study.training:
        yield "pooled", tuple(map(train, everything)), tuple(test(n, "pooled") for n in everything)


def _half(condition: Condition | None, half: int) -> Condition | None:
    """With the earlier (0) or later (1) half of recorded noise: training must not hear a test's."""
    if condition is None:
        return None

    def degrade(sound: Sound) -> Sound:
        noisy = cast(Noisy, condition.degrade(sound))
        return replace(noisy, noise=noisy.noise.halves()[half]) if noisy.noise.recordings else noisy

    return condition._replace(degrade=degrade)


def _pairs(estimates: list[Row]) -> Iterator[Row]:
    ranked = sorted(estimates, key=lambda row: -row["accuracy"][0])[:PAIRED]
    for one, other in combinations(ranked, 2):
        own, theirs = one["is_right"], other["is_right"]
        counts = int((own & ~theirs).sum()), int((theirs & ~own).sum())
        yield {
            "system": one["system"],
            "other": other["system"],
            "only_system": counts[0],
            "only_other": counts[1],
            "p_value": mcnemar(*counts),
        }
