"""Run a task's cells and gather their rows. The runner knows nothing of speakers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from rich.progress import Progress

from spkid.harness.worker import CallFailed, Worker

Row: TypeAlias = dict[str, Any]
Tables: TypeAlias = dict[str, list[Row]]


class Cell(Protocol):
    """One unit of work. It is pickled, so it names its inputs' files and does not hold them."""

    def describe(self) -> Row:
        """The columns that identify this cell in every table."""

    def evaluate(self) -> Tables:
        """Rows by table, with one in "results". A pure function of the cell, timings aside."""


def run_cells(
    cells: Sequence[Cell], worker: Worker, progress: Progress, shared: Mapping[str, Any]
) -> Tables:
    """Evaluate cells one at a time, so that their timings do not compete for the cores.

    A cell that fails gives one row of results with the reason. `shared` joins every such row.
    """
    tables: Tables = defaultdict(list)
    for cell in progress.track(cells, description="Training and scoring"):
        try:
            made = worker.call(cell.evaluate)
        except CallFailed as failure:
            made = {"results": [{"status": "failed", "note": str(failure)}]}
        made["results"] = [{**row, **shared} for row in made["results"]]
        for name, rows in made.items():
            tables[name] += [cell.describe() | row for row in rows]
    return tables
