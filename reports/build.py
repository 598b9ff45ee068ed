"""Run the published studies anew, and write each one's tables, figures and page to its folder."""

import argparse
import shutil
from pathlib import Path
from time import perf_counter

from catalogue import STUDIES
from page import write_page

import spkid
from spkid.report import figure_svg, read_run, run_page

HERE = Path(__file__).resolve().parent
RUNS = HERE.parent / "results" / "reports"


def run(name):
    """The whole run, with its HTML report, goes under results/."""
    began, task = perf_counter(), getattr(spkid, STUDIES[name].command)
    done = task(HERE / name / "study.toml", out=RUNS / name, overwrite=True, fresh=True)
    lacking = done.results[done.results["status"].isin(["failed", "skipped"])]
    if len(lacking):
        raise spkid.SpkidError(f"{name}: {lacking['system'].iloc[0]}: {lacking['note'].iloc[0]}")
    (done.out / "seconds.txt").write_text(f"{perf_counter() - began:.0f}")


def publish(name):
    study, source, folder = STUDIES[name], RUNS / name, HERE / name
    found = read_run(source)
    page = run_page(found)
    drawn = {
        figure.file: figure_svg(page, figure.name, systems=figure.systems, title=figure.title)
        for figure in study.figures
    }
    for old in folder.glob("*.svg"):
        old.unlink()
    for file, svg in drawn.items():
        (folder / file).write_text(svg, "utf-8")
    for table in study.files:
        shutil.copy(source / table, folder)
    write_page(folder, study, found, int((source / "seconds.txt").read_text()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(STUDIES), help="by default, all")
    parser.add_argument("--redraw", action="store_true", help="publish the last runs again")
    options = parser.parse_args()
    if unknown := set(options.names) - STUDIES.keys():
        parser.error(f"no study is named {min(unknown)}; choose from {', '.join(STUDIES)}")
    try:
        for name in options.names:
            if not options.redraw:
                run(name)
            publish(name)
            print(f"Wrote reports/{name}", flush=True)
    except spkid.SpkidError as error:
        parser.exit(2, f"{error}\n")
