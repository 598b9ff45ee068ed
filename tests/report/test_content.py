"""What the report says, whatever draws it."""

import json
import re
from itertools import product

import numpy as np
import pytest

import spkid
from spkid.metrics import OPERATING_POINTS, Comparison
from spkid.report import Run, print_summary, report_files
from spkid.report.columns import COLUMNS
from spkid.report.latex import latex
from spkid.report.metrics import metrics
from spkid.report.parts import Figure, Table
from spkid.report.single import run_page
from spkid.report.timing import pareto_front


def items(run):
    return {(type(item), name): item for item, name in run_page(run).named().items()}


def texts(table):
    return [[cell.text for cell in row] for row in table.cells]


def with_rows(run, **rows):
    return Run.from_rows(rows, run.facts, run.study)


def with_tables(run, **tables):
    return with_rows(run, **{name: table.to_dict("records") for name, table in tables.items()})


def test_the_columns_and_labels_are_those_of_the_metrics():
    assert set(Comparison._fields) < set(COLUMNS["results"])
    for (name, point), kind in product(OPERATING_POINTS.items(), ("min", "act")):
        note = f"C_miss={point.c_miss:g}, C_fa={point.c_fa:g}, P_tar={point.p_target:g}"
        assert metrics("scores")[f"{kind}_{name}"].note == note
        assert f"{kind}_{name}" in COLUMNS["results"]


def test_the_papers_tables_hold_the_results(synthetic_run):
    run = synthetic_run()
    found, results = items(run), run.tables["results"].set_index("system")
    main = results.query("experiment == 'main'")
    assert texts(found[Table, "table-3-eer"])[1][8] == f"{100 * main.eer['mfcc / pfa / cvm']:.2f}"
    five = results.query("samples == 5").accuracy["pitch / mpca / bmrm"]
    assert texts(found[Table, "table-1-samples-mpca"])[1][:3:2] == ["5", f"{100 * five:.1f}"]
    curve = run.tables["curves"].query("system == 'mfcc / pfa / bmrm' and run == 0")
    within = curve.query("seconds <= 0.05").min_dcf10.iloc[-1]
    row = next(row for row in texts(found[Table, "table-2-time-pfa"]) if row[0] == "0.05")
    assert row[6] == f"{within:.3f}"


def test_curves_are_means_over_draws_and_medians_over_seeds(synthetic_run):
    run = synthetic_run(["mfcc / pfa / cvm"])
    found = items(run)
    draws = run.tables["results"].query("experiment == 'population'").groupby("population").accuracy
    [line] = found[Figure, "figure-7-population-accuracy-pfa"].lines
    assert line["x"] == [5, 10, 20, 50, 100]
    assert line["y"][:-1] == pytest.approx(100 * draws.mean(), rel=1e-4)
    gaps = run.tables["curves"].groupby("passes").gap
    [line] = found[Figure, "convergence-passes-pfa"].lines
    for key, expected in (("y", gaps.median()), ("low", gaps.min()), ("high", gaps.max())):
        assert line[key] == pytest.approx(expected, rel=1e-4)


def test_closed_set_rates_and_costs_are_labelled_everywhere(synthetic_run):
    labels = []
    for (kind, name), item in items(synthetic_run()).items():
        if kind is Figure:
            labels += [item.caption, *re.findall(r"'title': (\[.*?\]|'.*?')", str(item.spec))]
        elif item.measured and name != "open-set":
            labels += [item.caption, *(f"{c.group} {c.title} {c.note}" for c in item.columns)]
    rates = [label for label in labels if re.search("EER|DCF|DET|Cllr", label)]
    assert len(rates) > 50
    assert all("closed-set" in label.lower() for label in rates)
    assert all("P_tar" in label for label in rates if "DCF" in label)
    assert "losed-set" not in report_files(synthetic_run(task="verification"))["report.html"]


