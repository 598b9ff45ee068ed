"""The report in a real browser, with the network off."""

import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright

import spkid
from spkid.report import Run

ODD = "=<b>x<script>alert(1)"
TEXT = "</script><img src=x>"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / f"{ODD}.py").write_text(
        "import spkid.solvers\n@spkid.svm.with_parameters()\n"
        "class S(spkid.solvers.DualCD):\n    note: str = ''"
    )
    solvers = ["pegasos", "cvm", f"{folder}/{ODD}.py:S[note='{TEXT}']"]
    corpus = "synthetic[speakers=8,utterances=10,seconds=1]"
    return spkid.bench(corpus, solvers=solvers, out=folder / "out", repeats=2, progress=False)


@pytest.fixture(scope="module")
def page(run):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, complaints = browser.new_context(offline=True).new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url)
        )
        page.goto(run.report.as_uri())
        page.wait_for_selector("body[data-drawn]")
        yield page
        assert complaints == []


def test_the_papers_figures_and_tables_are_drawn(page):
    captions = " ".join(page.locator("figcaption, caption:visible").all_inner_texts())
    for name in [*(f"Figure {n}." for n in range(1, 8)), "Table I.", "Table II.", "Table III."]:
        assert captions.count(name) == 1
    charts = page.locator(".chart").all()
    assert len(charts) == 3 * (2 + 2 + 2 + 4)
    assert all(chart.locator("g.mark-symbol.role-mark path").count() > 1 for chart in charts)
    assert "synthetic voices" in page.locator(".warning").first.inner_text()


def test_the_tables_hold_the_results(page, run):
    main = run.results[run.results["experiment"] == "main"].set_index("system")
    cells = page.locator("#eer tbody tr").nth(1).locator("td").all_inner_texts()
    assert cells[0] == "pfa"
    assert cells[5] == f"{100 * main.loc['mfcc / pfa / cvm', 'eer']:.2f}"
    final = page.locator("#time .table:visible").first.locator("tbody tr").last.locator("td")
    assert final.nth(1).inner_text() == f"{main.loc['pitch / pfa / pegasos', 'min_dcf10']:.3f}"


def test_sorting_filtering_and_menus(page):
    page.click("#ranking button:text('Solver s')")
    seconds = [float(text) for text in page.locator("#ranking td:nth-child(5)").all_inner_texts()]
    assert seconds == sorted(seconds)
    page.fill("#ranking input", "mfcc cvm")
    assert page.locator("#ranking tbody tr:visible").count() == 3
    page.fill("#ranking input", "")
    page.select_option("#samples select.views", "eer")
    page.wait_for_selector("#samples svg text:text('Closed-set EER (%)')")
    page.select_option("#samples select.picks", "mlfa")
    assert page.locator("#samples caption:visible").first.inner_text().endswith("MLFA")


def test_names_stay_text(page, run):
    assert page.locator("#ranking td", has_text=f"{ODD}.py:S[note='{TEXT}']").count() == 6
    assert page.locator("img, b").count() == 0
    with (run.out / "results.csv").open(newline="") as file:
        assert f"'{ODD}.py:S" in {row["solver"] for row in csv.DictReader(file)}


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 380, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 380")
    assert page.locator(".chart svg.marks").first.bounding_box()["width"] < 380


def test_no_text_in_a_csv_can_be_a_formula():
    rows = [{"name": name, "value": -1.5} for name in ("=1+1", "@x", "-a", "'b", "007", "c=d")]
    text = Run.from_rows({"t": rows}, {"t": ["name", "value"]}, {}, "").files()["t.csv"]
    assert text.split() == [
        "name,value",
        *(f"{n},-1.5" for n in ("'=1+1", "'@x", "'-a", "''b", "007", "c=d")),
    ]
