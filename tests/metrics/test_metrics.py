import numpy as np
import pytest
from llreval.pav_rocch import PAV, ROCCH
from llreval.utils import tarnon_2_scoreslabels
from scipy.special import logit

from spkid import SpkidError
from spkid.metrics import closed_set, detection, eer, identification, min_dcf


def trials(seed):
    """From one trial of a kind to thousands, and from no ties to nearly all."""
    random = np.random.default_rng(seed)
    sizes = np.exp(random.uniform(0, [6, 9])).astype(int)
    targets = random.normal(random.uniform(-1, 4), 1, sizes[0])
    nontargets = random.normal(0, random.uniform(0.5, 2), sizes[1])
    return (
        (targets.round(seed % 3), nontargets.round(seed % 3)) if seed % 4 else (targets, nontargets)
    )


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_llreval(seed, monkeypatch):
    monkeypatch.setattr(detection, "CHUNK", 100)
    targets, nontargets = trials(seed)
    hull = ROCCH(PAV(*tarnon_2_scoreslabels(targets, nontargets)))
    assert eer(targets, nontargets) == pytest.approx(hull.EER(), abs=1e-6)
    for p in (0.001, 0.05, 0.7):
        expected = hull.Bayes_error_rate(logit(p)) / min(p, 1 - p)
        assert min_dcf(targets, nontargets, p) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_only_the_ranking_of_scores_matters(seed):
    targets, nontargets = trials(seed)
    for metric in (eer, min_dcf):
        stretched = [x * np.abs(x) + 7 for x in (targets[::-1], np.sort(nontargets))]
        assert metric(*stretched) == metric(targets, nontargets)


@pytest.mark.parametrize(
    ("targets", "nontargets", "expected"),
    [
        ([1, 1], [1, 1, 1], (0.5, 1)),
        ([2], [1], (0, 0)),
        ([1], [2], (0.5, 1)),
        ([np.inf, 0], [-np.inf, 0], (0.25, 0.5)),
        (np.float64([1 + 1e-12]), np.float32([1]), (0, 0)),
    ],
)
def test_edges(targets, nontargets, expected):
    assert (eer(targets, nontargets), min_dcf(targets, nontargets)) == pytest.approx(expected)


def test_costs_weigh_the_errors():
    # The best threshold accepts both targets and one non-target in 100: 0.99 × 0.01 / 0.1.
    assert min_dcf([1, 3], [2] + [0] * 99, 0.01, c_miss=10) == pytest.approx(0.099)


def test_bad_scores_are_named():
    with pytest.raises(SpkidError, match="non-target trials 1"):
        eer([1], [0, np.nan])
    with pytest.raises(SpkidError, match="no target scores"):
        eer([], [0])
    with pytest.raises(SpkidError, match="p_target"):
        min_dcf([1], [0], 1.0)


@pytest.mark.parametrize("held", [0, 1 << 24])
def test_closed_set_in_blocks_equals_the_whole_matrix(monkeypatch, held):
    monkeypatch.setattr(identification, "BLOCK", 1)
    monkeypatch.setattr(identification, "HELD", held)
    random = np.random.default_rng(0)
    truth = random.integers(30, size=500)
    is_target = truth[:, None] == np.arange(30)
    scores = (random.normal(size=(500, 30)) + 2 * is_target).round(1)
    tops = scores == scores.max(axis=1, keepdims=True)
    accuracy = np.mean(tops[is_target] / tops.sum(axis=1))
    split = scores[is_target], scores[~is_target]
    assert closed_set(scores.__getitem__, truth, 30) == pytest.approx(
        (accuracy, eer(*split), min_dcf(*split))
    )


def test_a_constant_system_scores_chance_whoever_comes_first():
    assert closed_set(np.zeros((8, 4)).__getitem__, np.zeros(8, int), 4) == (0.25, 0.5, 1.0)
