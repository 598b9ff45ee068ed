"""The summary that ends a run."""

from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table as Grid

from spkid.report import digits
from spkid.report.conditions import all_conditions
from spkid.report.metrics import CALIBRATION, DETECTION, Metric
from spkid.report.parts import Row, Table, printable
from spkid.report.phones import in_noise
from spkid.report.run import Run
from spkid.report.summary import cautions, finding, ranking
from spkid.report.view import View

if TYPE_CHECKING:
    import pandas as pd

WIDTH = 100


def print_summary(results: "list[Row] | pd.DataFrame", facts: dict[str, Any]) -> None:
    """Print the ranking with its intervals and verdicts, and the warnings, on stdout."""
    rows = results if isinstance(results, list) else results.to_dict("records")
    view = View(Run.from_rows({"results": rows}, facts, ""))
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    console.print(printable(facts["description"]))
    others = in_noise if facts["task"] == "phones" else all_conditions
    is_digits = facts["task"] == "digits"
    for table in [digits.overview(view)] if is_digits else (ranking(view), others(view)):
        if table.rows:
            console.print("", _fitted(table, console), "")
    if view.scored:
        cost = view.metrics.get("min_dcf10")
        note = f" minDCF10: {cost.note}." if cost else ""
        console.print(f"In brackets: 95 % intervals from resampling speakers.{note}")
    for found in digits.findings(view) if is_digits else [finding(view)]:
        console.print(printable(found), style="bold")
    for caution in cautions(view):
        console.print(f"Note: {printable(caution)}", style="yellow")


def print_figures(figures: Row) -> None:
    """Print every metric of one score file, with the operating points that its user added."""
    row = dict(figures)
    print(f"\n{printable(row['path'])}")
    for kind, metrics in (("min", DETECTION), ("act", CALIBRATION)):
        costs = list(row[f"{kind}_dcf"].items())[sum(bool(m.note) for m in metrics) :]
        more = []
        for point, cost in costs:
            prior, miss, false_alarm = [*point.split(","), "1", "1"][:3]
            note = f"C_miss={miss}, C_fa={false_alarm}, P_tar={prior}"
            more.append(Metric(point, f"{kind}DCF", ".3f", note))
            row[point] = cost
        if kind == "act":
            print("  If the scores are natural-log likelihood ratios:")
        for metric in (*metrics[:-1], *more, metrics[-1]):
            cell = metric.column(interval=f"{metric.key}_low" in row).cell(row)
            value = "inf" if row[metric.key] is None else cell.text
            print(f"  {metric.title:<22}{value:>8} {cell.interval:<18}{metric.note}".rstrip())


def _fitted(table: Table, console: Console) -> Grid:
    """Until it fits, leave out all intervals but the first, and then times and counts."""
    ranged = [column for column in table.columns if column.interval]
    counts = range(max(len(ranged), 1), 0, -1)
    choices = [[c._replace(interval=c in ranged[:n]) for c in table.columns] for n in counts]
    choices.append([c for c in choices[-1] if c.style not in ("seconds", ",d")])
    for columns in choices:
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column in columns:
            title = column.title.replace("Closed-set ", "Closed-set\n").replace(" (s)", "\n(s)")
            grid.add_column(title, justify="right" if column.style else "left", overflow="fold")
            grid.columns[-1].no_wrap = bool(column.style) or column.key == "verdict"
        for cells in Table("", "", columns, table.rows).cells:
            texts = (
                f"{c.text} {c.interval}{' ' * len(c.padding)}" if c.interval else c.text
                for c in cells
            )
            grid.add_row(*map(printable, texts))
        if (
            console.measure(grid, options=console.options.update_width(999)).maximum
            <= console.width
        ):
            break
    return grid
