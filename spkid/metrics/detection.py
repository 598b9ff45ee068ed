"""Detection errors: EER, detection costs and Cllr, exact under ties."""

import math
import threading
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError, first_few
from spkid.metrics.ranks import Ladder
from spkid.metrics.roc import crossing, hull

CHUNK = 1 << 17  # scores that a thread takes at once


@dataclass(frozen=True)
class OperatingPoint:
    """The prior and the costs of a detection cost function. The defaults are NIST SRE10's."""

    p_target: float = 0.001
    c_miss: float = 1.0
    c_fa: float = 1.0

    def __post_init__(self) -> None:
        if not (0 < self.p_target < 1 and 0 < self.c_miss < math.inf and 0 < self.c_fa < math.inf):
            raise SpkidError("p_target must lie between 0 and 1, and the costs must be positive")

    @property
    def threshold(self) -> float:
        """The log-likelihood ratio from which it is cheaper to accept."""
        return math.log(self.c_fa * (1 - self.p_target) / (self.c_miss * self.p_target))

    def cost(self, p_miss: ArrayLike, p_fa: ArrayLike) -> Array:
        """Normalised, so that the better of accepting all and rejecting all costs 1."""
        miss, false_alarm = self.c_miss * self.p_target, self.c_fa * (1 - self.p_target)
        total = np.multiply(miss, p_miss) + np.multiply(false_alarm, p_fa)
        return np.asarray(total / min(miss, false_alarm))


#: By the ends of their columns' names: `min_dcf10`, `act_dcf_voxsrc` and so on.
OPERATING_POINTS = {
    "dcf10": OperatingPoint(0.001),
    "dcf08": OperatingPoint(0.01, c_miss=10.0),
    "dcf_voxceleb": OperatingPoint(0.01),
    "dcf_voxsrc": OperatingPoint(0.05),
}


class ErrorCounts:
    """Misses and false alarms at every threshold that can be best.

    Only a target's score can be a best threshold, so it is enough to count the non-targets at or
    above each. Those counts add up, so non-targets may come in blocks and need never all be held.
    A threshold accepts scores equal to it, and so never falls between equal scores.
    """

    def __init__(self, targets: ArrayLike) -> None:
        scores = np.sort(checked(targets, "target"))
        self.misses = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
        self.thresholds = scores[self.misses]
        self.targets, self.nontargets = len(scores), 0
        self._reaching = np.zeros((2, len(self.thresholds)), np.int64)  # at or above; above
        self._ladder = Ladder(self.thresholds)
        self._lock = threading.Lock()
        self._corners: tuple[Array, Array] | None = None

    def count(self, nontargets: Array, sign: int = 1) -> None:
        """Count flat scores that hold no NaN, from any thread. A sign of −1 takes them back."""
        counts = self._ladder.reaching(nontargets)
        with self._lock:
            (np.add if sign > 0 else np.subtract)(self._reaching, counts, out=self._reaching)
            self._corners = None
            self.nontargets += sign * len(nontargets)

    def add(self, nontargets: ArrayLike) -> Self:
        """Count more non-target scores."""
        scores = checked(nontargets, "non-target")
        size = max(CHUNK, 8 * len(self.thresholds))
        parallel_map(lambda part: self.count(scores[part]), blocks(len(scores), size))
        return self

    def rates(self) -> tuple[Array, Array]:
        """P_miss and P_fa on accepting all, at each threshold, and on rejecting all."""
        misses = np.concatenate([[0], self.misses, [self.targets]], dtype=float)
        alarms = np.concatenate([[self.nontargets], self._reaching[0], [0]], dtype=float)
        return np.divide(misses, self.targets, misses), np.divide(alarms, self.nontargets, alarms)

    def roc(self) -> tuple[Array, Array]:
        """P_miss and P_fa at every bend of the ROC. Tied scores make a slanted step."""
        misses = np.append(self.misses, self.targets).repeat(2)
        false_alarms = np.concatenate([[self.nontargets], self._reaching.T.ravel(), [0]])
        return misses / self.targets, false_alarms / self.nontargets

    def hull(self) -> tuple[Array, Array]:
        """P_miss and P_fa at the corners of the ROC's convex hull, where every cost is least."""
        if self._corners is None:
            p_miss, p_fa = self.rates()
            corners = hull(p_miss, p_fa)
            self._corners = p_miss[corners], p_fa[corners]
        return self._corners

    def eer(self) -> float:
        """Where the ROC's convex hull crosses P_miss = P_fa."""
        return crossing(*self.hull())

    def eer_interpolated(self) -> float:
        """Where the ROC itself crosses P_miss = P_fa."""
        return crossing(*self.roc())

    def min_dcf(self, point: OperatingPoint = OPERATING_POINTS["dcf10"]) -> float:
        """The least normalised detection cost over all thresholds."""
        return float(point.cost(*self.hull()).min())

    def min_cllr(self) -> float:
        """Each side of the hull is a run of scores that best get one likelihood ratio."""
        shares = np.abs(np.diff(self.hull()))
        total = np.broadcast_to(shares.sum(axis=0), shares.shape)
        held = shares > 0
        return float(shares[held] @ np.log2(total[held] / shares[held]) / 2)


