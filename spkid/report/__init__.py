"""Tables in; CSV, charts and HTML out."""

from spkid.report.columns import COLUMNS
from spkid.report.page import render
from spkid.report.run import Run
from spkid.report.single import run_page
from spkid.report.terminal import print_summary

__all__ = ["FILES", "Run", "print_summary", "report_files"]

#: Every name that a run on speakers may write.
FILES = (
    "report.html",
    *(f"{name}.csv" for name in COLUMNS),
    "study.toml",
    "run.json",
)


def report_files(run: Run) -> dict[str, str]:
    """The name and text of every file in a run's folder."""
    return run.files() | {"report.html": render(run_page(run))}
