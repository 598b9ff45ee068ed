"""Rows of delimited text, as people and spreadsheets write them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from spkid.errors import SpkidError

DELIMITERS = "\t;|,"
TITLE_LINES = 50  # that may stand above a header
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.\s'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")


def split_line(line: str, delimiter: str) -> list[str]:
    """One line's cells, without the empty ones at its end. " " is any run of white space."""
    line = " ".join(line[:8192].split()) if delimiter == " " else line[:8192]
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return _trimmed(cells)


def _trimmed(raw: list[str]) -> list[str]:
    cells = [cell.strip() for cell in raw]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def rows(
    path: Path, lines: Iterable[str], skipped: int, delimiter: str, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is neither empty nor the header again."""
    if delimiter == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    quotes = 0

    def counted() -> Iterator[str]:
        nonlocal quotes
        for line in lines:
            quotes += line.count('"')
            yield line

    reader = csv.reader(counted(), delimiter=delimiter, skipinitialspace=True)
    number, names = skipped + 1, [name.lower() for name in header]
    try:
        for raw in reader:
            if quotes % 2 and any("\n" in cell for cell in raw):
                raise SpkidError(f"{path}, line {number}: a quotation mark is never closed")
            cells = _trimmed(raw)
            if cells and not (names and [cell.lower() for cell in cells] == names):
                yield number, cells
            number, quotes = skipped + reader.line_num + 1, 0
    except csv.Error as error:
        raise SpkidError(f"{path}, line {number}: {error}") from error


def refuse_overflow(cells: list[str], width: int, delimiter: str, where: str) -> None:
    if len(cells) > width:
        raise SpkidError(
            f"{where}: {len(cells)} values under {width} columns; "
            f"put a value that holds '{delimiter}' in quotation marks"
        )


def with_points(numbers: list[str], where: Callable[[int], str]) -> list[str]:
    """Numbers as Python spells them. 1,250 and 1.250 follow the others' decimal mark."""
    short = [index for index, text in enumerate(numbers) if _THOUSANDS.fullmatch(text)]
    clear = (text for text in numbers if not _THOUSANDS.fullmatch(text))
    marks = {mark for text in clear for mark in re.findall("[.,]", text)[-1:]} or {"."}
    for index in (index for index in short if numbers[index][-4] not in marks):
        raise SpkidError(
            f"{where(index)}: in '{numbers[index]}', '{numbers[index][-4]}' could mark decimals or "
            "thousands; write decimals with a point, and no thousands marks"
        )
    return [_with_point(text.replace("−", "-")) for text in numbers]


def _with_point(text: str) -> str:
    grouped = _GROUPED.fullmatch(text)
    return (text.replace(grouped[1], "") if grouped else text).replace(",", ".")
