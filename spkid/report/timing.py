"""The sections that show time. No figure or table holds two kinds of machine."""

from bisect import bisect_left
from operator import itemgetter
from statistics import median

from spkid.report import paper
from spkid.report.axes import Axis
from spkid.report.charts import curves, line
from spkid.report.grid import Grid, heading, spread
from spkid.report.metrics import Metric
from spkid.report.parts import Column, Figure, Menu, Row, Section, Table, grouped
from spkid.report.style import LIT
from spkid.report.summary import SYSTEM
from spkid.report.view import View, by_machine

_LADDER = [float(f"{step}e{power}") for power in range(-5, 9) for step in (1, 2, 5)]
_SECONDS = Axis("seconds", "Training time (s)", "log")


def _apart(view: View, rows: list[Row]) -> dict[str, list[Row]]:
    """Each kind of machine's rows, under the words that their captions then need."""
    kinds = by_machine(rows)
    several = len({*kinds, *view.machines}) > 1
    return {f", on {kind}" * several: part for kind, part in kinds.items()}


def _reached(view: View, rows: list[Row]) -> list[Row]:
    """Each system's latest model within each round time."""
    times = [row["seconds"] for row in rows]
    limits = _LADDER[bisect_left(_LADDER, min(times)) : bisect_left(_LADDER, max(times)) + 1]
    return [
        within[-1] | {"limit": limit}
        for points in view.by_system(rows).values()
        for limit in limits
        if (within := [point for point in points if point["seconds"] <= limit])
    ]


def training(view: View) -> Section | None:
    if not (rows := [row for row in view.curves if row["run"] == 0]):
        return None
    grid, kinds, cost = Grid(view), _apart(view, rows), view.metrics["min_dcf10"]
    numbers = {"mpca": 4, "pfa": 5, "mlfa": 6}
    figures = {
        m.label: [
            figure
            for where, part in kinds.items()
            for figure in grid.figures(f"time-{m.key}", part, _SECONDS, Axis.of(m), numbers, where)
        ]
        for m in view.headline
    }
    tables: dict[str, list[Table]] = {}
    for where, part in kinds.items():
        for reducer, own in grid.by_figure(_reached(view, part)).items():
            caption = (
                f"{cost.label} of the latest model within each time: {heading(reducer)}{where}"
            )
            level = Column("limit", "Seconds", "g")
            table = grid.table(f"table-2-time-{reducer}", caption, own, level, cost, "Table II")
            tables.setdefault(heading(reducer), []).append(table)
    text = (
        "Each curve is one training run for all speakers. The clock counts the solver alone: it "
        "starts after compiling, and stops while a model is scored."
    )
    menus = [
        Menu("Show", figures, cost.label),
        Menu("Reducer", tables, "PFA", grid.printed(paper.TABLE_II)),
    ]
    return Section("time", "Against training time", text, menus)


def _typical(points: list[Row]) -> list[Row]:
    """A system's median run. One that has ended stays at its last point, so the band covers all."""
    floored = [
        p | {"gap": max(p["gap"], p["gap_floor"] or 0), "panel": p["problem"]} for p in points
    ]
    runs = grouped(floored, itemgetter("run")).values()
    return [
        spread([run[min(step, len(run) - 1)] for run in runs], ("gap", "seconds", "passes"), median)
        for step in range(max(map(len, runs)))
    ]


def convergence(view: View) -> Section | None:
    if not (rows := [row for row in view.curves if row["gap"] is not None]):
        return None
    grid, y = Grid(view), Axis("gap", "Gap, (P − P*) / P*", "log")
    kinds = {
        where: [point for own in view.by_system(part).values() for point in _typical(own)]
        for where, part in _apart(view, rows).items()
    }
    figures = {
        x.title: [
            figure
            for where, part in kinds.items()
            for figure in grid.figures(f"convergence-{x.key}", part, x, y, {}, where, "area")
        ]
        for x in (_SECONDS, Axis("passes", "Passes over the data", "log"))
    }
    text = (
        "Each objective has its own panel. P* is DualCD's certified lower bound, and no gap is "
        "drawn below 100 times that certificate's own. Lines join each step's median over seeds, "
        "and bands span its gaps. A pass is one look at every vector for every speaker. A plateau "
        "is a solver at work on its working sets, before a screening brings what they lack."
    )
    return Section("convergence", "Convergence", text, [Menu("Against", figures)])


def pareto_front(rows: list[Row], metric: Metric) -> list[Row]:
    """The systems that no other matches in time and `metric` and beats in one, quickest first."""

    def merit(row: Row) -> tuple[float, float]:
        return row["fit_seconds"], -row[metric.key] if metric.higher else row[metric.key]

    front: list[Row] = []
    for row in sorted((row for row in rows if row[metric.key] is not None), key=merit):
        if not front or merit(row)[1] < merit(front[-1])[1] or merit(row) == merit(front[-1]):
            front.append(row)
    return front


def _pareto(view: View, rows: list[Row], metric: Metric, where: str) -> Figure:
    x, y = Axis("fit_seconds", "Time to fit the whole system (s)", "log"), Axis.of(metric)
    front = pareto_front(rows, metric)
    corners = [{"x": x.read(row), "y": y.read(row)} for row in front]
    ends = [corner["x"] for corner in corners[1:]] + [max(x.read(row) for row in rows)]
    steps = [
        p for corner, end in zip(corners, ends, strict=False) for p in (corner, corner | {"x": end})
    ]
    own = {system: line(system, part, x, y) for system, part in view.by_system(rows).items()}
    most = max(len(front), LIT)  # the whole front is named
    lit = list(dict.fromkeys([*(row["system"] for row in front), *own]))[:most]
    lines = sorted(own.values(), key=lambda line: line["system"] not in lit)
    caption = f"{metric.label} against time to fit{where}"
    return curves(f"cost-{metric.key}", caption, lines, x, y, limits="rule", guide=steps, most=most)


def cost(view: View) -> Section | None:
    if not (rows := [row for row in view.scored if row["fit_seconds"]]):
        return None
    kinds, tables = _apart(view, rows), []
    figures = {
        m.label: [_pareto(view, part, m, where) for where, part in kinds.items()]
        for m in view.headline
    }
    columns = [
        SYSTEM,
        view.metric.column(interval=False),
        Column("front", "On the front"),
        Column("train_seconds", "Solver (s)", "seconds"),
        Column("fit_seconds", "Whole fit (s)", "seconds"),
        Column("gap", "Gap", ".1e"),
        Column("dimensions", "Dimensions", ",d"),
        Column("chosen", "Chosen on validation speech"),
    ]
    for kind, part in by_machine(rows).items():
        front = {row["system"] for row in pareto_front(part, view.metric)}
        marked = [row | {"front": "yes" * (row["system"] in front)} for row in part]
        tables.append(Table("cost", f"Training on {kind}", columns, marked, short=True))
    text = (
        "The dashed steps are the Pareto front: nothing is both quicker and better than a system "
        "on it. Bars are 95 % intervals. The time is that of fitting every stage, without decoding "
        "or extracting features."
    )
    if any(row["gap"] is not None for row in rows):
        text += " The gap is how far the solver stopped from its optimum."
    title = f"{'Accuracy' if view.identifies else 'Error'} against cost"
    return Section("cost", title, text, [Menu("Show", figures, beside=tables)])
