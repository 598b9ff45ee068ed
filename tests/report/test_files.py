"""A run's files: written, read back, rebuilt, compared and exported."""

import csv
import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from spkid import SpkidError, rebuild_report
from spkid.report import figure_svg, report_files, run_page
from spkid.report.axes import Axis
from spkid.report.latex import escape
from spkid.report.read import read_run
from spkid.report.shades import tiles
from spkid.report.style import to_svg

TWO = ["mfcc / pfa / cvm", "pitch / pfa / cvm"]
NAMES = ["</script>", "=1+1", "007", "NA", "[a]_%&#$^~\\{", "-x--y"]
RETYPED = {"ok": "ok ", "main": "Main", "target": "TARGET ", "": " "}


def resave(path, change=lambda rows: rows, above="", **dialect):
    rows, text = list(csv.reader(io.StringIO(path.read_text()))), io.StringIO()
    csv.writer(text, **dialect).writerows(change(rows))
    path.write_bytes((above + text.getvalue()).encode("utf-8-sig"))


def test_every_name_comes_back_and_none_is_a_formula(synthetic_run, saved):
    random, letters = np.random.default_rng(0), [*"=+-@'\",; \t\r\n0a", "e\u0301", "é", "語"]
    names = NAMES + ["".join(random.choice(letters, random.integers(1, 5))) for _ in range(300)]
    run = synthetic_run(NAMES, "scores", names=names)
    folder = saved(run)
    for name, table in read_run(folder).tables.items():
        pd.testing.assert_frame_equal(table, run.tables[name].replace("", np.nan), check_exact=True)
    with (folder / "speakers.csv").open(newline="", encoding="utf-8") as file:
        assert not any(re.match(r"\s*[=+@-]", field) for row in csv.reader(file) for field in row)


def german(rows):
    def number(field):
        if not re.fullmatch(r"-?[\d.]+(e-\d+)?", field):
            return field
        return f"{float(field):,}".removesuffix(".0").translate(str.maketrans(",.", ".,"))

    return [list(map(number, row)) for row in rows]


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"quoting": csv.QUOTE_ALL, "above": "My results\r\n\r\n"},
        {"delimiter": ";", "change": german},
        {"change": lambda rows: [[RETYPED.get(field, field) for field in row] for row in rows]},
        {"delimiter": "\t", "change": lambda rows: [[*row[::-1], "mine"] for row in rows] + [[""]]},
    ],
)
def test_the_page_is_rebuilt_as_it_was_after_a_spreadsheet(synthetic_run, saved, form):
    folder = saved(synthetic_run(TWO))
    tables = "results curves reducers det cmc distributions speakers openset"
    names = {"report.html", "study.toml", "run.json", *(f"{name}.csv" for name in tables.split())}
    assert {path.name for path in folder.iterdir()} == names
    before = (folder / "report.html").read_text()
    for path in folder.glob("*.csv"):
        resave(path, **form)
    for name in ("det", "cmc", "openset", "speakers"):
        path = folder / f"{name}.csv"
        lines, top = path.read_text().splitlines(), 1 + form.get("above", "").count("\n")
        path.write_text("\n".join(lines[:top] + sorted(lines[top:])))
    assert (rebuild_report(folder).read_text() == before) is True  # spares pytest a long diff


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("results.csv", ",600,", ",6.000,", "results.csv, line 2: targets is '6.000'"),
        ("results.csv", "accuracy_low", "low", "lacks or repeats accuracy_low"),
        ("results.csv", ",main,", ",mian,", "line 2: experiment is 'mian'"),
        ("speakers.csv", ",0.5,", ",50,", "line 2: error_rate is '50', not a fraction"),
        ("speakers.csv", ",0.5,", ",#DIV/0!,", "not a number"),
        ("cmc.csv", "\nmfcc", "\n1,mfcc", "line 2: 4 fields under 3 columns"),
        ("run.json", '"format": 1', '"format": 2', "upgrade spkid"),
        ("run.json", '"accuracy"', '"speed"', '"metric"'),
        ("run.json", "{", "", "not valid JSON"),
        ("study.toml", "=", "", "study.toml"),
    ],
)
def test_damage_is_named(synthetic_run, saved, name, old, new, said):
    path = saved(synthetic_run(TWO)) / name
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(SpkidError, match=re.escape(said)):
        rebuild_report(path.parent)


