"""NIST SRE10's lists: the trial key, the index (.ndx), the models (.trn) and the model key."""

import io
import re
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

import numpy as np

from spkid.corpus import sheets
from spkid.corpus.trials.columns import Columns, is_sre10_key, merge
from spkid.corpus.trials.layouts import trials_of, used
from spkid.corpus.trials.model import Model, Trials
from spkid.errors import SpkidError, first_few
from spkid.text import counted, read_lines, read_text

_SEGMENT = re.compile(r"(?i)(?:.*[/\\])?([^/\\]+?)\.sph(?::([ab]))?")
_FOLDERS = ("train", "keys", "trials")


def read_list(columns: Columns) -> Trials | None:
    """A trial key's or an index's scored trials, or None for a file that is neither."""
    first = [columns.sample(column)[0] for column in range(columns.width)]
    if is_sre10_key(first):
        trials = _read_key(columns)
    elif len(first) == 3 and first[1].lower() in ("m", "f") and _SEGMENT.fullmatch(first[2]):
        trials = _read_index(columns)
    else:
        return None
    known = _read_models(columns.path, trials.models)
    return replace(trials, form="SRE10", definitions=trials.definitions | known)


def task(path: Path) -> tuple[str, str]:
    """The kinds of training and test speech, from a name such as core-10sec.ndx."""
    train, _, test = path.name.split(".")[0].partition("-")
    return train, test


def _beside(path: Path, pattern: str) -> list[Path]:
    """Matching files in this file's folder or, as NIST lays them out, in the folders next to it."""
    parent = path.absolute().parent
    folders = [parent, *(root / name for root in (parent, parent.parent) for name in _FOLDERS)]
    found = (file for folder in dict.fromkeys(folders) for file in sorted(folder.glob(pattern)))
    return [file for file in found if not file.name.startswith(".")]


def _companion(path: Path, ending: str) -> Path | None:
    """The file for this kind of training speech. A renamed list takes the only one there is."""
    found = _beside(path, f"*{ending}")
    named = [file for file in found if file.name == task(path)[0] + ending]
    is_renamed = len(found) == 1 and not task(path)[1]
    return next(iter(found if is_renamed else named), None)


def _read_models(path: Path, listed: list[str]) -> dict[str, Model]:
    """What the .trn and the model key beside a list say. Either may be absent."""
    models: dict[str, Model] = {}
    if file := _companion(path, ".trn"):
        for number, line in read_lines(file):
            if fields := line.replace(",", " ").split():
                if len(fields) < 3:
                    raise SpkidError(f"{file}, line {number}: expected 'model sex path.sph:A'")
                names = (segment_name(text, f"{file}, line {number}") for text in fields[2:])
                earlier = models.get(fields[0], Model()).utterances
                utterances = tuple(dict.fromkeys((*earlier, *names)))
                models[fields[0]] = Model(utterances, sex=fields[1].lower())
        _require(listed, models, file, path)
    if file := _companion(path, ".modelkey.csv"):
        lines = io.StringIO(read_text(file)).readlines()
        delimiter = max(sheets.DELIMITERS, key="".join(lines).count)
        speakers = {
            row[0]: row[1] for _, row in sheets.rows(file, lines, 0, delimiter, []) if row[1:]
        }
        _require(listed, speakers, file, path)
        for model, speaker in speakers.items():
            if speaker != "NOT_SCORED":
                models[model] = models.get(model, Model())._replace(speaker=speaker)
    return models


def _require(listed: list[str], known: Container[str], file: Path, path: Path) -> None:
    if lacking := [model for model in listed if model not in known]:
        raise SpkidError(
            f"{file}: no line starts with these models of {path.name}: {first_few(lacking)}"
        )


def segment_name(text: str, where: object) -> str:
    """`folder/abcde.sph:B` is `abcde_B`. Summed speech has one channel, A."""
    if not (match := _SEGMENT.fullmatch(text)):
        raise SpkidError(f"{where}: expected a segment such as 'path.sph:A', found '{text[:80]}'")
    return f"{match[1]}_{(match[2] or 'A').upper()}"


def _read_key(columns: Columns) -> Trials:
    sides, side = columns.texts(2)
    for odd in (name for name in sides if name.lower() not in ("a", "b")):
        where = columns.where(int(np.argmax(side == sides.index(odd))))
        raise SpkidError(f"{where}: the channel '{odd}' is neither a nor b")
    trials = trials_of(columns, {"model": 0, "test": 1, "channel": 2, "label": 3})
    is_scored = columns.labels(4)
    if not is_scored.any():
        raise SpkidError(f"{columns.path}: marks every trial as not scored")
    assert trials.is_target is not None
    models, model = used(trials.models, trials.model[is_scored])
    tests, test = used(trials.tests, trials.test[is_scored])
    flags = range(5, min(columns.width, 14))
    conditions = {f"c{column - 4}": columns.labels(column)[is_scored] for column in flags}
    unscored = len(trials) - len(model)
    warning = f"{counted(unscored, 'trial is', 'trials are')} marked as not scored, and left out."
    return Trials(
        *(columns.path, "SRE10", models, tests, model, test, trials.is_target[is_scored]),
        conditions=conditions,
        warnings=[warning] if unscored else [],
        unscored=unscored,
    )


def _read_index(columns: Columns) -> Trials:
    (models, model), (sexes, sex), (paths, path) = map(columns.names, range(3))
    tests, test = merge([segment_name(text, columns.path) for text in paths], path)
    sex_of = np.zeros(len(models), int)
    sex_of[model] = sex
    known = {name: Model(sex=sexes[one].lower()) for name, one in zip(models, sex_of, strict=True)}
    return Trials(columns.path, "SRE10", models, tests, model, test, None, definitions=known)
