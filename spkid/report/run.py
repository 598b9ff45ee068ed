"""A run's tables and facts, and the files that store them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from spkid.report.columns import COUNTS, TEXT, tables_of

FORMAT = 1
_FORMULA = re.compile(r"[\s=+\-@']")  # the apostrophe too, so that adding one can be undone
_SEPARATOR = re.compile(r'[",;\t\r\n]')


@dataclass(frozen=True)
class Run:
    """All that a report is made from."""

    tables: dict[str, pd.DataFrame]
    facts: dict[str, Any]
    study: str  #: as TOML

    @classmethod
    def from_rows(
        cls, rows: Mapping[str, Sequence[Mapping[str, Any]]], facts: dict[str, Any], study: str
    ) -> Self:
        """Every table gets all its columns and no others, with rows or without."""
        tables = {
            name: frame({key: [row.get(key) for row in rows.get(name, ())] for key in columns})
            for name, columns in tables_of(facts["task"]).items()
        }
        return cls(tables, facts, study)

    def files(self) -> dict[str, str]:
        """The text of each CSV file, of `run.json`, and of `study.toml` if there is a study."""
        rows = {name: len(table) for name, table in self.tables.items()}
        facts = {"format": FORMAT} | self.facts | {"rows": rows}
        files = {f"{name}.csv": _csv(table) for name, table in self.tables.items()}
        files["run.json"] = json.dumps(facts, indent=2, ensure_ascii=False) + "\n"
        return files | ({"study.toml": self.study} if self.study else {})


def frame(columns: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """A table whose columns have the same types whatever they hold. None is a missing value."""

    def typed(name: str, values: Sequence[Any]) -> pd.Series:
        if name in TEXT:
            return pd.Series(values, dtype=pd.StringDtype("python", na_value=float("nan")))
        numbers = pd.Series(values, dtype=float)
        return numbers.astype("Int64") if name in COUNTS else numbers

    return pd.DataFrame({name: typed(name, values) for name, values in columns.items()})


def values(column: pd.Series) -> list[Any]:
    """Plain Python values, with None for the missing."""
    return list(column.to_numpy(object, na_value=None))


def _csv(table: pd.DataFrame) -> str:
    columns = []
    for _, column in table.items():
        cells = values(column)
        fields = {value: _field(value) for value in set(cells)}
        columns.append([fields[value] for value in cells])
    return "".join(",".join(row) + "\n" for row in [table.columns, *zip(*columns, strict=True)])


def _field(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else str(value).removesuffix(".0")
    text = "'" + value if _FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if _SEPARATOR.search(text) else text


def unguarded(field: str) -> str:
    """The text that `_field` was given."""
    return field[1:] if field.startswith("'") and _FORMULA.match(field, 1) else field
