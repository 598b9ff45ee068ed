"""Closed-set identification: every test utterance against every enrolled speaker."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError
from spkid.metrics.detection import ErrorCounts

BLOCK = 1 << 19  # scores held at once by a thread
HELD = 1 << 24  # up to this many scores are kept, and not computed twice


class ClosedSet(NamedTuple):
    """Fractions, with the other enrolled speakers as the impostors."""

    accuracy: float
    eer: float
    min_dcf10: float


def closed_set(score: Callable[[slice], Array], truth: Array, speakers: int) -> ClosedSet:
    """Measure a system without holding a large score matrix whole.

    `score(rows)` gives those utterances' scores as (rows, speakers), the same on every call, and
    `truth` each utterance's column. A tie for the best score among n speakers earns 1/n.
    """
    parts = blocks(len(truth), max(64, BLOCK // speakers))
    keep = len(truth) * speakers <= HELD

    def rank(rows: slice) -> tuple[Array, float, Array | None]:
        scores = score(rows)
        own, best = scores[np.arange(len(scores)), truth[rows]], scores.max(axis=1)
        if np.isnan(best).any():
            utterance = rows.start + int(np.isnan(best).argmax())
            raise SpkidError(f"NaN scores for test utterance {utterance}")
        won = own == best
        credit = np.sum(1.0 / np.count_nonzero(scores[won] == best[won, None], axis=1))
        return own, float(credit), scores if keep else None

    targets, credits, held = zip(*parallel_map(rank, parts), strict=True)
    errors = ErrorCounts(np.concatenate(targets))

    def count(index: int) -> Array:
        return errors.count((held[index] if keep else score(parts[index])).ravel())

    # Counting every score and then taking the targets out spares a masked copy of each block.
    reaching = sum(parallel_map(count, range(len(parts))))
    errors.false_alarms += reaching - (errors.targets - errors.misses)
    errors.nontargets = len(truth) * (speakers - 1)
    return ClosedSet(sum(credits) / len(truth), errors.eer(), errors.min_dcf())
