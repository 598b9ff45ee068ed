"""Simulated speakers, who differ in how well they are recognised, so that trials are dependent."""

import numpy as np
import pytest

from spkid.metrics import (
    compare,
    eer,
    evaluate_identification,
    evaluate_verification,
    min_dcf,
    resampling,
)

RUNS = 150


@pytest.fixture(autouse=True)
def _fewer_resamples(monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 300)
    monkeypatch.setattr(resampling, "LEVELS", 100)
    resampling.draw.cache_clear()
    yield
    resampling.draw.cache_clear()


def gallery(random, speakers, each=10, skill=3.0):
    who = np.repeat(np.arange(speakers), each)
    scores = random.normal(size=(len(who), 40)) + 0.3 * random.normal(size=speakers)[who, None]
    scores[np.arange(len(who)), who % 40] += (skill + 0.8 * random.normal(size=speakers))[who]
    return scores, who % 40


def trial_list(random, speakers, each=15):
    skill, pull = 3 + 0.8 * random.normal(size=speakers), 0.3 * random.normal(size=speakers)
    one = np.repeat(np.arange(speakers), 10 * each)
    is_target = np.arange(len(one)) % 10 == 0
    other = np.where(is_target, one, (one + random.integers(1, speakers, len(one))) % speakers)
    means = np.where(is_target, skill[one], pull[one] + pull[other])
    return means + random.normal(size=len(one)), is_target, one, other


def coverage(truth, evaluations):
    held = [
        [e.estimates[k].low <= v <= e.estimates[k].high for k, v in truth.items()]
        for e in evaluations
    ]
    return dict(zip(truth, np.mean(held, axis=0), strict=True))


def errors(targets, nontargets):
    costs = {"min_dcf10": 0.001, "min_dcf_voxsrc": 0.05}
    return {"eer": eer(targets, nontargets)} | {
        k: min_dcf(targets, nontargets, p) for k, p in costs.items()
    }


def test_identification_intervals_cover_the_populations_figures():
    random = np.random.default_rng(0)
    scores, truth = gallery(random, 100_000, 1)
    is_target = truth[:, None] == np.arange(40)
    true = errors(scores[is_target], scores[~is_target])
    true["accuracy"] = np.mean(scores.argmax(axis=1) == truth)
    runs = [evaluate_identification(*gallery(random, 30)) for _ in range(RUNS)]
    covered = coverage(true, runs)
    assert min(covered.values()) >= 0.9
    assert max(covered["accuracy"], covered["eer"]) < 0.995
    # An interval that took the trials for independent would not do.
    reach = 1.96 * np.sqrt(true["accuracy"] * (1 - true["accuracy"]) / 300)
    assert np.mean([abs(run.figures["accuracy"] - true["accuracy"]) < reach for run in runs]) < 0.85


def test_verification_intervals_cover_the_populations_figures():
    random = np.random.default_rng(0)
    scores, is_target, *_ = trial_list(random, 100_000, 2)
    true = errors(scores[is_target], scores[~is_target])
    covered = coverage(true, [evaluate_verification(*trial_list(random, 30)) for _ in range(RUNS)])
    assert min(covered.values()) >= 0.9
    assert covered["eer"] < 0.995


def test_a_perfect_score_is_not_called_certain():
    figures = evaluate_identification(np.eye(10).repeat(2, axis=0), np.arange(20) // 2).figures
    assert figures["accuracy_low"] == pytest.approx(0.025 ** (1 / 20))
    assert figures["eer"] == figures["eer_low"] == 0 < figures["eer_high"]


def test_one_tested_speaker_gives_no_interval():
    figures = evaluate_identification(np.eye(3)[[0, 0, 1]], [0, 0, 0]).figures
    assert np.isnan([figures["accuracy_low"], figures["eer_high"]]).all()


def verdicts(random, metric, gains):
    """Systems that share the speakers' luck, and add their own."""
    shared, truth = gallery(random, 25, 6)
    systems = [(shared + gallery(random, 25, 6, 3 + gain)[0]) / 2 for gain in gains]
    estimates = [evaluate_identification(scores, truth).estimates[metric] for scores in systems]
    return [one.verdict for one in compare(estimates, higher_is_better=metric == "accuracy")]


@pytest.mark.parametrize("metric", ["accuracy", "eer"])
def test_of_equal_systems_one_is_rarely_called_worse(metric):
    random = np.random.default_rng(0)
    assert np.mean(["worse" in verdicts(random, metric, [0] * 5) for _ in range(60)]) <= 0.1


@pytest.mark.parametrize("metric", ["accuracy", "eer"])
def test_a_real_difference_is_found(metric):
    found = verdicts(np.random.default_rng(0), metric, [-2, 2, -1.5])
    assert found == ["worse", "best", "worse"]


def test_identical_systems_are_not_distinguishable():
    estimate = evaluate_identification(*gallery(np.random.default_rng(0), 20)).estimates["eer"]
    first, second = compare([estimate, estimate], higher_is_better=False)
    assert (first.verdict, second[:3]) == ("leader", ("not distinguishable", 1.0, 0.0))


@pytest.mark.parametrize("speakers", [2, 5, 6])
def test_a_difference_has_an_interval_only_where_it_could_be_shown(speakers):
    truth = np.arange(600) % speakers
    noise = np.random.default_rng(0).normal(size=(600, speakers))
    systems = (noise + skill * np.eye(speakers)[truth] for skill in (3, 1))
    estimates = [evaluate_identification(s, truth).estimates["accuracy"] for s in systems]
    _, second = compare(estimates, higher_is_better=True)
    assert (second.verdict == "worse") == (second.difference_high < 0) == (speakers == 6)
