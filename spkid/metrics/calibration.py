"""Calibration and fusion by logistic regression (Brümmer and others 2007)."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError
from spkid.metrics.detection import checked_labels

CHUNK = 1 << 14  # trials: few enough to stay in the cache
PRIOR = 0.05  # the targets' weight: between EER's operating point and the detection costs'


class Calibration(NamedTuple):
    """A weight for each system's score, and an offset."""

    weights: Array
    offset: float

    def __call__(self, *scores: Array) -> Array:
        """The natural-log likelihood ratios, from each system's scores for the same trials."""
        total = np.full(np.shape(scores[0]), self.offset, np.result_type(*scores, np.float32))
        for weight, some in zip(self.weights.tolist(), scores, strict=True):
            total += weight * some
        return total


def calibrate(
    scores: Sequence[ArrayLike], is_target: ArrayLike, prior: float = PRIOR
) -> Calibration:
    """Learn to turn one system's scores, or several's, into log-likelihood ratios.

    Use trials that the systems were not trained on, and that they will not be judged on. The
    labels are softened as Platt does, so that trials with no error still give finite ratios, and
    no weight is negative, so that no ranking is reversed.

    Parameters
    ----------
    scores : sequence of arrays of shape (trials,)
        One for each system: `[scores]` for one.
    is_target : array of shape (trials,)
    prior : float
        The targets' share of the weight.

    Returns
    -------
    Calibration
        Call it with new scores, an array for each system.
    """
    from scipy import optimize, special

    if not 0 < prior < 1:
        raise SpkidError(f"the prior must lie between 0 and 1, so it cannot be {prior}")
    X, y = np.array([np.ravel(s) for s in scores], np.float64), checked_labels(is_target).ravel()
    if X.shape[1:] != y.shape or y.all() or not y.any():
        raise SpkidError(
            "calibration needs a list with each system's scores, a label for each trial, "
            "and both kinds of trial"
        )
    if not np.isfinite(X).all():
        raise SpkidError("calibration needs finite scores")
    targets, nontargets = y.sum(), (~y).sum()
    mean, spread = X.mean(axis=1), X.std(axis=1)
    spread[spread == 0] = 1.0
    X = np.vstack([(X - mean[:, None]) / spread[:, None], np.ones(len(y))])
    # Each trial's weight as a target and as a non-target; one trial's worth has the wrong label.
    doubt = np.where(y, 1 / (targets + 2), 1 / (nontargets + 2))
    mass = np.where(y, prior / targets, (1 - prior) / nontargets)
    as_target = mass * np.where(y, 1 - doubt, doubt)

    def share(parameters: Array, trials: slice) -> Array:
        """Some trials' cost and, after it, its gradient. One exponential serves both."""
        odds = parameters @ X[:, trials]
        small = np.exp(-np.abs(odds))
        value = mass[trials] @ (np.maximum(odds, 0) + np.log1p(small)) - as_target[trials] @ odds
        chance = 0.5 + np.copysign(1 / (1 + small) - 0.5, odds)
        return np.append(value, X[:, trials] @ (mass[trials] * chance - as_target[trials]))

    def cost(parameters: Array) -> tuple[float, Array]:
        total = np.sum(parallel_map(partial(share, parameters), blocks(len(y), CHUNK)), axis=0)
        return total[0], total[1:]

    start = np.append(np.zeros(len(mean)), special.logit(prior))
    bounds = [(1e-6, None)] * len(mean) + [(None, None)]
    options = {"ftol": 1e-14, "gtol": 1e-10}
    *slopes, offset = optimize.minimize(cost, start, jac=True, bounds=bounds, options=options).x
    weights = np.array(slopes) / spread
    return Calibration(weights, float(offset - weights @ mean - special.logit(prior)))
