"""A run's tables and facts, and the files that store them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

FORMAT = 1
_COUNTS = {"dimensions", "enrolled", "tests", "threads", "iterations", "heywood"}
_FORMULA = r"^(?=[=+\-@\t\r'])"  # the apostrophe too, so that adding one can be undone


@dataclass(frozen=True)
class Run:
    """All that a report is made from."""

    tables: dict[str, pd.DataFrame]
    facts: dict[str, Any]
    study: str  #: as TOML

    @classmethod
    def from_rows(
        cls,
        rows: Mapping[str, Sequence[Mapping[str, Any]]],
        columns: Mapping[str, Sequence[str]],
        facts: dict[str, Any],
        study: str,
    ) -> Self:
        """Every table gets all its columns, with rows or without. Repeated rows are dropped."""
        tables = {}
        for name, wanted in columns.items():
            filled = [{k: v for k, v in row.items() if v is not None} for row in rows.get(name, [])]
            table = pd.DataFrame(filled, columns=list(wanted)).drop_duplicates(ignore_index=True)
            tables[name] = table.astype(dict.fromkeys(_COUNTS.intersection(wanted), "Int64"))
        return cls(tables, facts, study)

    def files(self) -> dict[str, str]:
        """The text of each CSV file and of `run.json`."""
        facts = json.dumps({"format": FORMAT} | self.facts, indent=2, ensure_ascii=False)
        files = {f"{name}.csv": _csv(table) for name, table in self.tables.items()}
        return files | {"run.json": facts + "\n"}


def _csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.replace(_FORMULA, "'", regex=True)
    return str(safe.to_csv(index=False, float_format="%.8g", lineterminator="\n"))
