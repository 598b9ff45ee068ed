"""The time to write a run's files in a fresh process, for a study of the default size."""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import best_time, header, row, seconds

import spkid
from spkid.harness.rebuild import report
from spkid.report.read import read_run

_FRESH = """
import pickle, sys, time
import pandas
began = time.perf_counter()
from spkid.report import Run, report_files
report_files(Run(*pickle.load(sys.stdin.buffer)))
print(time.perf_counter() - began)
"""


def run():
    with tempfile.TemporaryDirectory() as folder:
        done = spkid.bench(out=Path(folder, "run"), progress=False)
        saved = read_run(done.out)
        given = pickle.dumps((saved.tables, saved.facts, saved.study))
        command = [sys.executable, "-c", _FRESH]
        fresh = min(float(subprocess.check_output(command, input=given)) for _ in range(3))
        out = Path(folder, "paper")
        exported, _ = best_time(lambda: report(done.out, out=out, progress=False), most=1)
        header("rows", "files and page, with imports but pandas, s", "MB", "figures", "export, s")
        megabytes = f"{done.report.stat().st_size / 1e6:.1f}"
        figures = len(list(out.glob("figures/*.pdf")))
        row(len(done.results), seconds(fresh), megabytes, figures, seconds(exported))
