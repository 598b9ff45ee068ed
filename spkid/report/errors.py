"""The sections that show how systems err: DET, CMC, score distributions and the worst speakers."""

import math

from spkid.report.axes import Axis
from spkid.report.charts import curves, histograms, line
from spkid.report.parts import Column, Figure, Menu, Row, Section, Table, plain, printable
from spkid.report.view import View

_SQUARE = (350, 350)
_PER_CENTS = (0.001, 0.01, 0.1, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95)


def det_figure(view: View, name: str, caption: str, points: list[Row], rows: list[Row]) -> Figure:
    """The DET curves in `points`, on axes that hold the EER of each of `rows`."""
    rates = [100 * row["eer"] for row in rows if row["eer"] is not None] or [50]
    least = 100 * min((point["p_fa"] for point in points if point["p_fa"]), default=0.01)
    low = min(max(least, 0.01), min(rates) / 2, 1)
    first = max((tick for tick in _PER_CENTS if tick <= low), default=_PER_CENTS[0])
    last = 40 if max(rates) < 4 else 80 if max(rates) < 20 else 95
    ticks = [tick for tick in _PER_CENTS if first <= tick <= last]
    closed = "Closed-set " * view.identifies
    x = Axis("p_fa", f"{closed}false accept rate (%)".capitalize(), "probit", ticks, 100)
    y = Axis("p_miss", f"{closed}miss rate (%)".capitalize(), "probit", ticks, 100)
    lines = [line(system, own, x, y) for system, own in view.by_system(points).items()]
    diagonal = [{"x": tick, "y": tick} for tick in (first, last)]
    return curves(name, caption, lines, x, y, size=_SQUARE, points=False, guide=diagonal)


def trade_off(view: View) -> Section | None:
    if not (points := [point for point in view.det if not point["condition"]]):
        return None
    caption = "Closed-set DET curves" if view.identifies else "DET curves"
    figures = [det_figure(view, "det", caption, points, view.scored)]
    text = (
        "Misses against false accepts as the threshold moves, on probit axes. A curve crosses the "
        "dashed diagonal near its EER. Rates of zero lie off the axes, as does a faultless system."
    )
    if ranks := view.records("cmc"):
        last = max(point["rank"] for point in ranks)
        ticks = [step * 10**power for power in range(7) for step in (1, 2, 5)]
        x = Axis("rank", "Rank", "log", [tick for tick in ticks if tick <= last])
        y = Axis("accuracy", "Accuracy within that rank (%)", scale=100)
        lines = [line(system, own, x, y) for system, own in view.by_system(ranks).items()]
        figures.append(curves("cmc", "Cumulative match", lines, x, y, size=_SQUARE, points=False))
        text += " Cumulative match counts a test as right if its speaker is among the top so many."
    return Section("det", "DET and CMC" if ranks else "DET", text, [plain(*figures)])


def distributions(view: View) -> Section | None:
    bins = [b for b in view.records("distributions") if math.isfinite(b["high"] - b["low"])]
    lines = [
        {"system": system, "series": printable(system), "kind": title}
        | {end: [float(f"{b[end]:.7g}") for b in own] for end in ("low", "high")}
        | {"share": [float(f"{100 * b['share']:.3g}") for b in own]}
        for system, rows in view.by_system(bins).items()
        for kind, title in (("target", "target"), ("nontarget", "non-target"))
        for own in [[b for b in rows if b["kind"] == kind]]
    ]
    if not lines:
        return None
    text = (
        "Target and non-target trials, each as a share of its own kind. Six systems at most are "
        "drawn; highlight or filter to see others."
    )
    figure = histograms("distributions", "Scores of the trials", lines, "Score")
    return Section("distributions", "Score distributions", text, [plain(figure)])


def worst_speakers(view: View) -> Section | None:
    if not (systems := view.by_system(view.records("speakers"))):
        return None
    if view.identifies:
        titles = ("Test utterances", "Misnamed (%)", "Most often taken for")
        text = "The speakers whose utterances a system most often misnames, and the name it gives."
    else:
        titles = ("Target trials", "Missed (%)", "Most often accepted as")
        text = (
            "The speakers whom a system most often misses at its EER threshold, and the enrolled "
            "speaker who most often accepts them falsely."
        )
    columns = [
        Column("speaker", "Speaker"),
        Column("tests", titles[0], ",d"),
        Column("error_rate", titles[1], ".1%"),
        Column("taken_for", titles[2]),
        Column("times", "Times", ",d"),
    ]
    options = {}
    for system in sorted(systems, key=view.rank.__getitem__):
        rows = [row | {"system": None} for row in systems[system]]  # the filter acts on the menu
        caption = f"The worst speakers of {system}"
        options[system] = [Table(f"speakers-{system}", caption, columns, rows)]
    return Section("speakers", "Worst speakers", text, [Menu("System", options)])