def test_lost_rows_and_changed_names_are_said(synthetic_run, saved):
    folder = saved(synthetic_run(["007", "b"], "scores"))
    (folder / "det.csv").unlink()
    resave(
        folder / "speakers.csv",
        lambda rows: [["7", *row[1:]] if row[0] == "007" else row for row in rows[:-1]],
    )
    page = rebuild_report(folder).read_text()
    assert "det.csv is missing" in page
    assert "speakers.csv has 3 rows, but the run wrote 4" in page
    assert "speakers.csv names systems that results.csv lacks: 7." in page


def test_only_a_runs_own_page_is_replaced_unasked(synthetic_run, saved):
    run = synthetic_run(["a"], "scores")
    one, other = saved(run, "one"), saved(run, "other")
    (one / "report.html").write_text("mine")
    for runs, out in (([one], None), ([one], other), ([one, other], other)):
        with pytest.raises(SpkidError, match="--overwrite"):
            rebuild_report(*runs, out=out)
    assert (one / "report.html").read_text() == "mine"
    assert not (other / "figures").exists()
    assert rebuild_report(one, overwrite=True).read_text() == report_files(run)["report.html"]
    with pytest.raises(SpkidError, match="given twice"):
        rebuild_report(one, other / ".." / "one")
    with pytest.raises(SpkidError, match=r"holds no run\.json"):
        rebuild_report(one.parent)


def test_a_comparison_claims_no_test_and_says_what_differs(synthetic_run, saved, monkeypatch):
    one = saved(synthetic_run(TWO), "a/run")
    other = saved(synthetic_run(TWO, "verification", 2, corpus="others"), "b/run")
    (other / "study.toml").write_text("seed = 1")
    monkeypatch.chdir(one.parent)
    written = rebuild_report(one, other, export=False)
    assert written.as_posix() == "results/comparison/report.html"
    page = written.read_text()
    for said in ("not paired-tested", "others (b/run)", "tasks differ", "machines or", ": seed."):
        assert said in page
    assert "Verdict" not in page


@pytest.fixture
def exported(synthetic_run, saved, tmp_path):
    folder = saved(synthetic_run(NAMES, "scores", names=NAMES))
    return rebuild_report(folder, out=tmp_path / "paper", progress=False).parent


def test_figures_export_with_their_names(exported):
    figures = sorted((exported / "figures").glob("*.svg"))
    assert len(figures) == 5
    for path in figures:
        assert {*NAMES, "Synthetic data"} <= set(ElementTree.parse(path).getroot().itertext())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_one_figure_stands_alone(synthetic_run):
    page = run_page(synthetic_run())

    def texts(name, **options):
        return set(ElementTree.fromstring(figure_svg(page, name, **options)).itertext())

    said = {"Closed-set DET curves", "Synthetic data", "Closed-set miss rate (%)", *TWO}
    assert said < (chosen := texts("det", systems=TWO))
    assert sum(" / " in text for text in chosen) == 2
    assert "Others are grey" in texts("det") - chosen
    one = texts("figure-7-population-accuracy-pfa", systems=TWO[:1], title="<Mine>")
    assert {"<Mine>", "mfcc", "cvm"} < one
    assert not {"pitch", "bmrm"} & one
    with pytest.raises(SpkidError, match="did you mean 'cmc'"):
        figure_svg(page, "cnc")
    with pytest.raises(SpkidError, match="unknown system 'mfcc'"):
        figure_svg(page, "det", systems=["mfcc"])


def test_latex_is_escaped():
    assert escape("a_b 5% \\x{}") == r"a\_b 5\% \textbackslash{}x\{\}"
    assert escape("[1]--<\n") == r"{[}1{]}-{}-\textless{}\textbackslash{}n"


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no TeX")
def test_the_tables_compile_and_print_the_names(exported):
    tables = "".join(rf"\input{{tables/{path.name}}}" for path in (exported / "tables").iterdir())
    (exported / "all.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        rf"\includegraphics{{figures/det}}{tables}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=exported, check=True, input=b"")
    printed = subprocess.check_output(["pdftotext", "all.pdf", "-"], cwd=exported).decode()
    for name in ("</script>", "=1+1", "007", "NA", "-x--y"):
        assert f"speakers of {name}. Synthetic data." in printed


def test_a_grid_of_shades_has_its_scale():
    cells = [{"system": "a", "panel": "p", "x": [1, 2], "y": [1, 1], "z": [0, 9]}]
    figure = tiles("grid", "", cells, Axis("x", "X"), Axis("y", "Y"), Axis("z", "Level"), (99, 99))
    svg = to_svg(figure.complete())
    assert (svg.count(">Level<"), svg.count("<linearGradient")) == (1, 1)
