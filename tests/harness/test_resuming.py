"""The cache, and runs that are broken off for real."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import spkid
from spkid.harness.running.cache import Cache

QUICK = {"populations": "all", "samples": "all", "repeats": 1, "progress": False}
FIGURES = ["system", "accuracy", "eer", "eer_low", "min_dcf10", "verdict", "p_value"]
#: Plugins that log their work. A solver waits for as long as a file named for its C exists.
LOGGED = """
import os, time
from pathlib import Path
import helper
from spkid.features import MFCC
from spkid.solvers import Pegasos

def log(line):
    with open(Path(__file__).with_name("log"), "a") as file:
        print(line, file=file)

class Feature(MFCC):
    def extract(self, samples, rate):
        log("extract")
        return super().extract(samples, rate)

class Solver(Pegasos):
    def solve(self, problem):
        if problem.X.shape[1] != 8:  # not the warm-up
            log(f"C={self.C}")
            while (gate := Path(__file__).with_name(f"wait{self.C}")).exists():
                gate.with_name("waiting").write_text(str(os.getppid()))
                time.sleep(0.1)
        yield from super().solve(problem)
"""
COMMAND = [
    sys.executable,
    "-m",
    "spkid",
    "bench",
    "--populations=all",
    "--samples=all",
    "--repeats=1",
]
GRID = "--solvers=logged.py:Solver[C=2,3,4]"


@pytest.fixture(autouse=True)
def _plugins(_own_folder, tmp_path, monkeypatch):
    Path("logged.py").write_text(LOGGED)
    Path("lib").mkdir()
    Path("lib/helper.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))


def work():
    """What the plugins have done since it was last asked."""
    Path("log").touch()
    lines = Path("log").read_text().split()
    Path("log").unlink()
    return lines


def wait_for(path, *processes):
    deadline = time.monotonic() + 240
    while not (Path(path).exists() and Path(path).stat().st_size):
        assert time.monotonic() < deadline
        assert all(process.poll() is None for process in processes)
        time.sleep(0.1)


def assert_same_figures(one, other):
    tables = (pd.read_csv(Path(folder, "results.csv"))[FIGURES] for folder in (one, other))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_only_what_changed_is_computed_again(recordings):
    def run(corpus, values):
        grid = {"features": "logged.py:Feature", "solvers": f"logged.py:Solver[C={values}]"}
        return spkid.bench(corpus, reducers="none", **grid, **QUICK).results, work()

    first, done = run(recordings("c"), "2,3")
    assert done == ["extract"] * 18 + ["C=2", "C=3"]
    moved, done = run(shutil.move("c", "moved"), "4,3,2")
    assert done == ["C=4"]
    assert moved["train_seconds"].tolist()[:0:-1] == first["train_seconds"].tolist()
    samples, rate = soundfile.read(path := "moved/ann/day0/0.wav")
    soundfile.write(path, samples[::-1], rate)
    assert run("moved", "2")[1] == ["extract", "C=2"]
    Path("lib/helper.py").write_text("changed = True")
    assert run("moved", "2")[1] == ["extract"] * 18 + ["C=2"]


def test_damage_is_a_miss_and_never_a_wrong_value():
    entries = {key: key.encode() * 5000 for key in "abc"}
    with Cache() as cache:
        cache.put(entries)
    (file,) = cache.folder.glob("*.sqlite")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE entries SET value = ? WHERE key = 'b'", [b"c" * 5000])
    with Cache() as cache:
        assert cache.get(entries).keys() == {"a", "c"}
    whole = file.read_bytes()
    for damaged in (whole[:5000], whole[:100] + bytes(len(whole)), b"junk" * 999):
        file.write_bytes(damaged)
        with Cache() as cache:
            assert cache.get(entries).items() <= entries.items()
            cache.put(entries)
            assert cache.get(entries) == entries


def test_the_cache_is_cut_to_its_size_and_clearing_spares_other_files(cli, monkeypatch):
    with Cache() as cache:
        for number in range(10):
            cache.put({str(number): bytes(100_000)})
    (cache.folder / "mine.txt").write_text("mine")
    monkeypatch.setenv("SPKID_CACHE_SIZE", "350kB")
    assert ": 3 entries, 0.3 MB" in cli("cache").stdout
    with Cache() as cache:
        assert cache.get(list("0123456789")).keys() == set("789")
    assert ": 0 entries" in cli("cache", "--clear").stdout
    assert (cache.folder / "mine.txt").read_text() == "mine"


def test_two_runs_share_a_cache_at_once(recordings):
    command = [*COMMAND, recordings("c"), "--reducers=none", "--solvers=cvm"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda out: subprocess.run([*command, "--out", out], check=True), "ab"))
    assert_same_figures("a", "b")


def test_a_run_goes_on_after_ctrl_c_and_kill_9(embeddings):
    command = [*COMMAND, embeddings, GRID]
    for value, how in ((3, signal.SIGINT), (4, signal.SIGKILL)):
        Path(f"wait{value}").touch()
        process = subprocess.Popen(
            [*command, "--out=o"],
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for("waiting", process)
        os.killpg(process.pid, how)
        process.wait()
        assert work() == [f"C={value - 1}", f"C={value}"]
        for name in (f"wait{value}", "waiting"):
            Path(name).unlink()
    subprocess.run([*command, "--out=o"], check=True)
    assert work() == ["C=4"]
    assert not list(Path(os.environ["SPKID_CACHE"]).glob("spkid-run-*"))
    subprocess.run([*command, "--out=unbroken", "--fresh"], check=True)
    assert len(work()) == 3
    assert_same_figures("o", "unbroken")


def test_a_run_goes_on_after_the_disk_refuses_more(embeddings, cli):
    """A limit on the size of files stops the cache after some cells, and then the report."""

    def limited(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    arguments = [*COMMAND[3:], embeddings, GRID]
    cli(*arguments, "--out=unbroken")
    size = Cache().usage().size
    cli("cache", "--clear")
    work()
    for limit, message in ((size - 20_000, "to the cache"), (size + 50_000, "cannot write to o")):
        done = cli(*arguments, "--out=o", preexec_fn=limited(limit))
        assert done.returncode == 2
        assert message in done.stderr
        assert "Traceback" not in done.stderr
        assert not Path("o").exists()
    assert work() == ["C=2", "C=3", "C=4", "C=4"]
    assert cli(*arguments, "--out=o").returncode == 0
    assert work() == []
    assert_same_figures("o", "unbroken")


def test_a_cluster_that_loses_a_worker_gives_the_local_figures(recordings):
    dask, processes = Path(sys.executable).with_name("dask"), []

    def start(*arguments):
        processes.append(subprocess.Popen(arguments, start_new_session=True))
        return processes[-1]

    command = [*COMMAND, recordings("c"), GRID, "--reducers=none"]
    alone = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    try:
        wait_for("s.json", start(dask, "scheduler", *alone, "--port=0", "--scheduler-file=s.json"))
        address = pd.read_json("s.json", typ="series")["address"]
        workers = [
            start(dask, "worker", address, *alone, "--no-nanny", "--nthreads=1") for _ in "ab"
        ]
        Path("wait3").touch()
        run = start(*command, "--scheduler", address, "--out=cluster")
        wait_for("waiting", run)
        (busy,) = (w for w in workers if str(w.pid) == Path("waiting").read_text())
        os.killpg(busy.pid, signal.SIGKILL)
        Path("wait3").unlink()
        assert run.wait(240) == 0
    finally:
        for process in processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    assert work().count("C=3") >= 3  # for two features, and once more
    subprocess.run([*command, "--out=local", "--fresh"], check=True)
    assert_same_figures("cluster", "local")
