"""The report in a real browser, with the network off."""

import pytest

import spkid
from spkid.harness.output.folder import write_folder
from spkid.report import report_files

NAMES = ("</script><img src=x onerror=alert(1)>", "=1+1", "007", "NA", "__proto__", "a\"b'\\{{c}}")
FEW = [f"{features} / pfa / {solver}" for features in ("pitch", "mfcc") for solver in ("a", "b")]


@pytest.fixture(scope="module")
def paper(synthetic_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    write_folder(folder, report_files(synthetic_run()))
    return folder / "report.html"


def settled(page):
    page.wait_for_selector("body[data-drawn]")


def assert_drawn(page):
    """Every chart in view has marks of its data, and fits the window."""
    counts = page.locator(".chart:visible").evaluate_all(
        "charts => charts.map(chart => chart.querySelectorAll('.role-mark path').length)"
    )
    assert min(counts) > 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return len(counts)


def column(page, section, number):
    rows = page.locator(f"#{section} table:visible").first.locator("tbody tr:visible")
    return rows.locator(f"td:nth-child({number})").all_inner_texts()


def test_the_papers_figures_and_tables_are_drawn(visit, paper):
    page = visit(paper)
    captions = " ".join(page.locator("figcaption:visible").all_inner_texts())
    for name in [*(f"Figure {n}." for n in range(1, 8)), "Table I.", "Table II.", "Table III."]:
        assert captions.count(name) == 1
    assert assert_drawn(page) == 2 + 4 * 3 + 7
    assert page.locator(".chart:visible", has_text="Synthetic data").count() == 21
    for first_screen in ("h1:text('synthetic')", ".findings", ".warnings", "td:text('leader')"):
        assert page.locator(first_screen).first.bounding_box()["y"] < 500


def test_sorting_filtering_highlighting_and_menus(visit, synthetic_run, saved):
    run = synthetic_run(FEW)
    main = run.tables["results"].query("experiment == 'main'")
    page = visit(saved(run) / "report.html")
    assert column(page, "ranking", 1) == list(main.sort_values("accuracy")["system"])[::-1]
    for ascending in (True, False):
        page.click("#ranking button:text('Solver (s)')")
        ordered = main.sort_values("train_seconds", ascending=ascending)
        assert column(page, "ranking", 1) == list(ordered["system"])

    legend = page.locator("[data-name=det] .role-legend-label")
    page.fill("#filter", "PITCH / b, mfcc")
    settled(page)
    assert {*column(page, "ranking", 1)} == {*legend.all_text_contents()} == {*FEW[1:]}
    page.check(f"#ranking label:has-text('{FEW[1]}') input")
    settled(page)
    assert legend.all_text_contents() == [FEW[1]]
    assert page.inner_text("#speakers figcaption:visible").count(FEW[1]) == 1
    with page.expect_download() as saving:
        page.click("#ranking .save")
    assert [name in saving.value.path().read_text() for name in FEW] == [False, True, True, True]
    with page.expect_download() as saving:
        page.click("[data-name=det] .save")
    assert FEW[1] in saving.value.path().read_text()

    page.click("#clear")
    for option in (1, 2):
        for menu in page.locator("label:has-text('Show') select").all():
            menu.select_option(index=option)
        page.select_option("#convergence select", index=1)
        settled(page)
        assert_drawn(page)
    assert page.locator("#samples .chart:visible", has_text="P_tar=0.001").count() == 1
    page.fill("#filter", "no such system")
    settled(page)
    assert page.locator(".chart:visible").count() == 0


@pytest.mark.parametrize("task", ["identification", "verification"])
def test_names_stay_text_on_a_phone(visit, synthetic_run, saved, task):
    systems = [f"{NAMES[0]} / pfa / {name}" for name in NAMES] if task[0] == "i" else NAMES
    run = synthetic_run(systems, task, names=NAMES[:4], corpus=NAMES[0], warnings=list(NAMES))
    page = visit(spkid.rebuild_report(saved(run)), width=380)
    assert_drawn(page)
    assert page.locator("img").count() == 0
    assert {*column(page, "ranking", 1)} == {*systems}
    assert {*column(page, "speakers", 1)} == {*column(page, "speakers", 4)} == {*NAMES[:4]}
    assert {*page.locator("[data-name=det] .role-legend-label").all_text_contents()} == {*systems}


def test_a_comparison_draws(visit, synthetic_run, saved, tmp_path):
    runs = saved(synthetic_run(FEW), "a"), saved(synthetic_run(FEW[1:]), "<b>")
    page = visit(spkid.rebuild_report(*runs, out=tmp_path / "both", export=False))
    assert assert_drawn(page) == 3
    assert page.locator("#ranking .titles:visible th").all_inner_texts() == ["System", "a", "<b>"]
    assert column(page, "ranking", 3).count("–") == 1


def test_a_run_on_phones_is_drawn_and_exported(visit):
    classifiers, corpus = "sr-nbs-svm,knn[segments=150,none]", "synthetic[speakers=11,utterances=3]"
    run = spkid.phones(corpus, classifiers=classifiers, snrs=10, progress=False)
    page = visit(run.report.absolute())
    assert assert_drawn(page) == 2 + 2 + 1 + 1 + 1
    assert page.locator("#confusions .chart:visible .mark-rect path").count() > 14
    spkid.rebuild_report(run.out, export=True, progress=False)
    assert (run.out / "figures/confusions-knn.pdf").stat().st_size > 1000
