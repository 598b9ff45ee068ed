"""Word accuracy, which counts insertions as errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.metrics.intervals import Estimate, share
from spkid.metrics.resampling import draw


class WordErrors(NamedTuple):
    substitutions: int
    deletions: int
    insertions: int


def word_errors(said: Sequence[object], heard: Sequence[object]) -> WordErrors:
    """Of the alignment with the fewest errors; of equals, the one with the most words right."""
    row = [(count, 0) for count in range(len(heard) + 1)]  # errors, and substitutions among them
    for word in said:
        above, row = row, [(row[0][0] + 1, 0)]
        for place, other in enumerate(heard):
            (errors, swaps), differs = above[place], int(word != other)
            gap = min(above[place + 1], row[place])
            row.append(min((errors + differs, swaps + differs), (gap[0] + 1, gap[1])))
    errors, swaps = row[-1]
    deletions = (errors - swaps + len(said) - len(heard)) // 2
    return WordErrors(swaps, deletions, errors - swaps - deletions)


def word_accuracy(errors: Array, words: Array, speakers: Array, seed: int = 0) -> Estimate:
    """One less errors a word, from each utterance's counts. It is negative with many insertions."""
    unit = np.unique(speakers, return_inverse=True)[1]
    wrong, total = np.bincount(unit, errors), np.bincount(unit, words)
    weights, value = draw((len(total),), seed), float(1 - wrong.sum() / total.sum())
    resamples = 1 - weights @ wrong / np.maximum(weights @ total, 1)
    return share(max(value, 0.0), resamples, len(total), int(total.sum()))._replace(value=value)
