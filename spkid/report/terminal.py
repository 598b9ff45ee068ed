"""The summary that ends a run."""

from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from spkid.report.summary import DCF10, cautions, introduction, ranking


def print_summary(results: pd.DataFrame, facts: dict[str, Any]) -> None:
    """Print the ranking and its warnings on stdout."""
    ranked = ranking(results)
    columns = ranked.columns[:5]
    if any(row["status"] != "ok" for row in ranked.rows):
        columns.append(ranked.columns[-1])
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        title = column.title.replace("Closed-set ", "Closed-set\n")
        table.add_column(title, justify="right" if column.style else "left", overflow="fold")
    for row in ranked.rows:
        table.add_row(*(Text(column.text(row[column.key])) for column in columns))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 240  # one system a line, for grep
    console.print(introduction(facts), soft_wrap=True)
    console.print(table)
    console.print(f"minDCF10: {DCF10}.")
    for caution in cautions(results, facts):
        console.print(f"Note: {caution}", style="yellow", soft_wrap=True)
