"""Which column of a list is which, and the trials that they then hold."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias, TypeVar

import numpy as np

from spkid.compute import Array, parallel_map
from spkid.corpus.trials.columns import Columns, merge
from spkid.corpus.trials.matching import first_rows
from spkid.corpus.trials.model import Trials
from spkid.corpus.trials.words import LABELS, NUMBER, is_verdict, role
from spkid.errors import SpkidError, first_few

Layout: TypeAlias = dict[str, int]  #: each role's column
Reading = TypeVar("Reading")
CONDITIONS = 100


def layouts(columns: Columns, forms: Sequence[str]) -> list[Layout]:
    """The header's layout, or those of `forms` that suit a sample of the rows best."""
    if columns.header:
        roles = [role(name) for name in columns.header]
        for column in range(columns.width):  # a key is never passed over for its column's name
            if "label" not in roles and all(map(is_verdict, columns.sample(column))):
                roles[column] = "label"
        for twice in {one for one in roles if one and roles.count(one) > 1}:
            names = [name for name, one in zip(columns.header, roles, strict=True) if one == twice]
            raise SpkidError(
                f"{columns.path}: the columns {first_few(names)} could each be the {twice}; "
                "rename all but one"
            )
        return [{one: column for column, one in enumerate(roles) if one}]
    found = [
        {one: column for column, one in enumerate(form.split()) if one != "-"}
        for form in forms
        if len(form.split()) == columns.width
    ]
    if not found:
        raise SpkidError(
            f"{columns.where(0)}: expected a line such as '{_spelt(forms[0])}' or "
            f"'{_spelt(forms[1])}', or a header, but found {columns.width} value(s)"
        )
    sample = cache(columns.sample)
    misfits = [
        sum(not _suits(one, text) for one, column in layout.items() for text in sample(column))
        for layout in found
    ]
    return [layout for layout, count in zip(found, misfits, strict=True) if count == min(misfits)]


def _suits(role: str, text: str) -> bool:
    if role == "label":
        return text.lower() in LABELS
    if role == "score":
        return bool(NUMBER.fullmatch(text))
    return not (is_verdict(text) or (NUMBER.fullmatch(text) and re.search("[-.,]", text)))


def _spelt(form: str) -> str:
    return form.replace("model", "enrol")


def only_reading(
    columns: Columns, candidates: list[Layout], read: Callable[[Layout], Reading]
) -> Reading:
    """Read the one layout that can be read. Numbers as names can leave several, or none."""
    readings, errors = {}, []
    for layout in candidates:
        try:
            readings[_spelt(" ".join(layout))] = read(layout)
        except SpkidError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    if len(readings) > 1:
        forms = " or ".join(f"'{form}'" for form in readings)
        raise SpkidError(
            f"{columns.path}: its columns could be {forms}; put the right one on top as a header"
        )
    return readings.popitem()[1]


def trials_of(columns: Columns, layout: Layout) -> Trials:
    """Every row's trial. A test with a channel is named as Kaldi's recipes name it: `segment_A`."""
    parallel_map(columns.texts, [column for one, column in layout.items() if one != "score"])
    is_target = columns.labels(layout["label"]) if "label" in layout else None
    if layout.keys() >= {"model", "test"}:
        models, model = columns.names(layout["model"])
        tests, test = columns.names(layout["test"])
    else:
        models, model = tests, test = [""], np.zeros(len(columns), np.int32)
    if "channel" in layout:
        sides, side = columns.texts(layout["channel"])
        if {name.upper() for name in sides} <= {"A", "B"}:
            pairs = [f"{name}_{one.upper()}" for name in tests for one in sides]
            tests, test = used(*merge(pairs, test * len(sides) + side))
    if columns.delimiter not in " \t" or columns.header:
        form = "CSV"
    else:
        form = (
            "Kaldi" if layout.get("model") == 0 and not _are_paths(layout, models) else "VoxCeleb"
        )
    conditions = _conditions(columns, layout["condition"]) if "condition" in layout else {}
    return Trials(columns.path, form, models, tests, model, test, is_target, conditions)


def _are_paths(layout: Layout, names: list[str]) -> bool:
    """VoxSRC's test lists are bare pairs of file names."""
    return len(layout) == 2 and all(name.lower().endswith(".wav") for name in names)


def used(names: list[str], index: Array) -> tuple[list[str], Array]:
    """Without the names that `index` never points to."""
    is_used = np.bincount(index, minlength=len(names)) > 0
    renumbered = np.cumsum(is_used, dtype=np.int32) - 1
    return [names[number] for number in np.flatnonzero(is_used)], renumbered[index]


def _conditions(columns: Columns, column: int) -> dict[str, Array]:
    names, index = columns.texts(column)
    if len(names) > CONDITIONS:
        raise SpkidError(
            f"{columns.path}: names {len(names):,} conditions, and the limit is {CONDITIONS}; "
            "group them, or rename the column"
        )
    return {name: index == names.index(name) for name in sorted(filter(None, names))}


def refuse_repeats(trials: Trials) -> None:
    pairs = trials.model, trials.test
    first = first_rows(pairs, pairs)
    again = np.flatnonzero(first != np.arange(len(trials), dtype=np.int32))
    if not (trials.is_named and len(again)):
        return
    if trials.is_target is not None:
        differing = again[trials.is_target[again] != trials.is_target[first[again]]]
        if len(differing):
            raise SpkidError(
                f"{trials.path}: these trials are both target and non-target: "
                f"{trials.name(np.unique(first[differing]))}; keep the right line of each"
            )
    raise SpkidError(
        f"{trials.path}: these trials are listed more than once: "
        f"{trials.name(np.unique(first[again]))}; keep one line of each"
    )
