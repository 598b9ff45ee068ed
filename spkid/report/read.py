"""Read a run back from its folder."""

import csv
import io
import json
import math
import tomllib
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pydantic

from spkid.errors import SpkidError, first_few
from spkid.report.columns import COLUMNS, COUNTS, RATES, TEXT, WORDS
from spkid.report.run import FORMAT, Run, frame, unguarded

_REMEDY = "restore the file, or run the study again"
_FILLED = {"system", "status", "run", "seconds", "rank", "low", "high", "share", "p_fa", "p_miss"}
_FILLED |= {"far", "dir", "error_rate"}


class _Facts(pydantic.BaseModel, strict=True):
    """What a report needs of `run.json`."""

    task: Literal["identification", "verification", "scores"]
    corpus: str
    synthetic: bool
    description: str
    warnings: list[str]
    metric: Literal["accuracy", "eer", "min_dcf10"]
    resamples: int
    machine: str
    versions: dict[str, str]
    rows: dict[str, int]
    speakers: int | None = None


def read_run(folder: Path) -> Run:
    """The run in a folder, with every name as it was written.

    A table that has gained or lost rows since the run adds a warning to the facts.
    """
    if not (folder / "run.json").exists():
        raise SpkidError(f"{folder} holds no run.json; give the folder that a run wrote")
    facts = _facts(folder / "run.json")
    written, tables = facts.pop("rows"), {}
    for name, columns in COLUMNS.items():
        path = folder / f"{name}.csv"
        wanted = name == "results" or (name in written and path.exists())
        tables[name] = _table(path, columns) if wanted else frame(dict.fromkeys(columns, ()))
        if (found := len(tables[name])) != written.get(name, 0):
            state = f"has {found:,} rows" if wanted else "is missing"
            facts["warnings"].append(
                f"{path.name} {state}, but the run wrote {written.get(name, 0):,} rows to it."
            )
    return Run(tables, facts, "" if facts["task"] == "scores" else _study(folder / "study.toml"))


def _study(path: Path) -> str:
    text = _text(path) if path.exists() else ""
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SpkidError(f"{path}: {error}; {_REMEDY}") from error
    return text


def _text(path: Path) -> str:
    """Unlike `read_text`, this leaves accents and line ends alone: they may be part of a name."""
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SpkidError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise SpkidError(f"{path}: {error.strerror}") from error


def _facts(path: Path) -> dict[str, Any]:
    try:
        facts = json.loads(_text(path))
    except json.JSONDecodeError as error:
        raise SpkidError(f"{path}, line {error.lineno}: not valid JSON; {_REMEDY}") from error
    version = facts.pop("format", None) if isinstance(facts, dict) else None
    if not isinstance(version, int):
        raise SpkidError(f'{path} has no "format" number, so spkid did not write it')
    if version > FORMAT:
        raise SpkidError(f"{path} has format {version}, newer than {FORMAT}; upgrade spkid")
    try:
        _Facts.model_validate(facts)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise SpkidError(f'{path}: "{first["loc"][0]}": {first["msg"]}; {_REMEDY}') from error
    return dict(facts)


def _table(path: Path, wanted: list[str]) -> pd.DataFrame:
    reader = csv.reader(io.StringIO(_text(path), newline=""), strict=True)
    try:
        rows = {reader.line_num: row for row in reader if "".join(row).strip()}
    except csv.Error as error:
        raise SpkidError(f"{path}, line {reader.line_num}: {error}; {_REMEDY}") from error
    header = [title.strip().lower() for title in rows.pop(min(rows, default=0), [])]
    if unclear := [name for name in wanted if header.count(name) != 1]:
        raise SpkidError(
            f"{path}: the first line must name each column once, with commas between, but lacks "
            f"or repeats {first_few(unclear)}; {_REMEDY}"
        )
    columns: dict[str, list[Any]] = {name: [] for name in header if name in wanted}
    for line, row in rows.items():
        if len(row) != len(header):
            raise SpkidError(
                f"{path}, line {line}: {len(row)} fields under {len(header)} columns; {_REMEDY}"
            )
        for name, field in zip(header, row, strict=True):
            try:
                if name in columns:
                    columns[name].append(_value(name, field, path.stem))
            except ValueError as error:
                raise SpkidError(
                    f"{path}, line {line}: {name} is {field!r}, not {error}; {_REMEDY}"
                ) from error
    return frame(columns)


def _value(column: str, field: str, table: str) -> Any:
    """Raises ValueError with what the field should have been."""
    if column in WORDS and field not in WORDS[column]:
        raise ValueError(f"one of {', '.join(filter(None, WORDS[column]))}")
    if not field:
        if column in _FILLED and table != "reducers":
            raise ValueError("a name" if column in TEXT else "a number")
        return None
    if column in TEXT:
        return unguarded(field)
    try:
        number = float(field)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise ValueError("a number")
    if column in COUNTS and not (number.is_integer() and 0 <= number < 2**53):
        raise ValueError("a whole number")
    if column in RATES and not -1e-6 <= number <= 1 + 1e-6:
        raise ValueError("a fraction from 0 to 1")
    return number
