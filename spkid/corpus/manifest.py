"""CSV manifests, as people and spreadsheets write them."""

import io
import os
import re
from pathlib import Path

from spkid.corpus import sheets
from spkid.corpus.audio import Clip
from spkid.corpus.fields import locate, parse_span, parse_split
from spkid.corpus.model import Corpus, Utterance
from spkid.errors import SpkidError
from spkid.text import read_text

_MEANINGFUL = ("path", "speaker", "session", "split", "channel", "start", "end")
COLUMNS = (*_MEANINGFUL, "id", "utterance", "text")


def read_manifest(path: Path, labelled: bool) -> Corpus:
    """Read a table with the columns `path` and `speaker`, and any of the other `COLUMNS`."""
    required = ("path", "speaker") if labelled else ("path",)
    rows = _read_table(path, required)
    _settle_decimal_commas(rows)
    numbered = {row["channel"] for row in rows.values() if row["channel"].isdigit()}
    has_split = any(row["split"] for row in rows.values())
    has_text = any(row["text"] for row in rows.values())
    utterances = []
    for where, row in rows.items():
        for column in required:
            if not row[column]:
                raise SpkidError(f"{where}: the {column} is empty")
        start, end = parse_span(row["start"], row["end"], where)
        channel = _parse_channel(row["channel"], numbered, where)
        file = locate(row["path"], path.parent)
        is_segment = bool(row["start"] or row["end"])
        utterances.append(
            Utterance(
                id=where,
                speaker=" ".join(row["speaker"].split()),
                session=" ".join(row["session"].split())
                or (os.path.realpath(file) if is_segment else None),
                split=parse_split(row["split"], where, labelled) if has_split else None,
                sound=Clip(file, start, end, channel),
                name=row["id"] or row["utterance"] or None,
                text=row["text"] if has_text else None,
            )
        )
    name = path.absolute().parent.name if path.stem.lower() == "manifest" else path.stem
    return Corpus(name, "CSV manifest", utterances)


def _read_table(path: Path, required: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """The rows under the header, keyed by their file and line."""
    lines = io.StringIO(read_text(path)).readlines()
    skipped, delimiter, header = _find_header(path, lines, required)
    rows = {}
    for number, cells in sheets.rows(path, lines[skipped:], skipped, delimiter, header):
        where = f"{path}, line {number}"
        sheets.refuse_overflow(cells, len(header), delimiter, where)
        rows[where] = dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False))
    return rows


def _find_header(
    path: Path, lines: list[str], required: tuple[str, ...]
) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its names. A title may stand above it."""
    for number, line in enumerate(lines[: sheets.TITLE_LINES], 1):
        for delimiter in sheets.DELIMITERS:
            names = [cell.lower() for cell in sheets.split_line(line, delimiter)]
            if set(required) <= set(names):
                for name in COLUMNS:
                    if names.count(name) > 1:
                        raise SpkidError(f"{path}, line {number}: two columns are named {name}")
                _refuse_misspelt(names, f"{path}, line {number}")
                return number, delimiter, names
    first = next((line.strip()[:80] for line in lines if line.strip()), "")
    wanted = "columns path and speaker" if "speaker" in required else "column path"
    raise SpkidError(f"{path}: no header names the {wanted}; it starts '{first}'")


def _refuse_misspelt(names: list[str], where: str) -> None:
    """Other columns are ignored, but ignoring `session_id` would change the protocol unnoticed."""
    for column in _MEANINGFUL:
        for name in names if column not in names else ():
            if re.fullmatch(rf"{column}(s|[ _-]?(id|name|time|s|sec|secs|seconds|\(s\)))", name):
                raise SpkidError(f"{where}: if the column '{name}' is the {column}, name it so")


def _settle_decimal_commas(rows: dict[str, dict[str, str]]) -> None:
    places = [(where, column) for where in rows for column in ("start", "end")]
    times = [rows[where][column] for where, column in places]
    times = sheets.with_points(times, lambda index: places[index][0])
    for (where, column), time in zip(places, times, strict=True):
        rows[where][column] = time


def _parse_channel(text: str, numbered: set[str], where: str) -> int | None:
    """Letters are certain. Numbers are only if the column shows where they start."""
    names = {"": None, "a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}
    if text.lower() in names:
        return names[text.lower()]
    if text in numbered and numbered != {"1"}:
        return int(text) - (0 if "0" in numbered else 1)
    raise SpkidError(f"{where}: the channel '{text}' is unclear; write A or B")
