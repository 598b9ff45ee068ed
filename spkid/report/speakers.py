"""The speaker benchmark's report: the paper's seven figures and three tables, in context."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from spkid.report import paper
from spkid.report.charts import Axis, LineChart
from spkid.report.page import Column, Control, Figure, Section, Table, render
from spkid.report.run import Run
from spkid.report.summary import DCF10, UNSCORED, cautions, introduction, ranking

METRICS = {
    "accuracy": "Accuracy (%)",
    "eer": "Closed-set EER (%)",
    "min_dcf10": "Closed-set minDCF10",
}
LINE = ["row", "column", "series"]  # a system's features, reducers and solver


def speaker_report(run: Run) -> str:
    """The HTML page for a run of the speaker task."""
    results, facts = run.tables["results"], run.facts
    scored = _for_display(results[~results["status"].isin(UNSCORED)])
    curves = _for_display(run.tables["curves"])
    ranked = ranking(results)
    explanation = (
        "Every system on the whole corpus. EER and minDCF10 are closed-set: the impostors are the "
        "other enrolled speakers, so they do not compare with figures from a verification trial "
        f"list. minDCF10 has {DCF10}. The gap is how far the solver stopped from its optimum. No "
        "intervals are given, and a few points between systems may be chance."
    )
    sections: list[Section | None] = [Section("ranking", "Ranking", explanation, tables=[ranked])]
    if len(scored):
        series = list(scored["series"].unique())
        sections += [
            _samples(scored, series),
            _time(curves[curves["run"] == 0], series),
            _equal_errors(scored),
            _population(scored, series),
            _convergence(curves[curves["gap"].notna()], series),
            _reducers(run.tables["reducers"]),
        ]
    sections += [_notes(results), _settings(run)]
    title = (
        f"Speaker identification on {'synthetic voices' if facts['synthetic'] else facts['corpus']}"
    )
    shown = [section for section in sections if section is not None]
    return render(
        title,
        [introduction(facts), *_best(scored, facts["speakers"])],
        cautions(results, facts),
        shown,
    )


def _for_display(table: pd.DataFrame) -> pd.DataFrame:
    parts = pd.DataFrame([name.split(" / ") for name in table["system"]], table.index, LINE)
    return table.assign(accuracy=100 * table["accuracy"], eer=100 * table["eer"]).join(parts)


def _best(scored: pd.DataFrame, speakers: int) -> list[str]:
    main = scored[scored["experiment"] == "main"].sort_values(
        ["accuracy", "eer"], ascending=[False, True]
    )
    leaders = [
        f"{row.accuracy:.1f} % for {row.system}" for row in main.drop_duplicates("row").itertuples()
    ]
    each = " with each feature" if len(leaders) > 1 else ""
    return [
        f"Highest accuracy{each}: {'; '.join(leaders)}. Chance is {100 / speakers:.2g} %."
    ] * bool(leaders)


def _metric_menu(first: str) -> tuple[Axis, Control]:
    return Axis(METRICS), Control("Show", METRICS, first)


def _figures(chart: LineChart, rows: pd.DataFrame, numbers: Mapping[str, int]) -> list[Figure]:
    """A figure for each reducer, with a panel for each feature."""
    return [
        Figure(
            f"Figure {numbers[reducer]}. {reducer.upper()}"
            if reducer in numbers
            else _heading(reducer),
            [
                chart.panel(features, panel, rows[rows["row"] == features])
                for features, panel in figure.groupby("row", sort=False)
            ],
        )
        for reducer, figure in rows.groupby("column", sort=False)
    ]


def _heading(reducer: str) -> str:
    return (
        "No reducer"
        if reducer == "none"
        else reducer.upper()
        if reducer in paper.REDUCERS
        else reducer
    )


def _pivot(
    caption: str,
    rows: pd.DataFrame,
    first: Column,
    metric: str,
    style: str,
    choice: str | None = None,
) -> Table:
    """A row for each value of `first`, and a column for each feature and solver."""
    pairs = rows[["row", "series"]].drop_duplicates().itertuples(index=False, name=None)
    columns = [first, *(Column(pair, pair[1], style, group=pair[0]) for pair in pairs)]
    body = [
        {first.key: key, **part.set_index(["row", "series"])[metric].to_dict()}
        for key, part in rows.groupby(first.key, sort=first.style is not None)
    ]
    return Table(caption, columns, body, choice)


def _by_reducer(
    caption: str, rows: pd.DataFrame, first: Column, metric: str, style: str, usual: str
) -> tuple[list[Table], Control]:
    """A table for each reducer, and the menu that picks one."""
    parts = dict(list(rows.groupby("column", sort=False)))
    tables = [
        _pivot(f"{caption}: {_heading(r)}", part, first, metric, style, r)
        for r, part in parts.items()
    ]
    options = {reducer: _heading(reducer) for reducer in parts}
    return tables, Control("Reducer", options, usual if usual in parts else next(iter(parts)))


def _samples(scored: pd.DataFrame, series: Sequence[str]) -> Section | None:
    rows = scored[scored["experiment"] != "population"]
    if rows.empty:
        return None
    metric, menu = _metric_menu("accuracy")
    x = Axis(
        {"samples": "Enrolment utterances a speaker, at most"}, ticks=sorted(set(rows["samples"]))
    )
    chart = LineChart(x, metric, series)
    first = Column("samples", "Samples", "d")
    tables, control = _by_reducer("Table I. Accuracy (%)", rows, first, "accuracy", ".1f", "mpca")
    return Section(
        "samples",
        "Against samples a speaker",
        "Each speaker enrols a random subset of their utterances, each subset inside the next. "
        "The test speech stays the same. Click a solver in a legend to pick it out.",
        _figures(chart, rows, {"mpca": 1, "pfa": 2, "mlfa": 3}),
        menu,
        [*tables, paper.TABLE_I],
        control,
    )


def _time(curves: pd.DataFrame, series: Sequence[str]) -> Section | None:
    if curves.empty:
        return None
    metric, menu = _metric_menu("min_dcf10")
    chart = LineChart(Axis({"seconds": "Training time (s)"}, log=True), metric, series)
    ladder = np.outer(10.0 ** np.arange(-5, 7), (1, 2, 5)).ravel()
    first, last = np.searchsorted(ladder, curves["seconds"].agg(["min", "max"]))
    reached = pd.concat(
        curves[curves["seconds"] <= limit]
        .drop_duplicates("system", keep="last")
        .assign(limit=limit)
        for limit in ladder[first : last + 1]
    ).sort_index(kind="stable")
    caption = "Table II. Closed-set minDCF10 of the latest model within each time"
    tables, control = _by_reducer(
        caption, reached, Column("limit", "Seconds", "g"), "min_dcf10", ".3f", "pfa"
    )
    return Section(
        "time",
        "Against training time",
        "Each curve is one training run for all speakers. The clock counts the solver alone: it "
        f"starts after compiling, and stops while a model is scored. minDCF10 has {DCF10}.",
        _figures(chart, curves, {"mpca": 4, "pfa": 5, "mlfa": 6}),
        menu,
        [*tables, paper.TABLE_II],
        control,
    )


def _equal_errors(scored: pd.DataFrame) -> Section:
    main = scored[scored["experiment"] == "main"]
    table = _pivot("Table III. Closed-set EER (%)", main, Column("column", "Reducer"), "eer", ".2f")
    text = (
        "The EER of the ROC's convex hull, on the whole corpus. The paper's figures, here and "
        "above, come from another corpus, and are shown for reference only."
    )
    return Section("eer", "By reducer and solver", text, tables=[table, paper.TABLE_III])


def _spread(
    rows: pd.DataFrame, keys: list[str], columns: Sequence[str], middle: str
) -> pd.DataFrame:
    """Each group's middle value in these columns, with its least and greatest."""
    groups = rows.groupby(keys, sort=False)[list(columns)]
    parts = [groups.agg(middle), groups.min().add_suffix("_low"), groups.max().add_suffix("_high")]
    return pd.concat(parts, axis=1).reset_index()


