import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def test_results_go_to_stdout_and_progress_to_stderr(cli, recordings):
    done = cli("bench", recordings("c"), "--solvers", "bmrm", "--solvers", "cvm", "--reducers=none")
    assert done.returncode == 0
    assert "mfcc / none / bmrm" in done.stdout
    assert "pitch / none / cvm" in done.stdout
    assert done.stdout.endswith("Report: results/c/report.html\n")
    assert "Training and scoring" in done.stderr
    written = {path.name for path in Path("results/c").iterdir()}
    assert written >= {"report.html", "results.csv", "curves.csv", "study.toml"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["nowhere"], ["nowhere: no such file or folder"]),
        (["broken"], ["2 files or segments cannot be read", "ann/day0/1.wav", "cy/day1/2.wav"]),
        (["alone"], ["alone: has a single speaker, 'ann'"]),
        (["--reducers", "pcf"], ["unknown reducer 'pcf'", "pfa"]),
        (["study.toml"], ["study.toml: unknown setting 'solver'"]),
    ],
)
def test_bad_input_gives_one_message_and_no_output(cli, recordings, arguments, expected):
    recordings("alone", ["ann"])
    recordings("broken")
    Path("broken/ann/day0/1.wav").write_text("not audio")
    Path("broken/cy/day1/2.wav").write_bytes(b"")
    Path("study.toml").write_text('solver = "cvm"')
    done = cli("bench", *arguments, "--out", "new/out")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("spkid: ") == 1
    assert "Traceback" not in done.stderr
    assert all(part in done.stderr for part in expected)
    assert not Path("new").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing_behind(embeddings, tmp_path, monkeypatch, how):
    Path("slow.py").write_text(
        "import time, spkid\nclass Slow(spkid.Solver):\n"
        "    def solve(self, problem):\n        open('started', 'w')\n        yield time.sleep(600)"
    )
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    command = [
        sys.executable,
        "-m",
        "spkid",
        "bench",
        embeddings,
        "--solvers=slow.py:Slow",
        "--out=o",
    ]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("started").exists() and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(how)
    assert "Traceback" not in process.communicate(timeout=60)[1]  # ends when the worker has too
    assert process.returncode == 128 + how
    assert not Path("o").exists()
    assert not list(Path("scratch").iterdir())
    assert not list(Path(os.environ["SPKID_CACHE"]).glob("spkid-run-*"))


def test_help_loads_no_numeric_library():
    code = "import sys, spkid.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
