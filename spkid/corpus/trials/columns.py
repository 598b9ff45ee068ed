"""A list's columns, however it was saved."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import SupportsInt

import numpy as np

from spkid.compute import Array
from spkid.corpus import sheets
from spkid.corpus.trials.cells import Cells
from spkid.corpus.trials.words import LABELS, NUMBER, is_verdict, role
from spkid.errors import SpkidError
from spkid.text import read_utf8

_APART = "\x1f"  # ASCII's unit separator, between the cells of a file that we have tidied
_BEFORE = "\v"  # white space, which keeps a first cell from looking empty or like a comment


class Columns:
    """A file's `header`, which may be empty, and its `width` columns."""

    def __init__(self, path: Path) -> None:
        self.path, self._data = path, read_utf8(path)
        head = list(islice(self._lines(), 4 * sheets.TITLE_LINES))
        self._skipped, self.delimiter, self.header = _find_header(head) or (0, _delimiter(head), [])
        widths = Counter(len(cells) for _, cells in islice(self._rows(), len(head)))
        if not widths:
            raise SpkidError(f"{path}: lists no trials")
        self.width = len(self.header) or widths.most_common(1)[0][0]
        self._cells = self._read_as_it_is() or self._read_tidied()
        self._texts: dict[int, tuple[list[str], Array]] = {}

    def __len__(self) -> int:
        return len(self._cells)

    def where(self, row: SupportsInt) -> str:
        return f"{self.path}, line {next(islice(self._rows(), int(row), None))[0]}"

    def sample(self, column: int) -> list[str]:
        """Some cells from all over a column."""
        return self._cells.texts(column, slice(None, None, 1 + len(self) // 100))

    def texts(self, column: int) -> tuple[list[str], Array]:
        """The column's distinct texts, and each row's index among them."""
        if column not in self._texts:
            self._texts[column] = merge(*self._cells.distinct(column))
        return self._texts[column]

    def names(self, column: int) -> tuple[list[str], Array]:
        texts, index = self.texts(column)
        if "" in texts:
            raise SpkidError(f"{self.where(np.argmax(index == texts.index('')))}: a name is empty")
        if self.header:  # the apostrophe that keeps a spreadsheet from running a name
            guards = tuple(f"'{sign}" for sign in "=+-@'")
            return merge([text[text.startswith(guards) :] for text in texts], index)
        return texts, index

    def labels(self, column: int) -> Array:
        texts, index = self.texts(column)
        for number, text in enumerate(texts):
            if text.lower() not in LABELS:
                raise self._misfit(column, number, "a label: target or nontarget, 1 or 0")
        if {"0", "-1"} <= set(texts):
            raise SpkidError(f"{self.path}: both 0 and -1 are labels; use one for non-targets")
        return np.asarray(np.array([LABELS[text.lower()] for text in texts])[index])

    def numbers(self, column: int) -> Array:
        if (values := self._cells.floats(column)) is not None:
            return values
        texts, index = self.texts(column)
        texts = sheets.with_points(texts, lambda number: self.where(np.argmax(index == number)))
        for number, text in enumerate(texts):
            if not NUMBER.fullmatch(text):
                raise self._misfit(column, number, "a score")
        return np.asarray(np.array([float(text) for text in texts])[index])

    def _misfit(self, column: int, number: int, wanted: str) -> SpkidError:
        texts, index = self.texts(column)
        row = int(np.argmax(index == number))
        hint = "" if row or self.header else "; a header's names are enrol, test, label and score"
        return SpkidError(f"{self.where(row)}: '{texts[number][:80]}' is not {wanted}{hint}")

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._data), "utf-8")

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        body = islice(self._lines(), self._skipped, None)
        lines = ("" if _is_comment(line) else line for line in body)
        return sheets.rows(self.path, lines, self._skipped, self.delimiter, self.header)

    def _read_as_it_is(self) -> Cells | None:
        """None unless every line is a plain row."""
        lines = list(islice(re.finditer(rb"([^\r\n]*)(?:\r\n?|\n)", self._data), self._skipped))
        start = lines[-1].end() if lines else 0
        if lines and self._data.find(lines[-1][1], start) >= 0:  # the header again
            return None
        others = b'"\t' if self.delimiter == " " else b'"'
        return Cells.cut(self._data, start, self.delimiter, self.width, others)

    def _read_tidied(self) -> Cells:
        tidy = io.StringIO()
        for number, cells in self._rows():
            if len(cells) != self.width:
                where = f"{self.path}, line {number}"
                if self.header:
                    sheets.refuse_overflow(cells, self.width, self.delimiter, where)
                if self.delimiter == " " or not self.header:
                    raise SpkidError(
                        f"{where}: other lines have {self.width} values, but this is "
                        f"'{self.delimiter.join(cells)[:200]}'"
                    )
                cells += [""] * (self.width - len(cells))
            tidy.write(_BEFORE + _APART.join(cells).replace("\n", " ") + "\n")
        tidied = Cells.cut(tidy.getvalue().encode(), 0, _APART, self.width, b"")
        if tidied is None:
            raise SpkidError(f"{self.path}: holds control characters, so it is no list of trials")
        return tidied


