"""The time to write and export the default study's report, and its size."""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import best_time, header, row, seconds

import spkid

# In a fresh process, so that the report's imports count. Every run has imported pandas before.
_FRESH = """
import sys, time, pathlib, pandas
began = time.perf_counter()
from spkid.report import report_files
imports = time.perf_counter() - began
from spkid.report.read import read_run
run = read_run(pathlib.Path(sys.argv[1]))
began = time.perf_counter()
report_files(run)
print(imports + time.perf_counter() - began)
"""


def run():
    with tempfile.TemporaryDirectory() as folder:
        done, out = spkid.bench(out=Path(folder, "run"), progress=False), Path(folder, "paper")
        command = [sys.executable, "-c", _FRESH, done.out]
        written = min(float(subprocess.check_output(command)) for _ in range(3))
        exported, _ = best_time(
            lambda: spkid.rebuild_report(done.out, out=out, overwrite=True, progress=False), most=1
        )
        header("rows", "CSV files and page, s", "page, MB", "figures", "export, s")
        megabytes = f"{done.report.stat().st_size / 1e6:.1f}"
        figures = len(list(out.glob("figures/*.pdf")))
        row(len(done.results), seconds(written), megabytes, figures, seconds(exported))
