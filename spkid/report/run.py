"""A run's tables and facts, and the files that store them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from spkid.report.columns import COUNTS, TEXT, tables_of
from spkid.report.parts import Row

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_FORMULA = re.compile(r"[\s=+\-@']")  # the apostrophe too, so that adding one can be undone
_SEPARATOR = re.compile(r'[",;\t\r\n]')


@dataclass(frozen=True)
class Run:
    """All that a report is made from."""

    rows: dict[str, list[Row]]  #: by table, with "" for missing text and None for missing numbers
    facts: dict[str, Any]
    study: str  #: as TOML

    @classmethod
    def from_rows(
        cls, rows: Mapping[str, Iterable[Mapping[Any, Any]]], facts: dict[str, Any], study: str
    ) -> Self:
        """Every table gets all its columns and no others, with rows or without."""
        complete = {
            name: [{key: _plain(key, row.get(key)) for key in keys} for row in rows.get(name, ())]
            for name, keys in tables_of(facts["task"]).items()
        }
        return cls(complete, facts, study)

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The rows as data frames, whose columns have the same types whatever they hold."""
        import pandas as pd  # slow to import, and no page or summary needs it

        def column(key: str, rows: list[Row]) -> pd.Series:
            if key in TEXT:
                text = pd.StringDtype("python", na_value=float("nan"))
                return pd.Series([row[key] or None for row in rows], dtype=text)
            return pd.Series([row[key] for row in rows], dtype="Int64" if key in COUNTS else float)

        return {
            name: pd.DataFrame({key: column(key, self.rows[name]) for key in keys})
            for name, keys in tables_of(self.facts["task"]).items()
        }

    def files(self) -> dict[str, str]:
        """The text of each CSV file, of `run.json`, and of `study.toml` if there is a study."""
        counts = {name: len(rows) for name, rows in self.rows.items()}
        facts = {"format": FORMAT} | self.facts | {"rows": counts}
        columns = tables_of(self.facts["task"])
        files = {f"{name}.csv": _csv(columns[name], rows) for name, rows in self.rows.items()}
        files["run.json"] = json.dumps(facts, indent=2, ensure_ascii=False) + "\n"
        return files | ({"study.toml": self.study} if self.study else {})


def _plain(key: str, value: Any) -> str | float | None:
    if value is None or value != value:
        return "" if key in TEXT else None
    return str(value) if key in TEXT else int(value) if key in COUNTS else float(value)


def _csv(keys: Sequence[str], rows: Sequence[Row]) -> str:
    columns = []
    for key in keys:
        fields = {value: _field(value) for value in {row[key] for row in rows}}
        columns.append([fields[row[key]] for row in rows])
    return "".join(",".join(row) + "\n" for row in [keys, *zip(*columns, strict=True)])


def _field(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else str(value).removesuffix(".0")
    text = "'" + value if _FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if _SEPARATOR.search(text) else text


def unguarded(field: str) -> str:
    """The text that `_field` was given."""
    return field[1:] if field.startswith("'") and _FORMULA.match(field, 1) else field
