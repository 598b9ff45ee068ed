import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import spkid
from spkid import plugins
from spkid.harness.plugins import installed

QUICK = {"populations": "all", "samples": "all", "repeats": 1, "progress": False}
FAULTY = """
import os, signal, time
import numpy as np
import spkid
from spkid.features import MFCC
from spkid.reducers import NoReduction
from spkid.solvers import DualCD

def misbehave(how, value):
    if how == "raise":
        raise RuntimeError("out of ideas")
    if how == "hang":
        time.sleep(600)
    if how == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "exit":
        raise SystemExit(0)
    print("chatter")
    return value * np.nan if how == "nan" else value

@spkid.svm.with_parameters()
class Solver(spkid.Solver):
    how: str = "well"
    def solve_binary(self, X, y):
        yield misbehave(self.how, y @ X), 0.0

class Reducer(NoReduction):
    def __init__(self, how="well"):
        self.how = how
    def transform(self, X):
        return misbehave(self.how, super().transform(X))

class Feature(spkid.Feature):
    def __init__(self, how="well"):
        self.how = how
    def extract(self, samples, rate):
        return misbehave(self.how, samples[: 3 + (samples[0] > 0) * (self.how == "ragged")])

class Dies(Solver):
    def __init__(self):
        misbehave("kill", 0)

class Missing(Solver):
    def unavailable(self):
        return "install it first"

class Unseeded(DualCD):
    def fit(self, X, y):
        self.random_state = None
        return super().fit(X, y)

class Scribbles(DualCD):
    def fit(self, X, y):
        X *= 1.01
        return super().fit(X, y)

class WrongC(DualCD):
    def solve(self, problem):
        for W, b in super().solve(problem):
            yield W / 2, b / 2

class Peeks(NoReduction):
    def transform(self, X):
        return X - X.mean(axis=0)
"""
REASONS = {
    "raise": "RuntimeError: out of ideas",
    "nan": "NaN",
    "kill": "SIGKILL",
    "exit": "SystemExit",
}


@pytest.fixture(autouse=True)
def _faulty(_own_folder):
    Path("faulty.py").write_text(FAULTY)


@pytest.mark.parametrize("kind", ["solver", "reducer", "feature"])
def test_a_faulty_plugin_fails_only_its_own_cells(recordings, cli, kind):
    grid = {"feature": "mfcc", "reducer": "none", "solver": "cosine"}
    grid[kind] = f"faulty.py:{kind.title()}[how={','.join(REASONS)},well]"
    flags = [part for name, value in grid.items() for part in (f"--{name}s", value)]
    done = cli("bench", recordings("c"), *flags, "--populations=all", "--samples=all", "--out=o")
    assert done.returncode == 1
    assert "chatter" not in done.stdout
    assert "Traceback" not in done.stderr
    results = pd.read_csv("o/results.csv")
    assert results["status"].tolist() == ["failed"] * 4 + [
        "unconverged" if kind == "solver" else "ok"
    ]
    for reason, note in zip(REASONS.values(), results["note"], strict=False):
        assert reason in note
        assert reason in Path("o/report.html").read_text().partition("<nav>")[0]


def test_a_hang_a_skip_and_a_time_budget_are_each_reported(embeddings):
    solvers = (
        "faulty.py:Solver[how=hang],faulty.py:Missing,faulty.py:Solver[max_seconds=1e-9],cosine"
    )
    spkid.bench(embeddings, solvers="faulty.py:Solver", **QUICK)  # compiles what is shared
    results = spkid.bench(embeddings, solvers=solvers, timeout=8, **QUICK).results
    assert results["status"].tolist() == ["failed", "skipped", "stopped at max_seconds", "ok"]
    assert results["note"].tolist()[:2] == [
        "no result within the timeout of 8 s",
        "install it first",
    ]


def test_a_plugin_that_dies_as_it_is_built_is_named(embeddings):
    with pytest.raises(spkid.SpkidError, match="Dies: its process died"):
        spkid.bench(embeddings, solvers="faulty.py:Dies", **QUICK)


def test_plugins_that_stop_short_or_misshape_their_scores_say_so(embeddings):
    short = [f"{plugins.new('mine')}[max_iter=1]", "sklearn-sgd[max_iter=1]"]
    pairs = "sklearn.svm:SVC[decision_function_shape=ovo]"
    results = spkid.bench(embeddings, solvers=[*short, pairs], **QUICK).results
    assert results["status"].tolist() == ["stopped at max_iter", "unconverged", "failed"]
    assert ", 28), not (" in results["note"][2]


