"""The sections that rank systems: by the named metric, by paired tests, and by the others."""

from spkid.report.axes import Axis
from spkid.report.charts import forest
from spkid.report.metrics import CALIBRATION, POINTS, parameters
from spkid.report.parts import Column, Figure, Menu, Section, Table, plain
from spkid.report.style import COLOURS
from spkid.report.summary import INTERVALS, SYSTEM, TRIALS, ranking
from spkid.report.view import TOP, View

_STANDINGS = ["first", "not distinguishable", "worse"], ["#000000", COLOURS[0], "#8c959f"]
CLOSED_SET = (
    "Closed-set: the impostors are the other enrolled speakers, so EER and DCF do not compare "
    "with those of a verification trial list."
)


def ranked(view: View) -> Section | None:
    if not view.ranking:
        return None
    return Section("ranking", "Ranking", CLOSED_SET * view.identifies, [plain(ranking(view))])


def differences(view: View) -> Section | None:
    if not view.scored:
        return None
    options: dict[str, list[Figure | Table]] = {
        m.label: [forest(f"ranking-{m.key}", f"{m.label}, {INTERVALS}", view.scored, Axis.of(m))]
        for m in view.headline
    }
    text = f"Intervals come from {view.facts['resamples']:,} resamples of the speakers."
    top, *others = view.scored
    if not (tested := [row for row in others if row["verdict"] not in (*TOP, "")]):
        return Section("differences", "Intervals", text, [Menu("Show", options)])
    metric = view.metric
    title = f"{metric.name} minus the first's" + " (points)" * (metric.scale == 100)
    caption = f"Paired differences from {top['system']}, with simultaneous 95 % intervals"
    rows = [top | {"series": "first"}, *(row | {"series": row["verdict"]} for row in tested)]
    axis, own = Axis.of(metric), options[metric.label][0]
    columns = [
        SYSTEM,
        metric.column(key="difference", title=title),
        Column("p_value", "p, corrected", "p"),
        Column("verdict", "Verdict"),
    ]
    paired = axis._replace(key="difference", title=title)
    options[metric.label] = [  # a verdict speaks of the named metric alone
        forest(own.name, own.caption, rows, axis, *_STANDINGS),
        forest("differences", caption, rows, paired, *_STANDINGS, zero=True),
        Table("differences", caption, columns, tested, short=True),
    ]
    text += (
        " Each system is compared with the first on the same resamples, so two systems can be "
        "distinguishable although their own intervals overlap. The test is corrected for all pairs "
        "of systems. Not distinguishable does not mean equal: more speakers might tell them apart."
    )
    return Section("differences", "What is distinguishable", text, [Menu("Show", options)])


def other_metrics(view: View) -> Section | None:
    if not view.scored:
        return None
    actual = {metric.key for metric in CALIBRATION}
    columns = {}
    for key, metric in view.metrics.items():
        title = metric.title.removeprefix("Closed-set ")
        group = "Closed-set" * (title != metric.title)
        columns[key] = metric.column(title=title, group=group, interval=not view.identifies)
    rows, asked = view.scored, view.facts.get("min_dcf", {})  # `spkid score --dcf`
    for point in list(next(iter(asked.values()), ()))[len(POINTS) :]:
        columns[point] = Column(point, "minDCF", ".3f", note=parameters(*point.split(",")[:3]))
        rows = [row | {point: asked.get(row["system"], {}).get(point)} for row in rows]
    free = [column for key, column in columns.items() if key not in actual]
    free.sort(key=lambda column: column.key == "min_cllr")  # after all the costs
    tables = [Table("metrics", "Metrics that need no calibration", [SYSTEM, *free, *TRIALS], rows)]
    text = (
        "EER is that of the ROC's convex hull. Challenges publish the interpolated one, which is "
        "never lower. Costs are normalised, so that rejecting every trial costs 1."
    )
    if calibrated := [row for row in view.scored if row["cllr"] is not None]:
        fixed = [column for key, column in columns.items() if key in actual]
        caption = "Metrics that take scores for log-likelihood ratios"
        tables.append(Table("calibration", caption, [SYSTEM, *fixed], calibrated))
        if view.facts["task"] == "scores":
            text += " Actual costs and Cllr mean nothing unless a file holds natural-log ratios."
    return Section("metrics", "All metrics", text, [plain(*tables)])