def test_no_chart_or_table_of_time_mixes_machines(synthetic_run):
    run = synthetic_run(machines=2)
    machine = dict(zip(*(run.tables["results"][key] for key in ("system", "machine")), strict=True))
    timed = 0
    for (kind, name), item in items(run).items():
        if re.search("time|seconds|cost", name):
            parts = item.lines if kind is Figure else item.rows
            systems = {part.get("system") for part in parts}
            systems |= {cell.system for row in getattr(item, "cells", ()) for cell in row}
            [only] = {machine[system] for system in systems - {None}}
            assert only in item.caption
            timed += 1
        elif kind is Table:
            assert not any(column.style == "seconds" for column in item.columns)
    assert timed > 20


@pytest.mark.parametrize("key", ["accuracy", "eer"])
def test_the_pareto_front_is_what_nothing_dominates(key):
    for points in np.random.default_rng(0).integers(1, 6, (50, 9, 2)):
        rows = [{"n": n, "fit_seconds": t, key: value} for n, (t, value) in enumerate(points)]
        costs = points * (1, -1 if key == "accuracy" else 1)
        beaten = [((costs <= own).all(1) & (costs < own).any(1)).any() for own in costs]
        front = pareto_front(rows, metrics("identification")[key])
        assert sorted(row["n"] for row in front) == list(np.flatnonzero(np.logical_not(beaten)))


def test_a_few_systems_are_all_named(synthetic_run):
    for count, named in ((8, 8), (9, 6)):
        det = items(synthetic_run(list("abcdefghi"[:count]), "scores"))[Figure, "det"]
        assert len(det.complete()["params"][0]["value"]) == named


@pytest.mark.parametrize(
    ("systems", "hint"), [(["mfcc / a", "pitch / a"], ": mfcc, pitch"), (["knn"], "")]
)
def test_the_filters_hint_is_the_runs_own(synthetic_run, systems, hint):
    page = report_files(synthetic_run(systems, "scores"))["report.html"]
    assert f'placeholder="Filter systems{hint}"' in page


def test_fifty_systems_stay_small_and_each_feature_is_coloured(synthetic_run):
    names = product(["mfcc", "pitch"], ["mpca", "pfa", "mlfa", "lda", "none"], "abcde")
    run = synthetic_run([" / ".join(name) for name in names])
    assert len(report_files(run)["report.html"].encode()) < 5e6
    lit = items(run)[Figure, "det"].complete()["params"][0]["value"]
    assert len(lit) == 6
    assert {name.split()[0] for name in lit} == {"mfcc", "pitch"}


@pytest.mark.parametrize(
    ("verdicts", "said"),
    [
        (["best", "worse", "worse"], "a is best, with EER 1.00 %"),
        (["leader", "not distinguishable", "worse"], "not distinguishable from b. The other one"),
        (["leader", *["not distinguishable"] * 2], "not distinguishable from any other system."),
        (["", "", ""], "There is no paired test"),
    ],
)
def test_the_finding_follows_the_verdicts(synthetic_run, verdicts, said):
    rows = [
        {"system": name, "experiment": "main", "status": "ok", "eer": eer, "verdict": verdict}
        for name, eer, verdict in zip("abc", (0.01, 0.02, 0.03), verdicts, strict=True)
    ]
    assert said in run_page(with_rows(synthetic_run([], "scores"), results=rows[::-1])).findings[0]


@pytest.mark.parametrize(
    ("task", "row", "said"),
    [
        ("identification", {"status": "failed", "note": "it broke"}, "it broke"),
        ("verification", {"status": "skipped", "note": "not installed"}, "not installed"),
        ("verification", {"status": "ok", "scores": "scores.txt"}, "scores.txt"),
    ],
)
def test_a_run_without_figures_says_why(synthetic_run, capsys, task, row, said):
    rows = [{"system": "a / b / c", "experiment": "main"} | row]
    run = with_rows(synthetic_run([], task), results=rows)
    print_summary(run.tables["results"], run.facts)
    assert said in capsys.readouterr().out
    assert said in report_files(run)["report.html"]
    assert all(kind is Table for kind, _ in items(run))


