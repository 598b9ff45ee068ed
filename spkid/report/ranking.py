"""The sections that rank systems: by the named metric, by paired tests, and by the other metrics."""

from spkid.report.charts import Axis, forest
from spkid.report.metrics import CALIBRATION
from spkid.report.parts import Column, Figure, Menu, Section, Table, plain
from spkid.report.summary import INTERVALS, SYSTEM, ranking
from spkid.report.view import TOP, View

_STANDINGS = ["first", "not distinguishable", "worse", "not tested"]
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
    rows = [
        row | {"series": "first" if row["verdict"] in TOP else row["verdict"] or "not tested"}
        for row in view.scored
    ]
    metric, top = view.metric, rows[0]["system"]
    tested = [row for row in rows if row["difference"] is not None and row["verdict"] not in TOP]
    paired: list[Figure] = []
    tables = []
    text = f"Intervals come from {view.facts['resamples']:,} resamples of the speakers."
    if tested:
        title = f"{metric.name} minus the first's" + " (points)" * (metric.scale == 100)
        axis = Axis.of(metric)._replace(key="difference", title=title)
        caption = f"Paired differences from {top}, with simultaneous 95 % intervals"
        first = rows[0] | {"difference": 0.0, "difference_low": None, "difference_high": None}
        paired.append(forest("differences", caption, [first, *tested], axis, _STANDINGS, zero=True))
        columns = [
            SYSTEM,
            metric.column(key="difference", title=title),
            Column("p_value", "p, corrected", "p"),
            Column("verdict", "Verdict"),
        ]
        tables.append(plain(Table("differences", caption, columns, tested)))
        text += (
            " Each system is compared with the first on the same resamples, so two systems can be "
            "distinguishable although their own intervals overlap. The test is corrected for all "
            "pairs of systems. Not distinguishable does not mean equal: more speakers might tell "
            "them apart."
        )
    options = {}
    for m in view.headline:
        caption = f"{m.label}, {INTERVALS}"
        figure = forest(f"ranking-{m.key}", caption, rows, Axis.of(m), _STANDINGS)
        if m is not metric or not tested:  # a verdict speaks of the named metric alone
            figure = forest(
                figure.name, caption, [r | {"series": ""} for r in rows], Axis.of(m), [""]
            )
        options[m.label] = [figure, *paired * (m is metric)]
    title = "What is distinguishable" if tested else "Intervals"
    return Section("differences", title, text, [Menu("Show", options), *tables])


def other_metrics(view: View) -> Section | None:
    if not view.scored:
        return None
    actual = {metric.key for metric in CALIBRATION}
    columns = {key: metric.column(interval=False) for key, metric in view.metrics.items()}
    counts = [Column("targets", "Targets", ",d"), Column("nontargets", "Non-targets", ",d")]
    free = [column for key, column in columns.items() if key not in actual]
    tables = [
        Table("metrics", "Metrics that need no calibration", [SYSTEM, *free, *counts], view.scored)
    ]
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
