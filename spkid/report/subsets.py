"""The paper's figures against samples and population, and its table of EER."""

from operator import itemgetter
from statistics import fmean

from spkid.report import paper
from spkid.report.axes import Axis
from spkid.report.grid import MOST_COLUMNS, Grid, heading, parts, spread
from spkid.report.parts import Column, Menu, Row, Section, Table, grouped, pivot, plain
from spkid.report.view import View


def _means(view: View, experiment: str) -> list[Row]:
    """Each system at each size, over the draws; the whole corpus is the largest size."""
    if not (rows := view.experiment(experiment)):
        return []
    rows = sorted((r for r in rows + view.scored if r[experiment]), key=itemgetter(experiment))
    keys = [metric.key for metric in view.headline]
    draws = grouped(rows, itemgetter("system", experiment))
    return [spread(part, keys, fmean) for part in draws.values()]


def samples(view: View) -> Section | None:
    if not (rows := _means(view, "samples")):
        return None
    grid, accuracy = Grid(view), view.metrics["accuracy"]
    sizes = sorted({row["samples"] for row in rows})
    x = Axis("samples", "Enrolment utterances a speaker, at most", ticks=sizes)
    numbers = {"mpca": 1, "pfa": 2, "mlfa": 3}
    figures = {
        m.label: grid.figures(f"samples-{m.key}", rows, x, Axis.of(m), numbers)
        for m in view.headline
    }
    level = Column("samples", "Samples", "d")
    tables = {
        heading(reducer): [
            grid.table(
                f"table-1-samples-{reducer}",
                f"{accuracy.label} against samples a speaker: {heading(reducer)}",
                part,
                level,
                accuracy,
                "Table I",
            )
        ]
        for reducer, part in grid.by_figure(rows).items()
    }
    text = (
        "Each speaker enrols a random subset of their utterances, each subset inside the next. "
        "The test speech stays the same."
    )
    menus = [
        Menu("Show", figures, accuracy.label),
        Menu("Reducer", tables, "MPCA", grid.printed(paper.TABLE_I)),
    ]
    return Section("samples", "Against samples a speaker", text, menus)


def population(view: View) -> Section | None:
    if not (rows := _means(view, "population")):
        return None
    grid = Grid(view)
    x = Axis("population", "Enrolled speakers", "log", sorted({row["population"] for row in rows}))
    figures = {
        m.label: grid.figures(f"population-{m.key}", rows, x, Axis.of(m), {"pfa": 7}, limits="area")
        for m in view.headline
    }
    text = (
        "Random subsets of the speakers, each inside the next, with every stage fitted anew. "
        "Lines are the mean over the draws, and bands their range."
    )
    menu = Menu("Show", figures, view.metrics["accuracy"].label)
    return Section("population", "Against population", text, [menu])


def equal_errors(view: View) -> Section | None:
    rows = [
        row | dict(zip(("features", "reducer", "solver"), parts(row["system"]), strict=True))
        for row in view.results
        if row["experiment"] == "main" and row["eer"] is not None and " & " not in row["system"]
    ]
    if not rows or not view.identifies:
        return None
    eer, down, across = view.metrics["eer"], ["reducer"], ["features", "solver"]
    if len(grouped(rows, itemgetter(*across))) > MOST_COLUMNS:
        down, across = across, down
    order = list(grouped(rows, itemgetter(*across)))

    def column(row: Row) -> Column:
        group, title = ["", *(row[key] for key in across)][-2:]
        return Column("eer", title, eer.style, group, source=order.index(itemgetter(*across)(row)))

    body = pivot(rows, [Column(key, key.title()) for key in down], column)
    table = Table("table-3-eer", f"{eer.label} by reducer and solver", *body, "Table III")
    printed = Grid(view).printed(paper.TABLE_III)
    text = "The EER of the ROC's convex hull, on the whole corpus."
    text += " The paper's tables come from another corpus, and do not compare." * len(printed)
    return Section("eer", "By reducer and solver", text, [plain(table, *printed)])