def test_a_condition_without_figures_has_counts_and_no_chart(synthetic_run):
    run = synthetic_run(["a", "b"], "verification")
    results, det = run.tables["results"], run.tables["det"]
    results.loc[results.condition == "bob", results.filter(regex="eer|dcf").columns] = np.nan
    found = items(with_tables(run, results=results, det=det[det.condition != "bob"]))
    assert texts(found[Table, "conditions"])[-1][2:] == ["–", "–", "600", "60,000"]
    assert (Figure, "det-ann") in found
    assert (Figure, "det-bob") not in found


def test_every_panel_of_a_crowded_figure_has_a_coloured_line(synthetic_run):
    run = synthetic_run([f"mfcc / pfa / {name}" for name in (*"abcdefgh", "cvm")])
    lines = items(run)[Figure, "convergence-passes-pfa"].complete()["datasets"]["lines"]
    assert len({line["panel"] for line in lines if line["lit"]}) == 2


@pytest.mark.parametrize("task", ["identification", "verification"])
def test_any_figure_may_be_missing_or_extreme(synthetic_run, task):
    run, random = synthetic_run(["a / pfa / cvm", "b / pfa / cvm"], task), np.random.default_rng(0)
    for odd in (np.nan, 0.0, 1.0):
        tables = {name: table.copy() for name, table in run.tables.items()}
        for table in (tables["results"], tables["curves"]):
            for key in table.select_dtypes("float64").columns.drop("seconds", errors="ignore"):
                table.loc[random.random(len(table)) < 0.4, key] = odd
        for (kind, _), item in items(with_tables(run, **tables)).items():
            if kind is Figure:
                json.dumps(item.complete(), allow_nan=False)
            else:
                assert "nan" not in str(latex(item, "name"))
        assert "b / pfa / cvm" in report_files(with_tables(run, **tables))["report.html"]


def test_operating_points_that_were_asked_for_are_shown(synthetic_run):
    asked = {"a": dict.fromkeys("wxyz", 0.0) | {"0.1,2,1": 0.25}}
    table = items(synthetic_run(["a"], "scores", min_dcf=asked))[Table, "metrics"]
    assert table.columns[-4].note == "C_miss=2, C_fa=1, P_tar=0.1"
    assert texts(table)[0][-4] == "0.250"


@pytest.mark.parametrize("task", ["identification", "verification"])
@pytest.mark.parametrize("name", ["a", "[bold]x[/bold]\x1b[2J" + "long" * 30])
def test_the_terminal_summary_fits_100_columns(synthetic_run, capsys, task, name):
    run = synthetic_run([f"mfcc / pfa / {name}", "pitch / pfa / cvm"], task)
    print_summary(run.tables["results"], run.facts)
    printed, last = capsys.readouterr().out, run.tables["results"].query("verdict == 'worse'")
    key, digits = ("accuracy", 1) if task == "identification" else ("eer", 2)
    value, low, high = (
        f"{100 * last[key + end].item():.{digits}f}" for end in ("", "_low", "_high")
    )
    assert re.search(rf"pitch / pfa / cvm +{value} \[{low}, {high}\] +worse", printed)
    assert max(map(len, printed.splitlines())) <= 100
    assert name[:14] in printed
    assert "\x1b" not in printed


def test_shared_sessions_are_stated_on_every_figure(tmp_path):
    speakers = np.repeat(list("abcde"), 10)
    vectors = np.random.default_rng(0).normal(size=(50, 8))
    np.savez(tmp_path / "one.npz", embeddings=vectors, speakers=speakers, sessions=speakers)
    settings = {"solvers": "cosine", "populations": "all", "samples": "all", "progress": False}
    page = spkid.bench(tmp_path / "one.npz", out=tmp_path / "run", **settings).report.read_text()
    assert page.count("may share recording sessions") > page.count('<figure class="figure"') > 3
