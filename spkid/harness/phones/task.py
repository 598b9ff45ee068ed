"""Carry out a phoneme study: every classifier, after each kind of training."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from spkid.compute import derive_seed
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
from spkid.harness.speech.conditions import Condition, noise_conditions, open_noises
from spkid.metrics import mcnemar

PAIRED = 30  # the most accurate systems, each pair of which gets McNemar's test


def run(study: PhoneStudy, shop: Workshop, run_commands: bool, out: Destination) -> Outcome:
    out.claim()
    # Training hears the earlier half of a recorded noise, and tests the later.
    halves = [noise.halves() for noise in open_noises(study)]
    heard, conditions = (noise_conditions(study, (own[n] for own in halves)) for n in (0, 1))
    if not conditions and set(study.training) != {"clean"}:
        raise SpkidError("training other than clean needs noise; add --noise or --snrs")
    texts = study.classifiers or usual(study.preset)
    classifiers = resolve_classifiers(texts, study.preset, shop.worker)
    check_count(len(classifiers) * (3 + len(conditions)))
    speech = PhoneSpeech.read(study, shop, run_commands)
    labels = tuple(speech.inventory.folds.tolist()), tuple(speech.inventory.scored)
    cells = [
        PhoneCell(classifier, kind, train, tests, *labels, study.seed)
        for kind, train, tests in _trainings(study, speech, heard, conditions)
        for classifier in classifiers
    ]
    rows = run_cells(cells, shop)
    add_verdicts(rows, "accuracy")
    rows["pairs"] = list(_pairs(rows["estimates"]))
    texts = [classifier.in_full for classifier in classifiers]
    resolved = study.model_copy(update={"corpus": speech.source, "classifiers": texts})
    return Outcome(rows, speech.facts, resolved.to_toml())


def _trainings(
    study: PhoneStudy, speech: PhoneSpeech, heard: Sequence[Condition], noises: Sequence[Condition]
) -> Iterator[tuple[str, tuple[Segments, ...], tuple[Test, ...]]]:
    """Each training set with its tests. The clean one is always there, for the ranking."""
    conditions = [None, *heard]
    tests = [speech.segments(speech.test, condition) for condition in (None, *noises)]
    train = cache(lambda number: speech.segments(speech.train, conditions[number]))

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
        parts = tuple(speech.segments(rows, condition) for rows, condition in pairs if len(rows))
        yield "multi", parts, tuple(test(number, "multi") for number in everything)
    if "pooled" in study.training:
        yield "pooled", tuple(map(train, everything)), tuple(test(n, "pooled") for n in everything)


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
