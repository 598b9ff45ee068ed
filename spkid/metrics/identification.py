"""Identification: where each utterance's own speaker ranks in a gallery."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, kernel, parallel_map
from spkid.errors import SpkidError
from spkid.metrics.detection import ErrorCounts

BLOCK = 1 << 19  # scores held at once by a thread
HELD = 1 << 24  # up to this many scores are kept, and not computed twice

Result = TypeVar("Result")
#: A matrix (utterances, speakers), or a function that gives a slice of its rows, the same on
#: every call, so that a large one is never held whole. A row of −inf names nobody.
Scores: TypeAlias = ArrayLike | Callable[[slice], Array]


class ScoreMatrix:
    """Scores that are visited in blocks of rows, on all threads."""

    def __init__(self, scores: Scores, rows: int) -> None:
        if not callable(scores) and np.shape(scores)[:-1] != (rows,):
            raise SpkidError(f"scores of shape {np.shape(scores)} do not fit {rows} utterances")
        self._score = scores if callable(scores) else np.asarray(scores).__getitem__
        self.speakers = np.shape(self._score(slice(0, 1)))[1]
        if not rows or self.speakers < 2:
            raise SpkidError("identification needs a test utterance, and two speakers or more")
        self._parts = blocks(rows, max(64, BLOCK // self.speakers))
        self._held: dict[int, Array] | None = {} if rows * self.speakers <= HELD else None

    def map(self, function: Callable[[slice, Array], Result]) -> list[Result]:
        return parallel_map(lambda rows: function(rows, self._block(rows)), self._parts)

    def _block(self, rows: slice) -> Array:
        if self._held and rows.start in self._held:
            return self._held[rows.start]
        block = np.asarray(self._score(rows))
        block = np.ascontiguousarray(block, np.float32 if block.dtype == np.float32 else np.float64)
        if np.isnan(block.max()):
            utterance = rows.start + int(np.isnan(block).any(axis=1).argmax())
            raise SpkidError(f"NaN scores for test utterance {utterance}")
        if self._held is not None:
            self._held[rows.start] = block
        return block


class Ranking(NamedTuple):
    """For each utterance."""

    own: Array  #: its own speaker's score
    above: Array  #: the speakers who score higher
    tied: Array  #: the speakers who score the same, its own included
    named: Array  #: the first of those who score highest

    @classmethod
    def of(cls, matrix: ScoreMatrix, truth: Array) -> Self:
        if truth.dtype.kind not in "iu" or truth.min() < 0 or truth.max() >= matrix.speakers:
            raise SpkidError(f"the truth must be columns, from 0 to {matrix.speakers - 1}")
        parts = matrix.map(lambda rows, block: (*_rank(block, truth[rows]), block.argmax(axis=1)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def credit(self, rank: int = 1) -> Array:
        """The chance that its speaker is among the first `rank`, with ties broken at random."""
        return np.asarray(np.clip((rank - self.above) / self.tied, 0, 1) * (self.own > -np.inf))


@kernel
def _rank(scores: Array, truth: Array) -> tuple[Array, Array, Array]:
    own, counts = np.empty(len(scores), scores.dtype), np.empty((2, len(scores)), np.int64)
    for row in range(len(scores)):
        mine, above, tied = scores[row, truth[row]], 0, 0
        for column in range(scores.shape[1]):
            above += scores[row, column] > mine
            tied += scores[row, column] == mine
        own[row], counts[0, row], counts[1, row] = mine, above, tied
    return own, counts[0], counts[1]


def closed_set_errors(matrix: ScoreMatrix, ranking: Ranking) -> ErrorCounts:
    """The errors with the other enrolled speakers as impostors."""
    errors = ErrorCounts(ranking.own)
    # Counting every score and then taking the targets back spares a masked copy of each block.
    matrix.map(lambda _, block: errors.count(block.ravel()))
    errors.count(ranking.own, sign=-1)
    return errors


class ClosedSet(NamedTuple):
    """Fractions, with the other enrolled speakers as the impostors."""

    accuracy: float
    eer: float
    min_dcf10: float


def closed_set(scores: Scores, truth: ArrayLike) -> ClosedSet:
    """Measure scores (utterances, speakers), given each utterance's column in `truth`."""
    matrix = ScoreMatrix(scores, np.size(truth))
    ranking = Ranking.of(matrix, np.asarray(truth))
    errors = closed_set_errors(matrix, ranking)
    return ClosedSet(float(ranking.credit().mean()), errors.eer(), errors.min_dcf())


def rank_accuracy(scores: Scores, truth: ArrayLike, rank: int = 1) -> float:
    """The share of utterances whose speaker is among the `rank` best. Ties share the credit."""
    ranking = Ranking.of(ScoreMatrix(scores, np.size(truth)), np.asarray(truth))
    return float(ranking.credit(rank).mean())


class OpenSet:
    """Identification that may reject: an utterance counts if it is both accepted and named right.

    Attributes
    ----------
    far, dir : ndarray
        The strangers' false accept rate and the detection and identification rate, both falling.
    eer : float
        Where the false accept rate equals the share that is rejected or misnamed.
    """

    def __init__(self, ranking: Ranking, strangers: ArrayLike) -> None:
        """`strangers` holds each stranger's best score. A tie for first place is misnamed."""
        errors = ErrorCounts(np.where(ranking.credit() == 1, ranking.own, -np.inf)).add(strangers)
        p_miss, p_fa = errors.rates()
        real = np.concatenate([[False], errors.thresholds > -np.inf, [True]])
        self.far, self.dir = p_fa[real], 1 - p_miss[real]
        self.eer = errors.eer_interpolated()

    def dir_at(self, far: float) -> float:
        """The highest rate at any threshold whose false accept rate is at most `far`."""
        if not 0 <= far <= 1:
            raise SpkidError(f"a false accept rate lies from 0 to 1, so it cannot be {far}")
        return float(self.dir[self.far <= far][0])


def detection_identification_rate(
    scores: Scores, truth: ArrayLike, strangers: ArrayLike, far: float = 0.01
) -> float:
    """The share of enrolled speakers' utterances that are accepted and named right.

    `strangers` are other people's scores, as (utterances, speakers). The threshold is the lowest
    that accepts at most a share `far` of them.
    """
    ranking = Ranking.of(ScoreMatrix(scores, np.size(truth)), np.asarray(truth))
    return OpenSet(ranking, np.max(strangers, axis=1)).dir_at(far)
