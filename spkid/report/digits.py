"""The sections of a run on digits."""

from copy import copy
from operator import itemgetter

from spkid.report.axes import Axis
from spkid.report.charts import curves, line
from spkid.report.columns import BANDS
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
from spkid.report.shades import tiles
from spkid.report.summary import INTERVALS, SYSTEM, finding
from spkid.report.view import TOP, View

_PARAMETERS = {
    "exemplars": "Speech exemplars",
    "noise_exemplars": "Noise exemplars",
    "dictionary": "Noise dictionary",
    "window": "Window (frames)",
    "hop": "Hop (frames)",
    "iterations": "Multiplicative updates",
    "precision": "Precision",
    "device": "Device",
    "speech_sparsity": "Speech sparsity",
    "noise_sparsity": "Noise sparsity",
}
_SPARSITIES = ("speech_sparsity", "noise_sparsity")
_PARTS = {"noisy": "As heard", "speech": "Speech exemplars", "noise": "Noise exemplars"}
#: The paper's Table 3, on Aurora-2: clean, then test sets A and B at 5 and −5 dB.
_PRINTED = {
    (20, "real"): (96.8, 88.7, 51.9, 82.4, 33.8),
    (20, "artificial"): (96.8, 76.8, 26.7, 76.6, 30.5),
    (20, "combined"): (96.9, 87.0, 47.2, 89.3, 53.2),
    (30, "real"): (94.6, 89.9, 57.2, 84.8, 37.8),
    (30, "artificial"): (95.3, 84.9, 39.2, 86.5, 45.3),
    (30, "combined"): (94.6, 89.3, 53.2, 88.5, 49.3),
}


def _condition(row: Row) -> str:
    level = "" if row["snr"] is None else f", {row['snr']:g} dB".replace("-", "−")
    return str(row["noise"] + level)


def _conditions(view: View) -> dict[str, list[Row]]:
    """Each one's scored rows, from clean speech to the loudest noise."""
    noisy = sorted(view.experiment("noise"), key=lambda row: (-(row["snr"] or 0), row["noise"]))
    rows = (row for row in view.scored + noisy if row["word_accuracy"] is not None)
    return grouped(rows, _condition)


def findings(view: View) -> list[str]:
    """Which system is first under each condition."""
    said = []
    for title, rows in _conditions(view).items():
        part = copy(view)
        part.scored = sorted(rows, key=lambda r: (-r["word_accuracy"], r["verdict"] not in TOP))
        said.append(f"{title[:1].upper()}{title[1:]}: {finding(part)}")
    return said or [finding(view)]


def overview(view: View) -> Table:
    """Every system under every condition."""
    parts = _conditions(view)
    places = {title: place for place, title in enumerate(parts)}

    def across(row: Row) -> Column:
        return view.metric.column(title=_condition(row), source=places[_condition(row)])

    body = pivot([row for rows in parts.values() for row in rows], [SYSTEM], across)
    return Table("accuracy", f"{view.metric.title}, {INTERVALS}", *body)


def _accuracy(view: View) -> Section | None:
    if not (table := overview(view)).rows:
        return None
    menu = sweep(view, "snr", "SNR (dB)", "clean", "noise")
    figures = [item for item in menu.items() if isinstance(item, Figure)] if menu else []
    text = (
        "Word accuracy counts insertions as errors. A seen noise is heard in training, but never "
        "the stretch of it that is tested. The SNR is that of the speech without its pauses."
    )
    return Section("accuracy", "Word accuracy", text, [plain(table), plain(*figures)])


def _details(view: View) -> Section | None:
    columns = [
        *(SYSTEM, view.metric.column(), Column("verdict", "Verdict")),
        view.metric.column(key="difference", title="Minus the first's (points)"),
        *(Column(key, key.title(), ",d") for key in ("substitutions", "deletions", "insertions")),
        Column("estimated_snr", "Estimated SNR (dB)", ".1f", note="median"),
    ]
    if len(view.machines) == 1:
        columns.append(Column("times_real_time", "Times real time", "seconds"))
    options = {
        title: [Table(f"details-{title}", f"Errors and paired tests: {title}", columns, rows)]
        for title, rows in _conditions(view).items()
    }
    text = (
        "Within a condition, each system is compared with the first on the same resamples of the "
        "speakers, with a correction for all pairs. Speed is from the magnitudes to the words. "
        "transcripts.csv has all that each system heard."
    )
    menus = [Menu("Condition", options)]
    return Section("details", "What is distinguishable", text, menus) if options else None


