import numpy as np
import pytest
from llreval import cllr as their_cllr
from llreval.bayes_error_rate import fast_Bayes_error_rate
from llreval.pav_rocch import PAV, ROCCH
from llreval.utils import tarnon_2_scoreslabels
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve, top_k_accuracy_score

from spkid import SpkidError, metrics
from spkid.metrics import (
    act_dcf,
    calibrate,
    cllr,
    closed_set,
    detection,
    detection_identification_rate,
    eer,
    eer_interpolated,
    evaluate_identification,
    evaluate_verification,
    identification,
    min_cllr,
    min_dcf,
    rank_accuracy,
)
from spkid.metrics.ranks import Ladder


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
    scores, labels = tarnon_2_scoreslabels(targets, nontargets)
    hull = ROCCH(PAV(scores, labels))
    assert cllr(targets, nontargets) == pytest.approx(their_cllr.cllr(targets, nontargets))
    least = their_cllr.min_cllr(PAV(scores, labels))
    assert min_cllr(targets, nontargets) == pytest.approx(least, abs=1e-9)
    assert eer(targets, nontargets) == pytest.approx(hull.EER(), abs=1e-6)
    for p in (0.001, 0.05, 0.7):
        expected = hull.Bayes_error_rate(logit(p)) / min(p, 1 - p)
        assert min_dcf(targets, nontargets, p) == pytest.approx(expected, abs=1e-9)
        (actual,) = fast_Bayes_error_rate(scores, labels, logit([p])) / min(p, 1 - p)
        assert act_dcf(targets, nontargets, p) == pytest.approx(actual, abs=1e-9)
    p_fa, hits, _ = roc_curve(labels, scores, drop_intermediate=False)
    along = p_fa + hits  # the ROC crosses the diagonal where this is 1
    assert eer_interpolated(targets, nontargets) == pytest.approx(np.interp(1, along, p_fa))
    assert eer_interpolated(targets, nontargets) >= eer(targets, nontargets) - 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_only_the_ranking_of_scores_matters(seed):
    targets, nontargets = trials(seed)
    for metric in (eer, eer_interpolated, min_dcf, min_cllr):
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
    assert closed_set(scores.__getitem__, truth) == pytest.approx(
        (accuracy, eer(*split), min_dcf(*split))
    )


def test_a_constant_system_scores_chance_whoever_comes_first():
    assert closed_set(np.zeros((8, 4)).__getitem__, np.zeros(8, int)) == (0.25, 0.5, 1.0)


def test_infinite_ratios_cost_nothing_if_right_and_everything_if_wrong():
    assert (cllr([np.inf], [-np.inf]), cllr([-np.inf], [0]), cllr([0], [0])) == (0, np.inf, 1)
    assert act_dcf([np.inf, -np.inf], [-np.inf]) == 0.5


def gallery(seed, tests=300):
    random = np.random.default_rng(seed)
    truth = random.integers(20, size=tests)
    return random.normal(size=(tests, 20)) + 2 * (truth[:, None] == np.arange(20)), truth


@pytest.mark.parametrize("rank", [1, 2, 5])
def test_rank_accuracy_is_scikit_learns(rank):
    scores, truth = gallery(rank)
    expected = top_k_accuracy_score(truth, scores, k=rank)
    assert rank_accuracy(scores, truth, rank) == pytest.approx(expected)


@pytest.mark.parametrize("far", [0, 0.01, 0.1, 1])
def test_the_open_set_rate_is_the_best_of_any_threshold(far):
    scores, truth = gallery(0)
    strangers = np.random.default_rng(1).normal(size=(200, 20))
    best, is_right = scores.max(axis=1), scores.argmax(axis=1) == truth
    allowed = [t for t in best if np.mean(strangers.max(axis=1) >= t) <= far]
    expected = max(np.mean(is_right & (best >= threshold)) for threshold in allowed)
    assert detection_identification_rate(scores, truth, strangers, far) == pytest.approx(expected)


