"""Error counts under resampling of speakers, whose trials are not independent of each other."""

from functools import lru_cache

import numpy as np

from spkid.compute import Array, blocks, kernel, parallel_map
from spkid.metrics.detection import ErrorCounts
from spkid.metrics.identification import ScoreMatrix

RESAMPLES = 1000
LEVELS = 500  # thresholds at which resamples are counted
UNITS = 10_000  # more speakers than this are resampled in as many groups, which are as independent
_TILE = 128  # resamples that are counted together, within the cache


@lru_cache(maxsize=2)
def draw(strata: tuple[int, ...], seed: int) -> Array:
    """How often each resample holds each speaker, as (RESAMPLES, speakers), stratum by stratum.

    It depends on nothing else, so that systems on the same trials meet the same resamples.
    """
    random = np.random.default_rng(seed)
    parts = []
    for size in filter(None, strata):
        picks = random.integers(size, size=(RESAMPLES, size), dtype=np.int32)
        parts.append(np.array([np.bincount(row, minlength=size) for row in picks], np.int32))
    return np.hstack(parts)


def levels(errors: ErrorCounts) -> Array:
    """The thresholds, thinned to steps that are everywhere alike in units of a standard error."""
    if len(errors.thresholds) <= LEVELS:
        return errors.thresholds.astype(np.float64)
    misses = errors.targets * np.sin(np.linspace(0, np.pi / 2, LEVELS)) ** 2
    chosen = np.unique(np.searchsorted(errors.misses, misses, "right") - 1)
    return np.asarray(errors.thresholds[chosen], np.float64)


def histograms(scores: Array, unit: Array, units: int, thresholds: Array) -> Array:
    """For each unit, how many of its rows' scores reach none of the thresholds, one, two, …"""
    counts = np.zeros((units, len(thresholds) + 1), np.int64)
    _tally(scores.reshape(len(scores), -1), unit.astype(np.int64), _padded(thresholds), counts)
    return counts


def matrix_histograms(matrix: ScoreMatrix, unit: Array, units: int, thresholds: Array) -> Array:
    """`histograms` of every score in a matrix."""

    def part(rows: slice, block: Array) -> tuple[Array, Array]:
        present, local = np.unique(unit[rows], return_inverse=True)
        return present, histograms(block, local, len(present), thresholds).astype(np.int32)

    counts = np.zeros((units, len(thresholds) + 1), np.int64)
    for present, some in matrix.map(part):
        counts[present] += some
    return counts


def pair_histograms(
    scores: Array, one: Array, other: Array, weights: Array, thresholds: Array
) -> Array:
    """Each row of weights' histogram, in which a trial counts as the product of its two units'."""
    tiles = [np.ascontiguousarray(weights[rows].T) for rows in blocks(len(weights), _TILE)]

    def part(trials: slice) -> Array:
        bins = _bins(scores[trials], _padded(thresholds))
        counts = [np.zeros((len(thresholds) + 1, tile.shape[1]), np.int32) for tile in tiles]
        for tile, some in zip(tiles, counts, strict=True):
            _tally_pairs(bins, one[trials], other[trials], tile, some)
        return np.hstack(counts).T

    # Small enough a part for 32-bit counts.
    return np.asarray(sum(map(np.int64, parallel_map(part, blocks(len(scores), 1 << 19)))))


def rates(targets: Array, nontargets: Array) -> tuple[Array, Array]:
    """P_miss and P_fa for each row of two sets of histograms, laid out as `ErrorCounts.rates`."""
    below = [
        np.pad(np.cumsum(counts, axis=1), ((0, 0), (1, 0))) for counts in (targets, nontargets)
    ]
    with np.errstate(invalid="ignore"):  # a resample may lack one kind of trial
        return below[0] / below[0][:, -1:], 1 - below[1] / below[1][:, -1:]


def _padded(thresholds: Array) -> Array:
    """Filled up to a power of two with NaN, which no score reaches."""
    padded = np.full(1 << len(thresholds).bit_length(), np.nan)
    padded[: len(thresholds)] = thresholds
    return padded


@kernel
def _bins(scores: Array, padded: Array) -> Array:
    """How many thresholds each score reaches, by a search that runs for all scores in step."""
    bins, step = np.zeros(len(scores), np.uint32), np.uint32(len(padded) // 2)
    while step:
        for index in range(len(scores)):
            bins[index] += step * (scores[index] >= padded[bins[index] + step - np.uint32(1)])
        step >>= np.uint32(1)
    return bins


@kernel
def _tally(scores: Array, unit: Array, padded: Array, counts: Array) -> None:
    width = scores.shape[1]
    height = max(1, 4096 // width)
    for first in range(0, len(scores), height):
        bins = _bins(scores[first : first + height].ravel(), padded)
        for row in range(len(bins) // width):
            own = counts[unit[first + row]]
            for index in range(row * width, (row + 1) * width):
                own[bins[index]] += 1


@kernel
def _tally_pairs(bins: Array, one: Array, other: Array, weights: Array, counts: Array) -> None:
    for trial in range(len(bins)):
        level, a, b = bins[trial], one[trial], other[trial]
        for resample in range(weights.shape[1]):
            counts[level, resample] += weights[a, resample] * weights[b, resample]
