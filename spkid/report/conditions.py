"""The sections for other test conditions: short speech, noise, strangers, and parts of a list."""

import math
from functools import partial
from operator import itemgetter

from spkid.report.axes import Axis
from spkid.report.charts import curves, line
from spkid.report.errors import det_figure
from spkid.report.parts import (
    Column,
    Figure,
    Menu,
    Row,
    Section,
    Table,
    grouped,
    pivot,
    plain,
    printable,
)
from spkid.report.summary import INTERVALS, SYSTEM, TRIALS
from spkid.report.view import View

_SAME_MODEL = "The models are those of the ranking, trained once on the speech as it is."


def _at_level(cell: Column, key: str, row: Row) -> Column:
    return cell._replace(title=row["level"], source=row[key])


def sweep(
    view: View, key: str, title: str, unchanged: str, experiment: str, against: str = ""
) -> Menu | None:
    """Each metric against the level `key`, and after the last level the speech as it is.

    That is the experiment's row with no level, if it has its own models; else the ranking's.
    """
    if not (rows := [row for row in view.experiment(experiment) if row[key] is not None]):
        return None
    noises = list(grouped(rows, itemgetter("noise")))
    ends = [row for row in view.experiment(experiment) if row[key] is None] or view.scored
    rows += [row | {key: math.inf, "noise": noise} for row in ends for noise in noises]
    order = {system: place for place, system in enumerate(view.featured)}
    rows.sort(key=lambda row: (view.rank[row["system"]], noises.index(row["noise"]), row[key]))
    levels = {level: f"{level:g}".replace("-", "−") for level in sorted({row[key] for row in rows})}
    levels[math.inf] = unchanged
    rows = [row | {"level": levels[row[key]]} for row in rows]
    x = Axis("level", title, "ordinal", list(levels.values()))
    groups = grouped(sorted(rows, key=lambda r: order[r["system"]]), itemgetter("system", "noise"))
    size, columns = ((360, 270), 1) if len(noises) == 1 else ((340, 210), 2)
    options: dict[str, list[Figure | Table]] = {}
    for metric in view.headline:
        y, name = Axis.of(metric), f"{experiment}-{metric.key}"
        caption = f"{metric.label} against {against or experiment}"
        lines = [line(system, own, x, y, panel=noise) for (system, noise), own in groups.items()]
        cell = Column(metric.key, "", metric.style, title, interval=True)
        body = pivot(rows, [SYSTEM, Column("noise", "Noise")], partial(_at_level, cell, key))
        peers = [line | {"panel": printable(noise)} for line in lines for noise in noises]
        options[metric.label] = [
            curves(name, caption, lines, x, y, peers=peers, size=size, columns=columns),
            Table(name, f"{caption}, {INTERVALS}", *body, short=True),
        ]
    return Menu("Show", options)


def duration(view: View) -> Section | None:
    menu = sweep(view, "duration", "Test speech, at most (s)", "whole", "duration")
    text = f"Each test utterance is cut short. {_SAME_MODEL}"
    return Section("duration", "Against duration", text, [menu]) if menu else None


def noise(view: View) -> Section | None:
    menu = sweep(view, "snr", "SNR (dB)", "clean", "noise")
    text = f"Noise is mixed into the test speech. {_SAME_MODEL}"
    return Section("noise", "Against noise", text, [menu]) if menu else None


def open_set(view: View) -> Section | None:
    if not (rows := view.experiment("open-set")):
        return None
    x = Axis("far", "Strangers accepted (%)", "log", scale=100)
    y = Axis("dir", "Detection and identification rate (%)", scale=100)
    points = view.by_system(view.records("openset"))
    lines = [line(system, own, x, y) for system, own in points.items()]
    columns = [
        SYSTEM,
        Column("accuracy", "Accuracy (%)", ".1%", note="with no rejection", interval=True),
        Column("eer", "Open-set EER (%)", ".2%", interval=True),
        Column("dir_far1", "DIR (%)", ".1%", note="1 % of strangers accepted"),
        Column("dir_far10", "DIR (%)", ".1%", note="10 % of strangers accepted"),
    ]
    items: list[Figure | Table] = [
        curves("open-set", "Open-set identification", lines, x, y, points=False),
        Table("open-set", "Open-set identification", columns, rows, short=True),
    ]
    text = (
        "Strangers are tested too, and a threshold turns them away. The detection and "
        "identification rate (DIR) is the share of enrolled speakers' utterances that are both "
        "accepted and rightly named. At the open-set EER, the share missed or misnamed equals the "
        "share of strangers accepted."
    )
    return Section("open-set", "Open set", text, [plain(*items)])


def _in_list_order(view: View) -> dict[str, list[Row]]:
    rows = grouped(view.experiment("condition"), itemgetter("condition"))
    return {
        row["condition"]: rows[row["condition"]] for row in view.results if row["condition"] in rows
    }


def all_conditions(view: View) -> Table:
    rows = [row for part in _in_list_order(view).values() for row in part]
    columns = [Column("condition", "Condition"), SYSTEM, *(m.column() for m in view.headline)]
    return Table("conditions", f"Each condition, {INTERVALS}", [*columns, *TRIALS], rows)


def conditions(view: View) -> Section | None:
    if not (parts := _in_list_order(view)):
        return None
    points = grouped(view.det, itemgetter("condition"))
    figures = {
        name: [det_figure(view, f"det-{name}", f"DET curves: {name}", points.get(name, []), rows)]
        for name, rows in parts.items()
    }
    text = "Each condition's trials alone. The ranking and its paired tests use the whole list."
    menus = [plain(all_conditions(view)), Menu("Condition", figures)]
    return Section("conditions", "By condition", text, menus)
