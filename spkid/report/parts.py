"""The parts of a report, which the page, the exports and the terminal all draw on."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

Row = dict[Any, Any]
Key = TypeVar("Key", bound=Hashable)


def printable(text: str) -> str:
    """Line breaks and control characters as escapes, where a name must stay on one line."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """The rows of each key, in order of first appearance."""
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


class Cell(NamedTuple):
    value: Any
    text: str
    interval: str = ""
    system: str | None = None
    padding: str = ""


class Column(NamedTuple):
    """`style` is a format such as ".1%" for numbers, and None for text.

    With a `source`, the cell comes from the record `row[source]`, and belongs to its system.
    """

    key: str
    title: str
    style: str | None = None
    group: str = ""
    note: str = ""  #: small print under the title
    interval: bool = False  #: whether to print `<key>_low` and `<key>_high` too
    source: Any = None

    def text(self, value: Any) -> str:
        if value is None or self.style is None:
            return "–" if self.style else value or ""
        if self.style == "seconds":  # three digits, and no exponent
            return f"{value:.{2 - math.floor(math.log10(min(max(value, 1e-3), 100)))}f}"
        if self.style == "p":
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        return re.sub(
            "^-", "−", format(value, "z" * (self.style[-1] in "%f") + self.style).rstrip("%")
        )

    def cell(self, row: Row) -> Cell:
        record = row if self.source is None else row.get(self.source, {})
        value, interval = record.get(self.key), ""
        if self.interval and (low := record.get(f"{self.key}_low")) is not None:
            interval = f"[{self.text(low)}, {self.text(record[f'{self.key}_high'])}]"
        return Cell(
            value, self.text(value), interval, None if record is row else record.get("system")
        )


class Ruler(NamedTuple):
    """A scale beside the column `key`, on which the page draws each row's value and interval."""

    key: str
    ticks: dict[float, str]

    def place(self, value: float) -> float:
        """In per cent of the scale's length."""
        low, high = min(self.ticks), max(self.ticks)
        return round(100 * (value - low) / (high - low), 1)


@dataclass(eq=False)
class Table:
    """A row with a "system" obeys the page's filter. Columns with no values are dropped."""

    name: str  #: for its file
    caption: str
    columns: list[Column]
    rows: list[Row]
    number: str = ""  #: in the paper
    ruler: Ruler | None = None
    measured: bool = True  #: false for figures that this run did not produce
    short: bool = False  #: whether to scroll within the height of the figure beside it

    def __post_init__(self) -> None:
        self.columns = [
            column
            for column in self.columns
            if any(column.cell(row).value not in (None, "") for row in self.rows)
        ]

    @cached_property
    def cells(self) -> list[list[Cell]]:
        """By row. Figure spaces make a column's intervals equally long, so that values line up."""
        columns = []
        for column in self.columns:
            cells = [column.cell(row) for row in self.rows]
            width = max(len(cell.interval) for cell in cells)
            columns.append(
                [c._replace(padding="\u2007" * (width - len(c.interval))) for c in cells]
            )
        return list(map(list, zip(*columns, strict=True)))

    def groups(self) -> list[tuple[str, int]]:
        """Each run of columns in one group, and its length; nothing if no column has a group."""
        runs: list[tuple[str, int]] = []
        for column in self.columns:
            length = runs.pop()[1] if runs and runs[-1][0] == column.group else 0
            runs.append((column.group, length + 1))
        return runs if any(group for group, _ in runs) else []


def pivot(
    records: Sequence[Row], down: list[Column], across: Callable[[Row], Column]
) -> tuple[list[Column], list[Row]]:
    """A row for each value of `down`, and for each record a column, in order of `source`."""
    columns, rows = {}, []
    for part in grouped(records, lambda record: tuple(record[c.key] for c in down)).values():
        row = {column.key: part[0][column.key] for column in down}
        for record in part:
            column = across(record)
            columns[column.source], row[column.source] = column, record
        rows.append(row)
    return [*down, *(columns[source] for source in sorted(columns))], rows


@dataclass(eq=False)
class Figure:
    """A Vega-Lite specification and its data: `lines`, each of one "system" and one "series".

    The first `most` series are lit: drawn in colour, and named. The page's filter and highlights
    choose others, by the same rule as `complete`.
    """

    name: str
    caption: str
    spec: dict[str, Any]
    lines: list[Row]
    most: int

    def complete(self) -> dict[str, Any]:
        """The specification with its data, as the page first draws it."""
        named = list(dict.fromkeys(line["series"] for line in self.lines))[: self.most]
        lines = [line | {"lit": line["series"] in named} for line in self.lines]
        some_grey = not all(line["lit"] for line in lines)
        params = [{"name": "named", "value": named}, {"name": "grey", "value": some_grey}]
        spec: dict[str, Any] = self.spec | {"datasets": {"lines": lines}, "params": params}
        if "concat" in spec:
            used = {line["panel"] for line in lines}
            spec["concat"] = [panel for panel in spec["concat"] if panel["description"] in used]
        return spec


@dataclass
class Menu:
    """Figures and tables, of which the page shows one option's at a time. The empty are dropped."""

    label: str
    options: Mapping[str, Sequence[Figure | Table]]
    chosen: str = ""  #: the first, if it is not an option
    beside: Sequence[Table] = ()  #: shown with every option

    def __post_init__(self) -> None:
        self.options = {
            option: kept
            for option, items in self.options.items()
            if (kept := [i for i in items if (i.lines if isinstance(i, Figure) else i.columns)])
        }

    def items(self) -> list[Figure | Table]:
        return [item for items in (*self.options.values(), self.beside) for item in items]


def plain(*items: Figure | Table) -> Menu:
    return Menu("", {"": items})


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    text: str
    menus: list[Menu] = field(default_factory=list)
    code: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    description: str
    findings: list[str]
    warnings: list[str]
    sections: list[Section]
    systems: list[str]
    stamp: str = ""  #: what every figure and table must say, even when it is taken off the page

    def named(self) -> dict[Figure | Table, str]:
        """Every figure and table, with a file name of its own."""
        names: dict[tuple[type, str], Figure | Table] = {}
        menus = (menu for section in self.sections for menu in section.menus)
        for item in (item for menu in menus for item in menu.items()):
            name = stem = re.sub(r"[^a-z0-9]+", "-", item.name.lower())[:100].strip("-")
            copy = 1
            while (type(item), name) in names:
                name = f"{stem}-{(copy := copy + 1)}"
            names[type(item), name] = item
        return {item: name for (_, name), item in names.items()}