def _population(scored: pd.DataFrame, series: Sequence[str]) -> Section | None:
    rows = _spread(
        scored[scored["experiment"] != "samples"], [*LINE, "population"], list(METRICS), "mean"
    )
    if rows.empty:
        return None
    metric, menu = _metric_menu("accuracy")
    x = Axis({"population": "Enrolled speakers"}, log=True, ticks=sorted(set(rows["population"])))
    chart = LineChart(x, metric, series)
    text = (
        "Random subsets of the speakers, each inside the next, with every stage fitted anew. "
        "Lines are the mean over the draws, and bands their range."
    )
    return Section(
        "population", "Against population", text, _figures(chart, rows, {"pfa": 7}), menu
    )


def _convergence(curves: pd.DataFrame, series: Sequence[str]) -> Section | None:
    if curves.empty:
        return None
    curves = curves.assign(
        gap=curves[["gap", "gap_floor"]].max(axis=1),
        point=curves.groupby(["system", "run"]).cumcount(),
        row=curves["row"] + ", " + curves["problem"],
    )
    # A run that has ended stays at its last point, so that the band always covers every run.
    longest = curves.groupby("system")["point"].transform("max")
    is_last = curves["point"] == curves.groupby(["system", "run"])["point"].transform("max")
    curves = curves.loc[curves.index.repeat(1 + is_last * (longest - curves["point"]))]
    curves = curves.assign(point=curves.groupby(["system", "run"]).cumcount().to_numpy())
    rows = _spread(curves, [*LINE, "point"], ["gap", "seconds", "passes"], "median")
    titles = {"seconds": "Training time (s)", "passes": "Passes over the data"}
    chart = LineChart(
        Axis(titles, log=True), Axis({"gap": "Gap, (P − P*) / P*"}, log=True), series, "x"
    )
    text = (
        "Each objective has its own panel. P* is DualCD's certified lower bound, and no gap is "
        "drawn below 100 times that certificate's own. Lines are the median over seeds, and bands "
        "their range. A pass is one look at every vector for every speaker. A plateau is a solver "
        "at work on its working sets, before a screening brings the vectors that they lack."
    )
    menu = Control("Against", titles, "seconds")
    return Section("convergence", "Convergence", text, _figures(chart, rows, {}), menu)


