"""Everything that is measured of one system's scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.metrics import resampling
from spkid.metrics.detection import (
    OPERATING_POINTS,
    ErrorCounts,
    accepted,
    checked,
    checked_labels,
    surprise,
)
from spkid.metrics.identification import Ranking, ScoreMatrix, Scores, closed_set_errors
from spkid.metrics.intervals import Estimate, least_error, share
from spkid.metrics.roc import hull_eers

SAMPLE = 200_000  # non-target scores that are kept to show their distribution


@dataclass(frozen=True)
class Evaluation:
    """A system's figures, and what they were counted from.

    Attributes
    ----------
    estimates : dict of Estimate
        With intervals: "eer", "min_dcf10" and the other named operating points' costs, and in
        identification "accuracy".
    others : dict of float
        "eer_interpolated", "min_cllr"; in identification "rank5"; and for log-likelihood ratios
        "cllr", "act_dcf10" and so on.
    errors : ErrorCounts
    targets, nontargets : ndarray
        The target scores, and an even sample of the others.
    ranking : Ranking, in identification
    """

    estimates: dict[str, Estimate]
    others: dict[str, float]
    errors: ErrorCounts
    targets: Array
    nontargets: Array
    ranking: Ranking | None = None

    @property
    def figures(self) -> dict[str, float]:
        """Every figure and count by name, with intervals as `eer_low`, `eer_high` and so on."""
        figures: dict[str, Any] = {}
        for name, estimate in self.estimates.items():
            figures |= zip((name, f"{name}_low", f"{name}_high"), estimate, strict=False)
        counts = {"targets": self.errors.targets, "nontargets": self.errors.nontargets}
        return figures | self.others | counts


def accuracy(credit: ArrayLike, speakers: ArrayLike, seed: int = 0) -> Estimate:
    """The mean of each test's credit, 1 if right, with an interval from resampling the speakers."""
    credit, numbers = np.asarray(credit, float), np.unique(speakers, return_inverse=True)[1]
    if credit.ndim != 1 or credit.shape != numbers.shape or not len(credit):
        raise SpkidError("accuracy needs some tests, each with one credit and one speaker")
    unit, (units, _) = _units(numbers, numbers)
    weights, own = resampling.draw((units,), seed), unit[numbers]
    resamples = weights @ np.bincount(own, credit) / (weights @ np.bincount(own))
    return share(float(credit.mean()), resamples, units, len(credit))


