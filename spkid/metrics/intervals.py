"""95 % intervals and paired tests, from a figure and its values in resamples of the speakers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from spkid.compute import Array

ALPHA = 0.05


class Estimate(NamedTuple):
    """A figure with its 95 % interval, which is NaN if there is but one speaker to resample."""

    value: float
    low: float
    high: float
    resamples: Array  #: its value in each; NaN in one that lacks targets or non-targets
    speakers: int


def _ends(rate: float, resamples: Array, speakers: int, count: int) -> tuple[float, float]:
    """The wider of two intervals, at each end, for a rate among `count` trials.

    One is the resamples' percentiles, widened as Student's t widens a normal interval (Hesterberg
    2015). The other is Clopper and Pearson's, for as many independent trials as would vary as
    much (Korn and Graubard 1998): it allows for the skew of rare errors, and for none being seen.
    """
    width = special.stdtrit(speakers - 1, 1 - ALPHA / 2) * np.sqrt(speakers / (speakers - 1))
    low, high = np.nanquantile(resamples, special.ndtr([-width, width]))
    variance = np.nanvar(resamples) * (width / special.ndtri(1 - ALPHA / 2)) ** 2
    size = min(count, rate * (1 - rate) / variance) if 0 < rate < 1 and variance else count
    hits, others = rate * size, (1 - rate) * size
    lower = special.betaincinv(hits, others + 1, ALPHA / 2) if hits else 0.0
    upper = special.betaincinv(hits + 1, others, 1 - ALPHA / 2) if others else 1.0
    return float(min(low, lower)), float(max(high, upper))


def share(value: float, resamples: Array, speakers: int, count: int) -> Estimate:
    """A share of `count` trials."""
    ends = _ends(value, resamples, speakers, count) if speakers > 1 else (np.nan, np.nan)
    return Estimate(value, *ends, resamples, speakers)


def least_error(
    value: float, resamples: Array, speakers: int, count: int, step: float, worst: float
) -> Estimate:
    """An error among `count` trials at a threshold that was chosen on them, and so errs low.

    Each resample chooses again and errs low again, so the top of the interval is raised by twice
    the resamples' bias. No resample has a non-target above the highest that was seen, so it also
    allows for two more false alarms, of `step` each.
    """
    if speakers < 2 or np.isnan(resamples).all():
        return Estimate(value, np.nan, np.nan, resamples, speakers)
    bias = max(0.0, value - np.nanmean(resamples))
    low = min(value, _ends(value, resamples, speakers, count)[0])
    high = _ends(min(value + 2 * bias, 1.0), resamples + 2 * bias, speakers, count)[1]
    high = min(value + np.hypot(high - value, 2 * step), worst)
    return Estimate(value, low, float(high), resamples, speakers)


def mcnemar(only_one: int, only_other: int) -> float:
    """McNemar's exact two-sided p, from the tests that just one of two systems gets right."""
    fewer = min(only_one, only_other)
    return min(1.0, 2 * float(special.bdtr(fewer, only_one + only_other, 0.5)))


class Comparison(NamedTuple):
    """One system against the top-ranked one."""

    verdict: str  #: "best" or "leader" for the top one; else "worse" or "not distinguishable"
    p_value: float  #: corrected for every pair of systems
    difference: float  #: this system's figure less the top one's
    difference_low: float  #: with `difference_high`, a 95 % interval that holds for all at once
    difference_high: float


def compare(estimates: Sequence[Estimate], *, higher_is_better: bool) -> list[Comparison]:
    """Test two or more systems' estimates, from the same trials and seed, against the top one's.

    The top one is known only afterwards, so each difference is held against the largest that
    any pair shows by chance, in standard errors (Westfall and Young's max-t). Of equals, the
    first is the top one.
    """
    values = np.array([estimate.value for estimate in estimates])
    top = int(values.argmax() if higher_is_better else values.argmin())
    differences, speakers = values - values[top], estimates[0].speakers
    resamples = np.array([estimate.resamples for estimate in estimates])
    resamples = resamples[:, ~np.isnan(resamples).any(axis=0)]
    p_values, margins = np.ones(len(values)), np.full(len(values), np.nan)
    if speakers > 1 and resamples.shape[1] > 1:
        resamples -= resamples.mean(axis=1, keepdims=True)
        spreads = [np.maximum((resamples - own).std(axis=1), 1e-12) for own in resamples]
        chance = np.max(
            [
                np.max(np.abs(resamples - own) / spread[:, None], axis=0)
                for own, spread in zip(resamples, spreads, strict=True)
            ],
            axis=0,
        )
        # The standard errors are themselves estimates, so normal scores become Student's.
        chance = -special.stdtrit(speakers - 1, special.ndtr(-np.minimum(chance, 8.0)))
        error = spreads[top] * np.sqrt(speakers / (speakers - 1))
        reached = (chance >= (np.abs(differences) / error)[:, None] - 1e-3).sum(axis=1)
        # No paired test can show more than all the speakers siding with one system.
        least = 2.0 ** (1 - speakers)
        p_values = np.maximum((reached + 1) / (len(chance) + 1), least)
        margins = error * (np.quantile(chance, 1 - ALPHA) if least < ALPHA else np.nan)
    verdicts = ["worse" if p < ALPHA else "not distinguishable" for p in p_values]
    verdicts[top] = "best" if verdicts.count("worse") == len(values) - 1 else "leader"
    p_values[top] = margins[top] = np.nan
    columns = p_values, differences, differences - margins, differences + margins
    return [Comparison(*row) for row in zip(verdicts, *(c.tolist() for c in columns), strict=True)]
