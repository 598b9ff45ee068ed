"""Read a score file, and join it to its key by trial."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from spkid.compute import Array, parallel_map
from spkid.corpus.names import Names
from spkid.corpus.trials.columns import Columns
from spkid.corpus.trials.layouts import Layout, layouts, only_reading, refuse_repeats, trials_of
from spkid.corpus.trials.lists import read_trials
from spkid.corpus.trials.matching import first_rows
from spkid.corpus.trials.model import Trials
from spkid.errors import SpkidError, first_few
from spkid.text import counted

_FORMS = (
    *("model test score", "score model test"),  # Kaldi, VoxSRC
    *("model test score label", "model test label score", "label model test score"),
    *("score model test label", "score label model test", "label score model test"),
    *("score label", "label score"),  # as Kaldi's compute-eer reads them
    "- - - model test channel - score",  # NIST SRE10
    "- - - - model test channel - score",  # NIST SRE08
)


def read_scores(path: str | Path, key: str | Path | Trials | None = None) -> tuple[Trials, Array]:
    """The key's trials, or with no key the file's own, and their scores in that order."""
    jobs: list[Callable[[], Any]] = [partial(_parse, Path(path))]
    jobs += [partial(read_trials, key)] if isinstance(key, str | Path) else []
    (columns, candidates), listed, *_ = *parallel_map(operator.call, jobs), key

    def read(layout: Layout) -> tuple[Trials, Array]:
        if "score" not in layout:
            raise SpkidError(
                f"{path}: no column is named score; it has {first_few(columns.header)}"
            )
        scores, trials = columns.numbers(layout["score"]), trials_of(columns, layout)
        if len(broken := np.flatnonzero(np.isnan(scores))):
            named = f" for {trials.name(broken)}" if trials.is_named else ""
            raise SpkidError(f"{columns.where(broken[0])}: the score is NaN{named}")
        if listed is None:
            refuse_repeats(trials)
            return trials, scores
        return _join(listed, trials, scores)

    return only_reading(columns, candidates, read)


def _parse(path: Path) -> tuple[Columns, list[Layout]]:
    """The slow part, which needs no key."""
    columns = Columns(path)
    candidates = layouts(columns, _FORMS)
    parallel_map(columns.texts, [at for role, at in candidates[0].items() if role != "score"])
    return columns, candidates


def _join(key: Trials, scored: Trials, scores: Array) -> tuple[Trials, Array]:
    for trials in (scored, key):
        if not trials.is_named:
            raise SpkidError(
                f"{trials.path}: names no trials, and scores are never joined by line; "
                "write 'enrol test score' on each line"
            )
    rows, warnings = _rows(key, scored), []
    if len(scored) != len(key) or (rows < 0).any():  # else each row is one trial of the key's
        refuse_repeats(scored)
    if (rows < 0).any():
        turned = replace(
            scored, models=scored.tests, tests=scored.models, model=scored.test, test=scored.model
        )
        others = _rows(key, turned)
        if (others < 0).any():
            raise _missing(key, scored, rows, others)
        rows = others
        warnings.append(f"{scored.path.name} names each trial's test first, and was read so.")
    if (extra := len(scored) - len(key)) not in (0, key.unscored):
        more = counted(extra, "more trial, which is", "more trials, which are")
        warnings.append(f"{scored.path.name} scores {more} left out.")
    if scored.is_target is not None:
        if key.is_target is None:
            key = replace(key, is_target=scored.is_target[rows])
        elif len(differing := np.flatnonzero(key.is_target != scored.is_target[rows])):
            raise SpkidError(
                f"{scored.path}: its labels contradict {key.path} for {key.name(differing)}"
            )
    conditions = key.conditions or {name: is_in[rows] for name, is_in in scored.conditions.items()}
    return replace(key, conditions=conditions, warnings=key.warnings + warnings), scores[rows]


def _numbers(names: list[str], wanted: list[str]) -> Array:
    """Each name's index in `wanted`, or −1. Paths may be spelt apart, if they pair one to one."""
    exact = {name: number for number, name in enumerate(wanted)}
    numbers = np.array([exact.get(name, -1) for name in names], np.int32)
    if lacking := np.flatnonzero(
        np.bincount(numbers + 1, minlength=len(wanted) + 1)[1:] == 0
    ).tolist():
        own, listed = Names(names), Names(wanted)
        pairs = {(row, number) for number in lacking for row in own.find(wanted[number])}
        spare = np.flatnonzero(numbers < 0).tolist()
        pairs |= {(row, number) for row in spare for number in listed.find(names[row])}
        row, number = np.array(sorted(pairs), int).reshape(-1, 2).T
        is_free = (numbers[row] < 0) & np.isin(number, lacking)
        row, number = row[is_free], number[is_free]
        is_alone = (np.bincount(row)[row] == 1) & (np.bincount(number)[number] == 1)
        numbers[row[is_alone]] = number[is_alone]
    return numbers


def _rows(key: Trials, scored: Trials) -> Array:
    """For each of the key's trials, its row among the scored ones, or −1."""
    model = _numbers(scored.models, key.models)[scored.model]
    test = _numbers(scored.tests, key.tests)[scored.test]
    if np.array_equal(model, key.model) and np.array_equal(test, key.test):
        return np.arange(len(key), dtype=np.int32)
    return first_rows((model, test), (key.model, key.test))


def _missing(key: Trials, scored: Trials, rows: Array, turned: Array) -> SpkidError:
    missing = np.flatnonzero(rows < 0)
    is_spare = np.ones(len(scored), bool)
    is_spare[rows[rows >= 0]] = False
    if (turned[missing] >= 0).all():
        hint = "; it scores them only with enrol and test swapped"
    elif is_spare.any():
        hint = f". Its trials that are not in the key: {scored.name(np.flatnonzero(is_spare))}"
    else:
        hint = ""
    return SpkidError(
        f"{scored.path}: has no score for {len(missing):,} of the {len(key):,} trials in "
        f"{key.path}: {key.name(missing)}{hint}"
    )