def evaluate_identification(
    scores: Scores, truth: ArrayLike, *, ratios: bool = False, seed: int = 0
) -> Evaluation:
    """Measure closed-set identification, with intervals from resampling the tested speakers.

    Parameters
    ----------
    scores : array of shape (utterances, speakers), or a function from a slice to those rows
        A row of −inf names nobody.
    truth : array of shape (utterances,)
        Each utterance's own column.
    ratios : bool
        Whether the scores are natural-log likelihood ratios.
    """
    truth = np.asarray(truth)
    matrix = ScoreMatrix(scores, len(truth))
    ranking = Ranking.of(matrix, truth)
    errors = closed_set_errors(matrix, ranking)
    unit, (units, _) = _units(truth, truth)
    thresholds = resampling.levels(errors)
    targets = resampling.histograms(ranking.own, unit[truth], units, thresholds)
    nontargets = resampling.matrix_histograms(matrix, unit[truth], units, thresholds) - targets
    weights = _weights((units,), seed).astype(np.float64)
    estimates = {"accuracy": accuracy(ranking.credit(), truth, seed)}
    estimates |= _error_estimates(errors, weights @ targets, weights @ nontargets, units)
    others = _others(errors) | {"rank5": float(ranking.credit(5).mean())}
    stride = -(-errors.nontargets // SAMPLE)

    def look(rows: slice, block: Array) -> tuple[Array, Array]:
        rest = np.delete(block.ravel(), np.arange(len(block)) * matrix.speakers + truth[rows])
        return _sample(rest, stride), _ratio_sums(rest, 1) if ratios else np.zeros(0)

    samples, sums = zip(*matrix.map(look), strict=True)
    if ratios:
        others |= _actual(_ratio_sums(ranking.own, -1), np.sum(sums, axis=0), errors)
    return Evaluation(estimates, others, errors, ranking.own, np.concatenate(samples), ranking)


def evaluate_verification(
    scores: ArrayLike,
    is_target: ArrayLike,
    enrolled: ArrayLike,
    tested: ArrayLike,
    *,
    ratios: bool = False,
    seed: int = 0,
) -> Evaluation:
    """Measure a list of trials, with intervals from resampling the speakers on both sides.

    Parameters
    ----------
    scores, is_target : arrays of shape (trials,)
    enrolled, tested : arrays of shape (trials,)
        The speaker on each side of a trial, as whole numbers from 0.
    ratios : bool
        Whether the scores are natural-log likelihood ratios.
    """
    is_target, one, other = checked_labels(is_target), np.asarray(enrolled), np.asarray(tested)
    if not np.shape(scores) == is_target.shape == one.shape == other.shape:
        raise SpkidError("scores, is_target and the two sides' speakers must have one shape")
    if any(side.dtype.kind not in "iu" or side.min(initial=0) < 0 for side in (one, other)):
        raise SpkidError("speakers must be whole numbers from 0; numpy.unique can number them")
    own = checked(np.asarray(scores)[is_target], "target")
    rest = checked(np.asarray(scores)[~is_target], "non-target")
    errors = ErrorCounts(own).add(rest)
    unit, strata = _units(one[is_target], one, other)
    thresholds, weights = resampling.levels(errors), _weights(strata, seed)
    targets = resampling.histograms(own, unit[one[is_target]], strata[0], thresholds)
    sides = unit[one[~is_target]], unit[other[~is_target]]
    nontargets = resampling.pair_histograms(rest, *sides, weights, thresholds)
    targets = weights[:, : strata[0]].astype(np.float64) @ targets
    estimates = _error_estimates(errors, targets, nontargets, strata[0])
    others = _others(errors)
    if ratios:
        others |= _actual(_ratio_sums(own, -1), _ratio_sums(rest, 1), errors)
    return Evaluation(estimates, others, errors, own, _sample(rest, -(-len(rest) // SAMPLE)))


def _units(with_targets: Array, *everyone: Array) -> tuple[Array, tuple[int, int]]:
    """Each speaker's unit, and the two strata's sizes: those with target trials, and the rest."""
    kind = np.zeros(max(side.max() for side in everyone) + 1, np.int8)
    for side in everyone:
        kind[side] = 2
    kind[with_targets] = 1
    unit, sizes = np.zeros(len(kind), np.int32), [0]
    for stratum in (kind == 1, kind == 2):
        unit[stratum] = sum(sizes) + np.arange(stratum.sum()) % resampling.UNITS
        sizes.append(min(int(stratum.sum()), resampling.UNITS))
    return unit, (sizes[1], sizes[2])


def _weights(strata: tuple[int, ...], seed: int) -> Array:
    """The trials as they are, and then each resample."""
    return np.pad(resampling.draw(strata, seed), ((1, 0), (0, 0)), constant_values=1)


def _error_estimates(
    errors: ErrorCounts, targets: Array, nontargets: Array, speakers: int
) -> dict[str, Estimate]:
    p_miss, p_fa = resampling.rates(targets, nontargets)

    def estimate(exact: float, coarse: Array, count: int, alarm: float, worst: float) -> Estimate:
        resamples = np.maximum(0, coarse[1:] + (exact - coarse[0]))  # less what thinning added
        return least_error(exact, resamples, speakers, count, alarm / errors.nontargets, worst)

    usable = ~np.isnan(p_fa[:, 0])
    eers = np.full(len(p_miss), np.nan)
    eers[usable] = hull_eers(p_miss[usable], p_fa[usable])
    # An EER is the mean of two rates, so it varies about as a rate among twice the targets does.
    estimates = {"eer": estimate(errors.eer(), eers, 2 * errors.targets, 0.5, 0.5)}
    for name, point in OPERATING_POINTS.items():
        costs = point.cost(p_miss, p_fa).min(axis=1)
        alarm = float(point.cost(0, 1))
        estimates[f"min_{name}"] = estimate(
            errors.min_dcf(point), costs, errors.targets, alarm, 1.0
        )
    return estimates


def _others(errors: ErrorCounts) -> dict[str, float]:
    return {"eer_interpolated": errors.eer_interpolated(), "min_cllr": errors.min_cllr()}


def _sample(scores: Array, stride: int) -> Array:
    """At random, since a fixed stride could keep step with the speakers."""
    if stride == 1:
        return scores
    return np.asarray(np.random.default_rng(0).choice(scores, -(-len(scores) // stride)))


def _ratio_sums(scores: Array, sign: int) -> Array:
    """What adds up over blocks of log-likelihood ratios: their bits, and those accepted."""
    counts = (accepted(scores, point) for point in OPERATING_POINTS.values())
    return np.array([surprise(sign * scores), *counts])


def _actual(targets: Array, nontargets: Array, errors: ErrorCounts) -> dict[str, float]:
    (bits, *hits), (more_bits, *alarms) = targets / errors.targets, nontargets / errors.nontargets
    costs = zip(OPERATING_POINTS.items(), hits, alarms, strict=True)
    return {"cllr": float(bits + more_bits) / 2} | {
        f"act_{name}": float(point.cost(1 - hit, alarm)) for (name, point), hit, alarm in costs
    }
