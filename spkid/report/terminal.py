"""The summary that ends a run."""

from typing import Any

import pandas as pd

from spkid.report.conditions import all_conditions
from spkid.report.parts import Table, printable
from spkid.report.run import Run
from spkid.report.summary import cautions, finding, ranking
from spkid.report.view import View


def print_summary(results: pd.DataFrame, facts: dict[str, Any]) -> None:
    """Print the ranking with its intervals and verdicts, and the warnings, on stdout."""
    from rich.console import Console

    view = View(Run({"results": results}, facts, ""))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000  # one system a line, for grep
    console.print(printable(facts["description"]), soft_wrap=True)
    for table in (ranking(view), all_conditions(view)):
        if table.rows:
            console.print(_grid(table))
    cost = view.metrics["min_dcf10"]
    console.print(f"Brackets hold 95 % intervals from resampling speakers. minDCF10: {cost.note}.")
    console.print(printable(finding(view)), style="bold", soft_wrap=True)
    for caution in cautions(view):
        console.print(f"Note: {printable(caution)}", style="yellow", soft_wrap=True)


def _grid(table: Table) -> Any:
    from rich import box
    from rich.table import Table as Grid

    grid = Grid(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        title = column.title.replace("Closed-set ", "Closed-set\n")
        grid.add_column(title, justify="right" if column.style else "left", overflow="fold")
    for row in table.rows:
        cells = (column.cell(row) for column in table.columns)
        grid.add_row(*(printable(f"{cell.text} {cell.interval}".rstrip()) for cell in cells))
    return grid