def test_a_run_in_which_every_cell_fails_still_reports(recordings):
    run = spkid.bench(recordings("c"), features="faulty.py:Feature[how=ragged]", **QUICK)
    assert (run.results["status"] == "failed").all()
    assert "the same shape for every utterance" in run.report.read_text()


def test_classifiers_and_peers_get_curves_from_refits(embeddings):
    names = [
        "sklearn.linear_model:LogisticRegression",
        "sklearn.naive_bayes:GaussianNB",
        "liblinear",
    ]
    run = spkid.bench(
        embeddings, solvers=names, reducers="sklearn.decomposition:PCA[n_components=9]", **QUICK
    )
    assert run.results["accuracy"].min() > 0.7
    points = run.curves.groupby("solver").size()
    assert points[names[0]] > 2
    assert points[names[1]] == 1
    gaps = run.curves[run.curves["solver"] == "liblinear"]["gap"]
    assert gaps.iloc[0] > 3 * gaps.iloc[-1] > 0


@pytest.mark.parametrize("kind", ["solver", "reducer", "feature"])
def test_a_new_plugin_passes_its_checks_and_runs(cli, recordings, kind):
    assert "my-own.py:MyOwn" in cli("plugins", "new", "my-own", "--kind", kind).stdout
    checked = cli("plugins", "check", "my-own.py:MyOwn")
    assert checked.returncode == 0
    assert {line.split()[0] for line in checked.stdout.splitlines()} == {"passed"}
    grid = {"features": "mfcc", "reducers": "none", "solvers": "cvm", f"{kind}s": "my-own.py:MyOwn"}
    assert spkid.bench(recordings("c", sessions=10), **grid, **QUICK).results["accuracy"][0] > 0.6
    with pytest.raises(spkid.SpkidError, match="exists"):
        plugins.new("my-own")


@pytest.mark.parametrize(
    ("plugin", "failing"),
    [
        ("Unseeded", "seeds"),
        ("Scribbles", "input left unchanged"),
        ("WrongC", "convergence"),
        ("Peeks", "utterances scored alone"),
    ],
)
def test_each_check_catches_its_fault(plugin, failing):
    outcomes = plugins.check(f"faulty.py:{plugin}")
    assert [outcome.check for outcome in outcomes if outcome.status == "failed"] == [failing]


@pytest.mark.filterwarnings("ignore")
def test_every_built_in_plugin_keeps_the_contract():
    from spkid.harness.contract import CHECKS, _run
    from spkid.harness.plugins import resolve

    ran = [
        _run(plugin, check)
        for kind, checks in CHECKS.items()
        for name in installed(kind).keys() - {"onnx"}  # which needs a model
        for plugin in resolve(kind, name)
        for check in checks
    ]
    assert sum(isinstance(found, str) and found.startswith("gap") for found in ran) >= 7


def test_another_package_registers_a_solver(cli, embeddings, tmp_path):
    Path("acme").mkdir()
    plugins.new("acme/acme_svm")
    Path("acme/pyproject.toml").write_text(
        '[project]\nname = "acme"\nversion = "1"\n'
        '[project.entry-points."spkid.solvers"]\nacme = "acme_svm:AcmeSvm"\n'
    )
    install = "-m uv pip install --quiet --offline --no-build-isolation --target site ./acme"
    subprocess.run([sys.executable, *install.split()], check=True)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert ["solver", "acme", "acme"] in [
        line.split()[:3] for line in cli("plugins", "list", env=env).stdout.splitlines()
    ]
    assert cli("bench", embeddings, "--solvers=acme", "--out=o", env=env).returncode == 0
    assert pd.read_csv("o/results.csv")["gap"][0] < 2e-3


def test_nothing_is_imported_from_the_working_folder_unasked(cli, embeddings):
    for name in ("acme", "sklearn", "numpy", "loky", "random", "multiprocessing", "signal"):
        Path(f"{name}.py").write_text("open('imported', 'w')")
    assert cli("bench", embeddings, "--solvers=acme:X").returncode == 2
    assert (
        cli(
            "bench", embeddings, "--solvers=liblinear", "--samples=all", "--populations=all"
        ).returncode
        == 0
    )
    assert not Path("imported").exists()