def merge(texts: list[str], index: Array) -> tuple[list[str], Array]:
    """The distinct texts in their order, and `index` renumbered to them."""
    if len(set(texts)) == len(texts):
        return texts, index
    numbers: dict[str, int] = {}
    new = [numbers.setdefault(text, len(numbers)) for text in texts]
    return list(numbers), np.array(new, np.int32)[index]


def _is_comment(line: str) -> bool:
    return line.startswith("# ")


def _find_header(head: list[str]) -> tuple[int, str, list[str]] | None:
    """The header's line number, its delimiter and its names. A title may stand above it."""
    for delimiter in sheets.DELIMITERS + " ":
        rows = [sheets.split_line(line.removeprefix("#"), delimiter) for line in head]
        for number, cells in enumerate(rows[: sheets.TITLE_LINES], 1):
            if is_sre10_key(cells):
                above = [n for n in range(number - 1) if len(rows[n]) >= len(cells)]
                if above and not is_verdict(rows[above[-1]][3]):
                    return above[-1] + 1, delimiter, rows[above[-1]]
                return None
            if _is_header(cells, rows[: number - 1], rows[number:], delimiter):
                return number, delimiter, cells
    return None


def _is_header(
    cells: list[str], above: list[list[str]], below: list[list[str]], delimiter: str
) -> bool:
    def is_trial(row: list[str]) -> bool:
        return len(row) == len(cells) and any(NUMBER.fullmatch(c) or is_verdict(c) for c in row)

    roles = {role(cell): cell for cell in cells if cells[1:]}
    if not (roles.keys() >= {"model", "test"} or roles.keys() >= {"score", "label"}):
        return False
    if any(map(NUMBER.fullmatch, cells)) or any(map(is_trial, above)):
        return False
    names = {roles.get("model"), roles.get("test")}
    if is_trial(cells) and any(row != cells and names.intersection(row) for row in below):
        return False
    if roles.get("model", "").lower().endswith(("1", "a")):  # "utt1 utt2 target" may be a trial
        if len(cells) == 2:
            return delimiter != " "
        return not (is_trial(cells) and (not below or any(is_verdict(c) for r in below for c in r)))
    return True


def is_sre10_key(cells: list[str]) -> bool:
    """Whether a row is `model,segment,channel,label,scored,…`."""
    flags = {cell.upper() for cell in cells[4:14]}
    is_trial = len(cells) > 4 and cells[2].lower() in ("a", "b") and is_verdict(cells[3])
    return is_trial and flags <= {"Y", "N"}


def _delimiter(head: list[str]) -> str:
    """The first that cuts most lines in three or more; else in two."""
    lines = [line for line in head if line.strip(sheets.DELIMITERS + " \n")]
    lines = [line for line in lines if not _is_comment(line)]
    for least in (3, 2):
        for delimiter in sheets.DELIMITERS + " ":
            rows = [sheets.split_line(line, delimiter) for line in lines]
            cut = sum(len(cells) >= least for cells in rows)
            if delimiter == "\t" and cut < len(rows):
                continue  # tabs on some lines and spaces on others
            is_decimal = (
                delimiter == ","
                and least == 2
                and all(
                    len(line.split()) == 2
                    and any(map(NUMBER.fullmatch, line.split()))
                    and not line.split()[0].endswith(",")
                    for line in lines
                )
            )
            if 2 * cut > len(rows) and not is_decimal:
                return delimiter
    return " "