def eer(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The equal error rate of the ROC's convex hull, as in BOSARIS (Brümmer and de Villiers 2011).

    Parameters
    ----------
    targets, nontargets : array-like of shape (n_targets,) and (n_nontargets,)
        Scores, which are higher for the same speaker. They may be infinite, but not NaN.

    Returns
    -------
    float
        A fraction, from 0 to 0.5.
    """
    return ErrorCounts(targets).add(nontargets).eer()


def eer_interpolated(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The equal error rate of the interpolated ROC, as challenges give it. Never below `eer`."""
    return ErrorCounts(targets).add(nontargets).eer_interpolated()


def min_dcf(
    targets: ArrayLike,
    nontargets: ArrayLike,
    p_target: float = 0.001,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """The minimum normalised detection cost. The defaults are NIST SRE10's: minDCF10.

    Parameters
    ----------
    targets, nontargets : array-like of shape (n_targets,) and (n_nontargets,)
        Scores, as for `eer`.
    p_target : float
        The prior of a target trial.
    c_miss, c_fa : float
        The costs of a miss and of a false alarm.

    Returns
    -------
    float
        From 0 to 1, which is the cost of ignoring the scores.
    """
    point = OperatingPoint(p_target, c_miss, c_fa)
    return ErrorCounts(targets).add(nontargets).min_dcf(point)


def act_dcf(
    targets: ArrayLike,
    nontargets: ArrayLike,
    p_target: float = 0.001,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """The normalised cost of natural-log likelihood ratios at the Bayes threshold."""
    point = OperatingPoint(p_target, c_miss, c_fa)
    p_miss = 1 - accepted(checked(targets, "target"), point) / np.size(targets)
    p_fa = accepted(checked(nontargets, "non-target"), point) / np.size(nontargets)
    return float(point.cost(p_miss, p_fa))


def cllr(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The cross-entropy of natural-log likelihood ratios, in bits. All zeros cost 1."""
    sides = -checked(targets, "target"), checked(nontargets, "non-target")
    return sum(surprise(scores) / len(scores) for scores in sides) / 2


def min_cllr(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The Cllr after the best calibration that keeps the scores' order."""
    return ErrorCounts(targets).add(nontargets).min_cllr()


def accepted(ratios: Array, point: OperatingPoint) -> int:
    """How many log-likelihood ratios reach the Bayes threshold."""
    return int(np.count_nonzero(ratios >= np.float64(point.threshold)))


def surprise(ratios: Array) -> float:
    """The bits that these log-likelihood ratios cost in all, if they are non-targets'."""

    def nats(part: slice) -> float:
        x = ratios[part]
        return float(np.sum(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))), dtype=np.float64))

    return sum(parallel_map(nats, blocks(len(ratios), CHUNK))) / math.log(2)


def checked_labels(is_target: ArrayLike) -> Array:
    """As booleans. Words, −1 or NaN would all pass for true."""
    labels = np.asarray(is_target)
    if labels.dtype != bool and not np.all((labels == 0) | (labels == 1)):
        raise SpkidError("is_target must be True or 1 for a target trial, and else False or 0")
    return labels.astype(bool, copy=False)


def checked(values: ArrayLike, kind: str) -> Array:
    """Scores as a flat array of floats. There must be some, and none may be NaN."""
    scores = np.ravel(values)
    if not len(scores):
        raise SpkidError(f"there are no {kind} scores")
    scores = scores if scores.dtype == np.float32 else scores.astype(np.float64, copy=False)
    if np.isnan(scores.max()):
        raise SpkidError(
            f"NaN scores in {kind} trials {first_few(np.flatnonzero(np.isnan(scores)))}"
        )
    return scores
