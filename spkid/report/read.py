"""Read a run back from its folder."""

import csv
import io
import json
import math
import re
import tomllib
from pathlib import Path
from typing import Any, Literal

import pydantic

from spkid.errors import SpkidError, first_few
from spkid.report.columns import COUNTS, RATES, TEXT, WORDS, tables_of
from spkid.report.parts import Row
from spkid.report.run import FORMAT, Run, unguarded
from spkid.text import counted

_REMEDY = "restore the file, or run the study again"
_SWAP = str.maketrans(",.", ".,")
_FILLED = {"system", "status", "run", "seconds", "rank", "low", "high", "share", "p_fa", "p_miss"}
_FILLED |= {"far", "dir", "error_rate", "within", "truth", "other", "only_system", "only_other"}


class _Facts(pydantic.BaseModel, strict=True):
    """What a report needs of `run.json`."""

    task: Literal["identification", "verification", "scores", "phones", "digits"]
    corpus: str
    synthetic: bool
    description: str
    warnings: list[str]
    metric: Literal["accuracy", "eer", "min_dcf10", "word_accuracy"]
    resamples: int
    machine: str
    versions: dict[str, str]
    rows: dict[str, int]
    speakers: int | None = None
    min_dcf: dict[str, dict[str, float | None]] = {}


def read_run(folder: str | Path) -> Run:
    """The run in a folder, with every name as it was written.

    A table that has gained or lost rows since the run adds a warning to the facts.
    """
    folder = Path(folder)
    if not (folder / "run.json").exists():
        raise SpkidError(f"{folder} holds no run.json; give the folder that a run wrote")
    facts = _facts(folder / "run.json")
    written, tables = facts.pop("rows"), {}
    for name, columns in tables_of(facts["task"]).items():
        path = folder / f"{name}.csv"
        wanted = name == "results" or (name in written and path.exists())
        tables[name] = _table(path, columns) if wanted else []
        if (found := len(tables[name])) != written.get(name, 0):
            state = f"has {counted(found, 'row')}" if wanted else "is missing"
            facts["warnings"].append(
                f"{path.name} {state}, but the run wrote {written.get(name, 0):,}."
            )
        named, known = ({row.get("system") for row in tables[own]} for own in (name, "results"))
        if strays := sorted(map(str, named - known - {None})):
            facts["warnings"].append(
                f"{path.name} names systems that results.csv lacks: {first_few(strays)}."
            )
    study = "" if facts["task"] == "scores" else _study(folder / "study.toml")
    return Run.from_rows(tables, facts, study)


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


def _rows(path: Path, wanted: list[str]) -> dict[int, Row]:
    """The wanted fields by line. A spreadsheet may have changed the delimiter, or added a title."""
    lines = io.StringIO(_text(path), newline="").readlines()
    candidates = [
        (number, mark, [title.strip(' "\r\n').lower() for title in line.split(mark)])
        for number, line in enumerate(lines[:20] or [""], 1)
        for mark in ",;\t|"
    ]
    first, mark, header = max(candidates, key=lambda found: len({*found[2]} & {*wanted}))
    if unclear := [name for name in wanted if header.count(name) != 1]:
        raise SpkidError(f"{path}: the header lacks or repeats {first_few(unclear)}; {_REMEDY}")
    reader, rows = csv.reader(lines[first:], delimiter=mark, skipinitialspace=True, strict=True), {}
    places = {name: header.index(name) for name in wanted}
    try:
        for row in reader:
            if not "".join(row).strip():
                continue
            if len(row) <= max(places.values()) or "".join(row[len(header) :]).strip():
                raise csv.Error(f"{counted(len(row), 'field')} under {len(header)} columns")
            rows[first + reader.line_num] = {name: row[place] for name, place in places.items()}
    except csv.Error as error:
        raise SpkidError(f"{path}, line {first + reader.line_num}: {error}; {_REMEDY}") from error
    return rows


def _table(path: Path, wanted: list[str]) -> list[Row]:
    rows = _rows(path, wanted)
    numbers = (row[name] for row in rows.values() for name in wanted if name not in TEXT)
    point = "," if any(number.lstrip(" -").startswith("0,") for number in numbers) else "."
    for line, row in rows.items():
        for name, text in row.items():
            field = text if name in TEXT and name != "status" else text.strip()
            try:
                if not field and name in _FILLED and path.stem != "reducers":
                    raise ValueError("a name" if name in TEXT else "a number")
                value = _word(name, field) if name in TEXT else _number(name, field, point)
            except ValueError as error:
                raise SpkidError(
                    f"{path}, line {line}: {name} is {field!r}, not {error}; {_REMEDY}"
                ) from error
            row[name] = value
    return list(rows.values())


def _word(column: str, field: str) -> str:
    """This and `_number` raise ValueError with what the field should have been."""
    if column in WORDS and (field := " ".join(field.lower().split())) not in WORDS[column]:
        raise ValueError(f"one of {', '.join(filter(None, WORDS[column]))}")
    return unguarded(field)


def _number(column: str, field: str, point: str) -> float | None:
    if not field:
        return None
    digits = field.removesuffix("%").replace("−", "-")
    if point == ",":
        digits = digits.translate(_SWAP)
    if re.fullmatch(r"-?[1-9]\d{0,2}([,\s]\d{3})+(\.\d*)?", digits):
        digits = re.sub(r"[,\s]", "", digits)
    if column in COUNTS and not re.fullmatch(r"\d{1,15}(\.00?)?", digits):  # 1.000 may be 1000
        raise ValueError("a whole number")
    try:
        number = float(digits) / (100 if field.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise ValueError(f"a number such as 1234{point}5")
    if column in RATES and not -1e-6 <= number <= 1 + 1e-6:
        raise ValueError("a fraction from 0 to 1")
    return number
