"""The sections of a run on phones."""

import re
from collections import Counter
from operator import itemgetter

from spkid.report.axes import Axis
from spkid.report.charts import curves, line
from spkid.report.conditions import sweep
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
from spkid.report.shades import heat_map
from spkid.report.style import COLOURS
from spkid.report.summary import INTERVALS, SYSTEM
from spkid.report.view import UNSCORED, View, by_machine

_TRAININGS = {
    "noise": "clean training",
    "matched": "matched training",
    "multi": "multi-condition training",
    "pooled": "pooled training",
}
_SEGMENTS = Column("segments", "Training segments", ",d")
_TIME = Column("ms_per_segment", "A segment (ms)", "seconds")
#: Accuracy on TIMIT in the journal and the conference paper, and the journal's milliseconds.
_PRINTED = {
    "svm": (0.7709, 0.753, 395.1),
    "sr-nbs-svm": (0.7512, None, 96.8),
    "sr-nbs-pa": (0.7425, 0.722, 136.5),
    "knn": (0.7376, 0.687, None),
    "pa": (0.7200, 0.684, 68.6),
    "svm2": (0.7130, None, 312.8),
    "sr-sl0": (0.7060, 0.662, None),
}


def _mcnemar(view: View) -> Section | None:
    if not (rows := view.records("pairs")):
        return None
    columns = [
        SYSTEM,
        Column("other", "Other system"),
        Column("only_system", "Only the system right", ",d"),
        Column("only_other", "Only the other right", ",d"),
        Column("p_value", "p", "p"),
    ]
    text = (
        "The exact test, for each pair alone. It takes segments to be independent, which one "
        "speaker's are not, so it finds differences more readily than the verdicts above."
    )
    table = Table("mcnemar", "McNemar's test", columns, rows, short=True)
    return Section("mcnemar", "McNemar's test", text, [plain(table)])


def _shortlists(view: View) -> Section | None:
    if not (systems := view.by_system(view.records("shortlists"))):
        return None
    x = Axis("rank", "N", "ordinal", sorted({p["rank"] for own in systems.values() for p in own}))
    within = Axis("within", "Truth among the N best (%)", scale=100)
    accuracy = Axis.of(view.metric)
    # Some systems have no shortlist, and the others keep the colours that they have elsewhere.
    series = [*map(printable, view.systems)] if len(view.systems) <= len(COLOURS) else []
    figures = []
    for y, caption in ((within, "The N best classes"), (accuracy, "Accuracy against N")):
        lines = [line(system, own, x, y) for system, own in systems.items()]
        figures.append(curves(f"n-best-{y.key}", caption, lines, x, y, series=series))
    text = (
        "SL0 ranks the classes, and the second classifier decides among the N best. With N = 1, "
        "SL0 decides. These are test figures: an N that is picked from them is flattered."
    )
    return Section("shortlists", "The N best classes", text, [plain(*figures)])


def _condition(row: Row) -> str:
    test = "clean speech" if row["snr"] is None else f"{row['noise']} at {row['snr']:g} dB"
    return f"{test}, {_TRAININGS.get(row['experiment'], _TRAININGS['noise'])}"


def _family(row: Row) -> str:
    """A system, whatever its training set's size."""
    return re.sub(r",segments=\d+|(?<=\[)segments=\d+,|\[segments=\d+\]", "", row["system"])


def _times(view: View) -> Section | None:
    timed = [row for row in view.results if row["status"] not in UNSCORED and row[_TIME.key]]
    timed.sort(key=lambda row: (row["experiment"] != "main", view.rank[row["system"]]))
    kinds, options = by_machine(timed), {}
    for machine, part in kinds.items():
        for condition, rows in grouped(part, _condition).items():
            title = condition + f", on {machine}" * (len(kinds) > 1)
            options[title] = _costs(view, title, rows)
    text = (
        "Wall-clock time for a batch of test segments, without the features, which all share. "
        "spkid's classifiers use the run's threads; scikit-learn's SVC uses one."
    )
    return Section("times", "Time", text, [Menu("Condition", options)]) if options else None


