"""A run in brief, as the page and the terminal both give it."""

import math
from operator import itemgetter

from spkid.errors import first_few
from spkid.report.metrics import Metric
from spkid.report.parts import Column, Row, Ruler, Table, grouped
from spkid.report.view import TOP, UNSCORED, View
from spkid.text import counted

SYSTEM = Column("system", "System")
TRIALS = [Column("targets", "Targets", ",d"), Column("nontargets", "Non-targets", ",d")]
_OWN_CELL = ("main", "population", "samples", "matched", "multi", "pooled")
_SOLVER_TIME = Column("train_seconds", "Solver (s)", "seconds")
_PHONE_TIMES = [
    Column("ms_per_segment", "A segment (ms)", "seconds"),
    Column("fit_seconds", "Training (s)", "seconds"),
]
INTERVALS = "with 95 % intervals from resampling speakers"


def _figure(row: Row, metric: Metric) -> str:
    cell, unit = metric.column().cell(row), " %" * (metric.scale == 100)
    limits = cell.interval.strip("[]").replace(", ", " to ")
    return cell.text + unit + (f" (95 % interval {limits})" if limits else "")


def finding(view: View) -> str:
    """Which system is first, and whether the data can tell it from the others."""
    if not view.scored:
        if any(row["scores"] for row in view.ranking):
            return "Every trial is scored. To measure the scores: spkid score SCORES --key KEY"
        return "No system was scored."
    top, *others = view.scored
    figure = f"{view.metric.phrase} {_figure(top, view.metric)}"
    if not others:
        return f"{top['system']} has {figure}."
    if top["verdict"] not in TOP:
        return (
            f"{top['system']} ranks first, with {figure}. There is no paired test, so its lead "
            "may be chance."
        )
    if top["verdict"] == "best":
        return f"{top['system']} is best, with {figure}: it is distinguishable from every other."
    level = [row["system"] for row in others if row["verdict"] != "worse"]
    worse = len(others) - len(level)
    return (
        f"{top['system']} ranks first, with {figure}, but is not distinguishable from "
        + (first_few(level, 3) if worse or len(level) == 1 else "any other system")
        + (f". The other {f'{worse} are' if worse > 1 else 'one is'} worse." if worse else ".")
    )


def context(view: View) -> list[str]:
    """What each feature reaches, and what guessing would."""
    said = []
    single = (row for row in view.scored if " & " not in row["system"])
    leaders = [rows[0] for rows in grouped(single, lambda r: r.get("features")).values()]
    if 1 < len(leaders) <= 6:
        column, unit = view.metric.column(), " %" * (view.metric.scale == 100)
        each = ", ".join(f"{row['features']} {column.cell(row).text}{unit}" for row in leaders)
        said.append(f"Best {view.metric.phrase} with each feature: {each}.")
    if view.identifies and view.facts.get("speakers"):
        said.append(f"Chance accuracy is {100 / view.facts['speakers']:.2g} %.")
    return [" ".join(said)] if said else []


def cautions(view: View) -> list[str]:
    """The protocol's warnings, and those that the results give cause for."""
    found = list(view.facts["warnings"])
    cells = [row for row in view.results if row["experiment"] in _OWN_CELL]
    total = counted(len(cells), "cell")
    unscored = (row for row in cells if row["status"] in UNSCORED)
    for (status, why), rows in list(grouped(unscored, itemgetter("status", "note")).items())[:10]:
        found.append(f"{len(rows)} of {total} {status}, first {rows[0]['system']}: {why}")
    if short := sum(row["status"] not in ("ok", "", *UNSCORED) for row in cells):
        found.append(
            f"In {short} of {total} the solver stopped short of its tolerance; "
            "their status in results.csv says why."
        )
    # Doddington's rule of 30: fewer errors than that pin a rate down to worse than a third.
    tested = (row for row in view.scored if row.get("targets") and row["min_dcf10"] is not None)
    if few := [row["targets"] for row in tested if row["min_dcf10"] * row["targets"] < 30]:
        whose = f"For {len(few)} of {len(view.scored)} systems" if view.scored[1:] else "The"
        found.append(
            f"{whose} {view.metrics['min_dcf10'].phrase} "
            f"rests on fewer than 30 errors, so it resolves little: one miss is {1 / few[0]:.2g}."
        )
    if len(view.machines) > 1:
        found.append(
            f"Times come from {len(view.machines)} kinds of machine or numbers of threads. They "
            "do not compare, so each kind has its own charts and tables."
        )
    return found


def _ruler(rows: list[Row], metric: Metric) -> Ruler | None:
    keys = (metric.key, f"{metric.key}_low", f"{metric.key}_high")
    values = [row[key] for row in rows for key in keys if row[key] is not None]
    if not values:
        return None
    low, high = min(values), max(values)
    if high - low < 1e-6:
        low, high = 0, 1
    steps = (step * 10.0**power for power in range(-7, 2) for step in (1, 2, 5))
    step = next(step for step in steps if (high - low) / step <= 5)
    ticks = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return Ruler(metric.key, {n * step: f"{n * step * metric.scale:.6g}" for n in ticks})


def ranking(view: View) -> Table:
    """Every system on the whole corpus or list, the best first."""
    first, *others = (metric.column() for metric in view.headline)
    columns = [SYSTEM, first, Column("verdict", "Verdict"), *others]
    if len(view.machines) == 1:
        columns += _PHONE_TIMES if view.facts["task"] == "phones" else [_SOLVER_TIME]
    if any(row["status"] not in ("ok", "") for row in view.ranking):
        columns.append(Column("status", "Status"))
    caption = f"Systems by {view.metric.phrase}, {INTERVALS}"
    if not view.scored:
        caption, columns = "The systems", [*columns, Column("scores", "Score file")]
    return Table("ranking", caption, columns, view.ranking, ruler=_ruler(view.scored, view.metric))
