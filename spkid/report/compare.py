"""The report of several runs, side by side."""

import json
import tomllib
from collections.abc import Callable, Mapping

from spkid.errors import SpkidError, first_few
from spkid.report.axes import Axis
from spkid.report.charts import forest
from spkid.report.errors import det_figure
from spkid.report.parts import (
    Column,
    Figure,
    Menu,
    Page,
    Row,
    Section,
    Table,
    pivot,
    plain,
    printable,
)
from spkid.report.ranking import CLOSED_SET
from spkid.report.run import Run
from spkid.report.single import machines, versions
from spkid.report.summary import INTERVALS, SYSTEM, cautions, finding
from spkid.report.view import View, by_machine

Views = Mapping[str, View]
_UNPAIRED = (
    "The runs are not paired-tested against each other. Each interval and each verdict belongs to "
    "its own run, and a difference between runs may be chance."
)
_DIFFERENCES: dict[str, Callable[[View], str]] = {
    "The corpora differ, so the figures do not compare directly": lambda v: v.facts["corpus"],
    "The tasks differ, so their error rates do not compare": (
        lambda view: "identification" if view.identifies else "verification"
    ),
    "The machines or threads differ, so times do not compare": lambda v: "; ".join(v.machines),
}


def comparison_page(runs: Mapping[str, Run]) -> Page:
    """The runs, each under its name."""
    views = {name: View(run) for name, run in runs.items()}
    tasks = {run.facts["task"] for run in runs.values()}
    if len(kinds := sorted({t if t in ("phones", "digits") else "speakers" for t in tasks})) > 1:
        raise SpkidError(f"runs on {' and runs on '.join(kinds)} do not compare; give one kind")
    of_speakers = (_det(views), _times(views)) if "speakers" in kinds else ()
    sections = (_side_by_side(views), _runs(views), *of_speakers, _settings(views))
    stamps = (f"{name}: {view.stamp().lower()}" for name, view in views.items() if view.stamp())
    return Page(
        f"{len(views)} runs compared",
        _UNPAIRED,
        [f"{name}: {finding(view)}" for name, view in views.items()],
        _warnings(views),
        [section for section in sections if section],
        list(dict.fromkeys(system for view in views.values() for system in view.systems)),
        printable("; ".join(stamps)),
    )


def _who_says(said: Mapping[str, list[str]]) -> dict[str, str]:
    """Each text, and the runs that it is said of."""
    texts = dict.fromkeys(text for own in said.values() for text in own if text)
    return {text: ", ".join(name for name in said if text in said[name]) for text in texts}


def _warnings(views: Views) -> list[str]:
    found = []
    for warning, describe in _DIFFERENCES.items():
        if len(kinds := _who_says({name: [describe(view)] for name, view in views.items()})) > 1:
            found.append(f"{warning}: {'; '.join(f'{k} ({runs})' for k, runs in kinds.items())}.")
    if len({view.facts["description"] for view in views.values()}) > 1:
        found.append("The protocols or the speech differ: see each run's, under Runs.")
    if changed := [row["setting"] for row in _changed(views)]:
        found.append(f"The settings differ: {first_few(changed, 8)}.")
    own = _who_says({name: cautions(view) for name, view in views.items()})
    return found + [f"{runs}: {text}" for text, runs in own.items()]


def _scored(views: Views) -> list[Row]:
    return [
        row | {"run": name, "series": printable(name), "number": number}
        for number, (name, view) in enumerate(views.items())
        for row in view.scored
    ]


def _by_run(rows: list[Row], cell: Column) -> tuple[list[Column], list[Row]]:
    return pivot(rows, [SYSTEM], lambda row: cell._replace(title=row["run"], source=row["number"]))


def _side_by_side(views: Views) -> Section | None:
    """A closed-set error rate and a trial list's are two metrics, and never share a table."""
    if not (scored := _scored(views)):
        return None
    options: dict[str, list[Figure | Table]] = {}
    for metric in dict.fromkeys(metric for view in views.values() for metric in view.headline):
        if rows := [row for row in scored if metric in views[row["run"]].headline]:
            name, caption = f"runs-{metric.name}", f"{metric.label}, {INTERVALS}"
            options[metric.label] = [
                Table(name, caption, *_by_run(rows, metric.column(note=""))),
                forest(name, caption, rows, Axis.of(metric), list(map(printable, views))),
            ]
    text = CLOSED_SET * any(view.identifies for view in views.values())
    return Section("ranking", "Side by side", text, [Menu("Show", options)])


def _runs(views: Views) -> Section:
    rows = [
        view.facts | {"run": name, "machine": machines(view), "versions": versions(view)}
        for name, view in views.items()
    ]
    keys = ("run", "task", "corpus", "description", "machine", "versions")
    table = Table("runs", "The runs", [Column(key, key.title()) for key in keys], rows)
    return Section("runs", "Runs", "", [plain(table)])


def _det(views: Views) -> Section | None:
    everything = _scored(views)
    figures = [
        det_figure(view, f"det-{name}", name, points, everything)
        for name, view in views.items()
        if (points := [point for point in view.det if not point["condition"]])
    ]
    text = "Misses against false accepts, on probit axes."
    return Section("det", "DET", text, [plain(*figures)]) if figures else None


def _times(views: Views) -> Section | None:
    kinds = by_machine(row for row in _scored(views) if row["fit_seconds"] is not None)
    cell = Column("fit_seconds", "", "seconds")
    tables = [
        Table("times", f"Seconds to fit the whole system, on {kind}", *_by_run(rows, cell))
        for kind, rows in kinds.items()
    ]
    text = "Each kind of machine, and each number of threads, has its own table."
    return Section("cost", "Training time", text, [plain(*tables)]) if tables else None


def _changed(views: Views) -> list[Row]:
    """The settings that differ among the runs that have a study."""
    studies = {
        f"run {name}": tomllib.loads(view.run.study)
        for name, view in views.items()
        if view.run.study
    }
    rows = []
    for key in dict.fromkeys(key for study in studies.values() for key in study):
        values = {
            name: json.dumps(study[key], ensure_ascii=False, default=str) if key in study else ""
            for name, study in studies.items()
        }
        if len(set(values.values())) > 1:
            rows.append({"setting": key} | values)
    return rows


def _settings(views: Views) -> Section | None:
    if not (rows := _changed(views)):
        return None
    columns = [Column("setting", "Setting"), *(Column(f"run {name}", name) for name in views)]
    table = Table("settings", "Settings that differ", columns, rows)
    return Section("settings", "Settings", "", [plain(table)])
