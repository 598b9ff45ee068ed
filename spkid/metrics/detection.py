"""Detection errors: EER and minimum detection cost, exact under ties."""

import numpy as np
import scipy.optimize
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError, first_few

CHUNK = 1 << 17  # scores sorted at once: few enough to stay in the cache


class ErrorCounts:
    """Misses and false alarms at every threshold that can be best.

    Only a target's score can be a best threshold, so it is enough to count the non-targets at or
    above each. Those counts add up, so non-targets may come in blocks and need never all be held.
    A threshold accepts scores equal to it, and so never falls between equal scores.
    """

    def __init__(self, targets: ArrayLike) -> None:
        scores = _scores(targets, "target")
        _refuse_nan(scores, "target")
        self.thresholds, repeats = np.unique(scores, return_counts=True)
        self.misses = np.cumsum(repeats) - repeats
        self.false_alarms = np.zeros(len(self.thresholds), np.int64)
        self.targets, self.nontargets = len(scores), 0

    def count(self, nontargets: Array) -> Array:
        """How many of these scores reach each threshold. They must not be NaN."""
        reach = nontargets[nontargets >= self.thresholds[0]]
        reach.sort()
        if len(reach) >= len(self.thresholds):
            return np.asarray(len(reach) - np.searchsorted(reach, self.thresholds))
        passed = np.bincount(
            np.searchsorted(self.thresholds, reach, "right"), minlength=len(self.misses) + 1
        )
        return np.asarray(len(reach) - np.cumsum(passed)[:-1])

    def add(self, nontargets: ArrayLike) -> "ErrorCounts":
        """Count more non-target scores."""
        scores = _scores(nontargets, "non-target")
        _refuse_nan(scores, "non-target")
        size = max(CHUNK, 8 * len(self.thresholds))
        for counts in parallel_map(
            lambda part: self.count(scores[part]), blocks(len(scores), size)
        ):
            self.false_alarms += counts
        self.nontargets += len(scores)
        return self

    def rates(self) -> tuple[Array, Array]:
        """P_miss and P_fa at each threshold, from accepting all to rejecting all."""
        misses = np.concatenate([[0], self.misses, [self.targets]])
        false_alarms = np.concatenate([[self.nontargets], self.false_alarms, [0]])
        return misses / self.targets, false_alarms / self.nontargets

    def eer(self) -> float:
        """Where the ROC's convex hull crosses P_miss = P_fa."""
        p_miss, p_fa = self.rates()
        rise, fall = np.diff(p_miss), -np.diff(p_fa)
        # Pooling neighbouring steps until targets only ever grow more likely leaves the hull.
        moves = np.flatnonzero(rise + fall)
        weights = (rise + fall)[moves]
        pools = scipy.optimize.isotonic_regression(rise[moves] / weights, weights=weights).blocks
        corners = np.append(moves, len(rise))[pools]
        return float(np.interp(0.0, (p_miss - p_fa)[corners], p_miss[corners]))

    def min_dcf(self, p_target: float = 0.001, c_miss: float = 1.0, c_fa: float = 1.0) -> float:
        """The least normalised detection cost over all thresholds."""
        if not (0 < p_target < 1 and c_miss > 0 and c_fa > 0):
            raise SpkidError("p_target must lie between 0 and 1, and the costs must be positive")
        p_miss, p_fa = self.rates()
        miss, false_alarm = c_miss * p_target, c_fa * (1 - p_target)
        return float(np.min(miss * p_miss + false_alarm * p_fa) / min(miss, false_alarm))


def eer(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The equal error rate of the ROC's convex hull, as in BOSARIS, as a fraction."""
    return ErrorCounts(targets).add(nontargets).eer()


def min_dcf(
    targets: ArrayLike,
    nontargets: ArrayLike,
    p_target: float = 0.001,
    c_miss: float = 1.0,
    c_fa: float = 1.0,
) -> float:
    """The minimum normalised detection cost. The defaults are NIST SRE10's: minDCF10."""
    return ErrorCounts(targets).add(nontargets).min_dcf(p_target, c_miss, c_fa)


def _scores(values: ArrayLike, kind: str) -> Array:
    scores = np.ravel(values)
    if not len(scores):
        raise SpkidError(f"there are no {kind} scores")
    return scores if scores.dtype == np.float32 else scores.astype(np.float64, copy=False)


def _refuse_nan(scores: Array, kind: str) -> None:
    if np.isnan(scores.max()):
        raise SpkidError(
            f"NaN scores in {kind} trials {first_few(np.flatnonzero(np.isnan(scores)))}"
        )
