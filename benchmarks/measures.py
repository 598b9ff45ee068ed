"""Metrics beside their peers, and their intervals' cost and coverage. All scores are synthetic."""

import tracemalloc

import numpy as np
from llreval.quick_eval import tarnon_2_eer
from problems import speakers
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits
from timing import best_time, header, race, row, seconds

from spkid.metrics import ErrorCounts, evaluate_identification, evaluate_verification

METRICS = ("accuracy", "eer", "min_dcf10", "min_dcf_voxsrc")


def detection(trials, share):
    random = np.random.default_rng(0)
    targets = random.standard_normal(int(trials * share), np.float32) + 4
    nontargets = random.standard_normal(trials - len(targets), np.float32)
    scores, labels = np.concatenate([targets, nontargets]), np.arange(trials) < len(targets)

    def ours():
        errors = ErrorCounts(targets).add(nontargets)
        return errors.eer(), errors.min_dcf()

    peers = {
        "roc_curve": lambda: roc_curve(labels, scores),
        "llreval": lambda: tarnon_2_eer(targets, nontargets),
    }
    race(f"{trials:,} trials, {share:.1%} targets", ours, peers)


def paper_size():
    data = speakers(tests=20_000)
    models = data.X.reshape(3150, 22, -1).mean(axis=1)

    def measure():
        return evaluate_identification(lambda rows: data.tests[rows] @ models.T, data.truth)

    elapsed = best_time(measure, within=20, most=2)[0]
    tracemalloc.start()
    measure()
    header("every metric with intervals, scoring included", "s", "arrays at their peak, MB")
    row("20,000 × 3,150 trials", seconds(elapsed), round(tracemalloc.get_traced_memory()[1] / 1e6))
    tracemalloc.stop()


def identification(random, skill, each=10):
    who = np.repeat(np.arange(len(skill)), each)
    scores = random.standard_normal((len(who), 100), np.float32)
    scores += 0.3 * random.normal(size=len(skill))[who, None]
    scores[np.arange(len(who)), who % 100] += skill[who]
    return evaluate_identification(scores, who % 100)


def verification(random, skill, each=20):
    count, pull = len(skill), 0.3 * random.normal(size=len(skill))
    one = np.repeat(np.arange(count), 11 * each)
    is_target = np.arange(len(one)) % 11 == 0
    other = np.where(is_target, one, (one + random.integers(1, count, len(one))) % count)
    scores = np.where(is_target, skill[one], pull[one] + pull[other]) + random.normal(size=len(one))
    return evaluate_verification(scores, is_target, one, other)


def coverage(runs=400):
    """Speakers' mean target scores are normal, or else alike but for 8 % who are far worse."""
    random = np.random.default_rng(1)
    skills = {
        "normal": lambda n: 3.5 + 0.9 * random.normal(size=n),
        "a few far worse": lambda n: (
            5 + 0.5 * random.normal(size=n) - 4 * (random.random(n) < 0.08)
        ),
    }
    header("protocol", "speakers", "tested", *(f"{name}, %" for name in METRICS))
    for protocol in (identification, verification):
        for name, skill in skills.items():
            truth = protocol(random, skill(200_000), each=1).figures
            for count in (10, 30, 100):
                figures = [protocol(random, skill(count)).figures for _ in range(runs)]
                held = {
                    key: sum(f[f"{key}_low"] <= truth[key] <= f[f"{key}_high"] for f in figures)
                    for key in truth.keys() & METRICS
                }
                shares = (round(100 * held[key] / runs) if key in held else "" for key in METRICS)
                row(protocol.__name__, name, count, *shares)


def run():
    header("EER and minDCF, one core", "ours, s", "fastest peer", "s", "ratio")
    with threadpool_limits(1):
        for trials, share in ((20_000, 0.001), (500_000, 0.5), (20_000_000, 0.001)):
            detection(trials, share)
    paper_size()