def _reducers(diagnostics: pd.DataFrame) -> Section:
    columns = [
        Column("front_end", "Front end"),
        Column("inputs", "Inputs", "d"),
        Column("outputs", "Outputs", "d"),
        Column("variance_kept", "Variance kept %", ".1%"),
        Column("iterations", "Iterations", "d"),
        Column("heywood", "Heywood cases", "d"),
        Column("kmo", "KMO", ".2f"),
        Column("bartlett_p", "Bartlett's p", ".3f"),
        Column("seconds", "Fit s", "seconds"),
    ]
    text = (
        "Fitted on the enrolment speech of the whole corpus. A KMO under 0.6 is usually held too "
        "low for factor analysis. Both tests are undefined for a singular correlation matrix."
    )
    return Section(
        "reducers", "Reducers", text, tables=[Table("", columns, diagnostics.to_dict("records"))]
    )


def _notes(results: pd.DataFrame) -> Section | None:
    noted = results[results["note"].fillna("") != ""]
    if noted.empty:
        return None
    rows = noted.groupby(["system", "status"], sort=False).agg(
        cells=("note", "size"), note=("note", "first")
    )
    columns = [
        Column("system", "System"),
        Column("status", "Status"),
        Column("cells", "Cells", "d"),
        Column("note", "First note"),
    ]
    table = Table("", columns, rows.reset_index().to_dict("records"), filterable=True)
    return Section(
        "notes",
        "Failures and warnings",
        "By system. results.csv has the note of each cell.",
        tables=[table],
    )


def _settings(run: Run) -> Section:
    versions = ", ".join(f"{name} {number}" for name, number in run.facts["versions"].items())
    threads = run.tables["results"]["threads"].max()
    text = (
        f"Measured on {run.facts['machine']}{'' if pd.isna(threads) else f', {threads} threads'}; "
        f"{versions}. To run it again: spkid bench study.toml"
    )
    return Section("settings", "Settings", text, code=run.study)