def _costs(view: View, title: str, rows: list[Row]) -> list[Figure | Table]:
    x, y = Axis(_TIME.key, _TIME.title, "log"), Axis.of(view.metric)
    families = grouped(rows, _family)
    for own in families.values():
        own.sort(key=lambda row: row["segments"] or 0)
    lines = [line(own[-1]["system"], own, x, y, series=name) for name, own in families.items()]
    columns = [
        *(SYSTEM, view.metric.column(interval=False)),
        *(
            Column("search_ms", "Search (ms)", "seconds"),
            Column("classify_ms", "Classify (ms)", "seconds"),
        ),
        *(_TIME, Column("support_share", "Support vectors (%)", ".1%")),
    ]
    items: list[Figure | Table] = [
        curves(f"time-{title}", f"Accuracy against time: {title}", lines, x, y),
        Table(f"time-{title}", f"Time for a segment: {title}", columns, rows),
    ]
    if len(families) < len(rows):
        budget = families.get("sr-nbs-svm", [min(rows, key=itemgetter(_TIME.key))])[-1]
        fitting = (
            [r for r in own if r[_TIME.key] <= budget[_TIME.key]] for own in families.values()
        )
        caption = f"At equal cost: the largest training sets no slower than {budget['system']}"
        columns = [SYSTEM, _SEGMENTS, _TIME, view.metric.column()]
        items.append(Table(f"equal-{title}", caption, columns, [own[-1] for own in fitting if own]))
    return items


def _noise(view: View) -> Section | None:
    options = {
        title.capitalize(): menu.items()
        for experiment, title in _TRAININGS.items()
        if (menu := sweep(view, "snr", "SNR (dB)", "clean", experiment, f"noise, {title}"))
    }
    text = (
        "Matched training has the test's noise and SNR. Multi-condition training deals the "
        "utterances out among all conditions, clean speech included; pooled training has every "
        "utterance in each. LDA is fitted to each training set."
    )
    return Section("noise", "Against noise", text, [Menu("Show", options)]) if options else None


def in_noise(view: View) -> Table:
    """Every accuracy in noise, for the terminal."""
    rows = [row for name in _TRAININGS for row in view.experiment(name) if row["snr"] is not None]

    def level(row: Row) -> Column:
        return view.metric.column(title=f"{row['snr']:g} dB", source=-row["snr"], interval=False)

    down = [Column("training", "Training"), Column("noise", "Noise"), SYSTEM]
    return Table("noise", f"Accuracy in noise, {INTERVALS}", *pivot(rows, down, level))


def _confusions(view: View) -> Section | None:
    columns = [
        Column("y", "Phone"),
        Column("x", "Taken for"),
        Column("times", "Times", ",d"),
        Column("share", "Share of the phone (%)", ".1f"),
    ]
    options: dict[str, list[Figure | Table]] = {}
    for system, rows in view.by_system(view.records("confusions")).items():
        totals: Counter[str] = Counter()
        for row in (rows := [row for row in rows if row["times"]]):
            totals[row["truth"]] += row["times"]
        cells = [
            {"x": printable(row["taken_for"]), "y": printable(row["truth"]), "times": row["times"]}
            | {"share": round(100 * row["times"] / totals[row["truth"]], 1)}
            for row in rows
        ]
        errors = sorted((c for c in cells if c["x"] != c["y"]), key=lambda c: -c["times"])[:15]
        name, caption = f"confusions-{system}", f"The confusion matrix of {system}"
        options[system] = [
            heat_map(name, caption, system, cells, "Taken for", "Phone"),
            Table(name, f"The commonest errors of {system}", columns, errors),
        ]
    text = "On clean speech, after clean training. confusions.csv has every count."
    return Section("confusions", "Confusions", text, [Menu("System", options)]) if options else None


def _papers(view: View) -> Section:
    keys = ("journal", "conference", "ms")
    rows = [{"name": name, **dict(zip(keys, own, strict=True))} for name, own in _PRINTED.items()]
    columns = [
        Column("name", "Classifier"),
        Column("journal", "Journal (%)", ".2%"),
        Column("conference", "Conference (%)", ".1%"),
        Column("ms", "Journal, a segment (ms)", ".1f"),
    ]
    table = Table("printed", "Accuracy on TIMIT, as printed", columns, rows, measured=False)
    text = (
        "Saeb, Razzazi and Babaie-Zadeh (journal) and Saeb and Razzazi (conference). These figures "
        "were not measured here, and compare with this run's only on all of TIMIT."
    )
    return Section("papers", "What the papers print", text, [plain(table)])


SECTIONS = (_mcnemar, _shortlists, _times, _noise, _confusions, _papers)