def test_a_full_evaluation_repeats_the_plain_functions():
    scores, truth = gallery(3)
    is_target = truth[:, None] == np.arange(20)
    sides = scores[is_target], scores[~is_target]
    expected = {
        "eer": eer(*sides),
        "min_dcf10": min_dcf(*sides),
        "min_dcf08": min_dcf(*sides, 0.01, c_miss=10),
        "act_dcf_voxsrc": act_dcf(*sides, 0.05),
        "cllr": cllr(*sides),
        "nontargets": 300 * 19,
    }
    speakers = np.tile(np.arange(20), 300), truth.repeat(20)
    for measured in (
        evaluate_identification(scores, truth, ratios=True),
        evaluate_verification(scores.ravel(), is_target.ravel(), *speakers, ratios=True),
    ):
        assert {name: measured.figures[name] for name in expected} == pytest.approx(expected)


def test_calibration_recovers_known_ratios_and_fuses_as_logistic_regression_does():
    random = np.random.default_rng(0)
    is_target = np.arange(60_000) < 20_000
    one, other = random.normal(size=(2, 60_000)) + np.outer([2, 1], is_target)
    alone = calibrate([one], is_target)  # the true ratio is 2 × score − 2
    assert (*alone.weights, alone.offset) == pytest.approx((2, -2), abs=0.05)
    weights = np.where(is_target, 0.05 / 20_000, 0.95 / 40_000)
    peer = LogisticRegression(C=1e12, tol=1e-9).fit(np.c_[one, other], is_target, weights)
    expected = peer.decision_function(np.c_[one, other]) - logit(0.05)
    np.testing.assert_allclose(calibrate([one, other], is_target)(one, other), expected, atol=0.1)


def test_calibration_of_trials_with_no_error_is_finite_and_keeps_their_order():
    ratios = calibrate([[3, 4, 0, 1]], [1, 1, 0, 0])(np.array([0.0, 2, 4]))
    assert -10 < ratios[0] < ratios[1] < ratios[2] < 10


@pytest.mark.parametrize("labels", [[1, 1, -1, 0], [1, np.nan, 0, 0], ["target", "", "", "no"]])
def test_labels_that_would_pass_for_true_are_refused(labels):
    scores = [2.0, 1.0, 0.0, -1.0]
    with pytest.raises(SpkidError, match="is_target must be"):
        metrics.calibrate([scores], labels)
    with pytest.raises(SpkidError, match="is_target must be"):
        metrics.evaluate_verification(scores, labels, [0, 1, 0, 1], [0, 1, 1, 0])


def test_accuracy_and_calibration_name_what_they_lack():
    for credit, speakers in (([], []), ([1, 0], [7])):
        with pytest.raises(SpkidError, match="one credit and one speaker"):
            metrics.accuracy(credit, speakers)
    with pytest.raises(SpkidError, match="prior"):
        metrics.calibrate([[1.0, 0.0]], [1, 0], prior=1)


@pytest.mark.parametrize("seed", range(30))
def test_the_ladder_counts_as_a_comparison_of_all_pairs_does(seed):
    random = np.random.default_rng(seed)
    spread = random.standard_cauchy(300) ** random.choice([1, 5]) * random.choice([1e-42, 1, 1e9])
    pool = np.append(spread.clip(-1e38, 1e38), [-np.inf, np.inf, 3e38, 0.0, -0.0])
    thresholds = np.unique(
        random.choice(pool, random.choice([1, 2, 9, 200])).astype("fd"[seed % 2])
    )
    scores = random.choice(pool, 500).astype("fd"[seed // 2 % 2])
    expected = [
        compare(scores[:, None], thresholds).sum(axis=0)
        for compare in (np.greater_equal, np.greater)
    ]
    np.testing.assert_array_equal(Ladder(thresholds).reaching(scores), expected)
