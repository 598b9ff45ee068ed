"""One system's rows of results for a keyed trial list, whoever made its scores."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.harness.output import details
from spkid.harness.running.rows import Tables
from spkid.metrics import Evaluation, evaluate_verification


class Key(NamedTuple):
    """By trial, but for `speakers`."""

    is_target: Array
    enrolled: Array  #: the model's speaker, as an index in `speakers`
    tested: Array
    speakers: Sequence[str]
    conditions: Mapping[str, Array]  #: whether a trial is in each

    def measure(
        self, scores: Array, ratios: bool, seed: int, some: Array | slice = slice(None)
    ) -> Evaluation:
        sides = self.is_target[some], self.enrolled[some], self.tested[some]
        return evaluate_verification(scores[some], *sides, ratios=ratios, seed=seed)


def trial_tables(key: Key, scores: Array, *, ratios: bool, seed: int) -> Tables:
    """The results for all trials and then for each condition, and the tables behind the charts.

    A condition that lacks one kind of trial has its counts and no figures.
    """
    main = key.measure(scores, ratios, seed)
    tables = details.of_verification(main, scores, *key[:4])
    tables["results"] = [{"experiment": "main", **main.figures}]
    for name, is_in in key.conditions.items():
        targets = int(np.count_nonzero(key.is_target & is_in))
        counts = {"targets": targets, "nontargets": int(np.count_nonzero(is_in)) - targets}
        row = {"experiment": "condition", "condition": name, **counts}
        if all(counts.values()):
            measured = key.measure(scores, ratios, seed, is_in)
            row |= measured.figures
            tables["det"] += [point | {"condition": name} for point in details.det(measured)]
        tables["results"].append(row)
    return tables