def _level(row: Row, key: str) -> str:
    if (value := row[key]) is None:
        return "fast solver" if key == "iterations" else "by SNR"
    return value if isinstance(value, str) else f"{value:,g}"


def _axis(rows: list[Row], key: str) -> Axis:
    ordered = sorted(rows, key=lambda row: (row[key] is None, row[key] or 0))
    return Axis(key, _PARAMETERS[key], "ordinal", [*{_level(row, key): 0 for row in ordered}])


def _parameters(view: View) -> Section | None:
    rows = [row for part in _conditions(view).values() for row in part if row["dictionary"]]
    axes = {key: axis for key in _PARAMETERS if len((axis := _axis(rows, key)).ticks) > 1}
    rows = [row | {key: _level(row, key) for key in axes} for row in rows]
    y, options = Axis.of(view.metric), {}

    def family(row: Row, *apart: str) -> str:
        others = ",".join(f"{key}={row[key]}" for key in axes if key not in apart)
        return str(row["recogniser"] + f"[{others}]" * bool(others))

    if all(key in axes for key in _SPARSITIES):
        cells = [
            {"system": row["system"], "panel": f"{family(row, *_SPARSITIES)}: {_condition(row)}"}
            | {"x": [row[_SPARSITIES[0]]], "y": [row[_SPARSITIES[1]]], "z": [y.read(row)]}
            for row in rows
        ]
        across, up = (axes[key] for key in _SPARSITIES)
        caption = "Word accuracy against the two sparsities"
        options["Sparsity"] = [tiles("sparsity", caption, cells, across, up, y, (300, 260))]
    for key, x in axes.items():
        rows.sort(key=lambda row: x.ticks.index(row[key]))
        groups = grouped(rows, lambda row: (_condition(row), family(row, key)))  # noqa: B023
        lines = [
            line(own[0]["system"], own, x, y, series=series, panel=panel)
            for (panel, series), own in groups.items()
        ]
        caption = f"Word accuracy against {x.title.lower()}"
        options[x.title] = [
            curves(key, caption, lines, x, y, size=(290, 170), columns=3, limits="rule")
        ]
    text = "A value that is picked from test figures is flattered; pick with --held-out."
    return Section("parameters", "Parameters", text, [Menu("Show", options)]) if options else None


def _separation(view: View) -> Section | None:
    if not (rows := view.records("separation")):
        return None
    parts, bands = grouped(rows, itemgetter("part")), range(1, len(BANDS) + 1)
    lines = [
        {"system": rows[0]["system"], "panel": title, "y": [*bands] * len(own)}
        | {"x": [row["frame"] for row in own for _ in bands]}
        | {"z": [row[band] for row in own for band in BANDS]}
        for part, title in _PARTS.items()
        if (own := parts.get(part))
    ]
    axes = (
        Axis("x", "Frame (10 ms)"),
        Axis("y", "Mel band"),
        Axis("z", "Level (dB)", ticks=(-50, 0)),
    )
    caption = printable(f"“{rows[0]['said']}” in noise ({_condition(rows[0])}), and its two parts")
    text = f"The start of the first test utterance, as {rows[0]['system']} explains it."
    figure = tiles("separation", caption, lines, *axes, (620, 115))
    return Section("separation", "A separation", text, [plain(figure)])


def _paper(view: View) -> Section:
    titles = ("clean", "seen, 5 dB", "seen, −5 dB", "unseen, 5 dB", "unseen, −5 dB")
    rows = [
        {"window": window, "dictionary": kind, **dict(zip(titles, figures, strict=True))}
        for (window, kind), figures in _PRINTED.items()
    ]
    columns = [Column("window", "Window", "d"), Column("dictionary", "Noise dictionary")]
    by_snr = sorted(titles, key=lambda title: "−" in title)  # as the run's own table has them
    columns += [Column(title, title, ".1f") for title in by_snr]
    table = Table(
        "printed", "Word accuracy (%) on Aurora-2, as printed", columns, rows, measured=False
    )
    text = (
        "Gemmeke, Hurmalainen, Virtanen and Sun (2011), with far more training speech. These "
        "figures were not measured here."
    )
    return Section("paper", "What the paper prints", text, [plain(table)])


SECTIONS = (_accuracy, _details, _parameters, _separation, _paper)
