"""The published studies are current, and those for licensed corpora run on their layouts."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import spkid
from spkid.corpus import SyntheticUtterance
from spkid.corpus.spoken import write_noises
from spkid.harness.digits.systems import resolve_systems

REPORTS = Path(__file__).parents[1] / "reports"


def placed(study):
    """A copy whose `../../data` is the test's own."""
    Path("data").mkdir()
    Path("reports/study").mkdir(parents=True)
    return shutil.copy(REPORTS / study, "reports/study")


@pytest.mark.parametrize("study", sorted(REPORTS.glob("*/study.toml")), ids=lambda p: p.parent.name)
def test_each_study_is_published_whole(study):
    results = pd.read_csv(study.with_name("results.csv"))
    assert not results["status"].isin(["failed", "skipped"]).any()
    settings = tomllib.loads(study.read_text())
    for key, column in (("populations", "population"), ("samples", "samples"), ("snrs", "snr")):
        if isinstance(settings.get(key), list):
            assert {*settings[key]} <= {*results[column]}
    assert list(study.parent.glob("*.svg"))
    assert f"({study.parent.name}/README.md)" in (REPORTS / "README.md").read_text()


def test_published_figures_come_again(data):
    study = placed("samples-real/study.toml")
    Path("data/digits").symlink_to(data / "digits")
    again = spkid.bench(study, reducers="mpca", solvers="cvm", progress=False).results
    published = pd.read_csv(REPORTS / "samples-real/results.csv")
    both = again.merge(published, on=["system", "samples"])
    assert len(both) == 14
    for metric in ("accuracy", "eer"):  # another processor may round a few of 300 tests otherwise
        np.testing.assert_allclose(both[f"{metric}_x"], both[f"{metric}_y"], atol=0.011)


@pytest.mark.parametrize("paper", ["journal", "conference"])
def test_timits_studies_run_on_its_sample(data, paper):
    study = placed(f"licensed/timit-{paper}.toml")
    Path("data/TIMIT").symlink_to(data / "timit-sample")
    results = spkid.phones(study, progress=False).results
    assert (results["status"] == "ok").all()
    assert results["accuracy"].max() > 0.3


def test_sre10s_study_runs_on_synthetic_voices_in_its_layout():
    study, root = placed("licensed/sre10.toml"), Path("data/SRE10/eval")
    for folder in ("data/phone", "train", "keys"):
        (root / folder).mkdir(parents=True)
    for who, call in np.ndindex(4, 4):
        samples, rate = SyntheticUtterance(0, who, call, 0).read()
        path = root / f"data/phone/{'abcd'[who]}{'wxyz'[call]}.sph"
        soundfile.write(path, np.column_stack([samples, 0 * samples]), rate, format="NIST")
    models = [
        (10 + n, who, call) for n, (who, call) in enumerate(a + b for a in "abcd" for b in "wxy")
    ]
    files = {
        "train/core.trn": (f"{model} m phone/{who}{call}.sph:A" for model, who, call in models),
        "keys/core.modelkey.csv": (f"{model},{who}" for model, who, _ in models),
        "keys/core-core.trialkey.csv": (
            f"{model},{other}z,a,{'non' * (other != who)}target,Y{',Y' * 9}"
            for model, who, _ in models
            for other in "abcd"
        ),
    }
    for name, lines in files.items():
        (root / name).write_text("\n".join(lines))
    run = spkid.bench(study, populations="all", samples="all", repeats=1, progress=False)
    assert (run.facts["enrolled"], run.facts["tests"], len(run.results)) == (12, 4, 36)
    assert run.results["accuracy"].notna().all()


def test_aurora_2s_study_runs_on_synthetic_voices_in_its_layout():
    study, root = placed("licensed/aurora-2.toml"), Path("data/Aurora-2")
    for who, name in enumerate(["train/FAA", "train/MAB", "train/FAC", "test/MAD"]):
        for index, digits in enumerate(["1Z", "Z1", "11"]):
            path = root / f"{name}_{digits}A.08"
            path.parent.mkdir(parents=True, exist_ok=True)
            (SyntheticUtterance(0, who, 0, index).read()[0][::2] * 32767).astype(">i2").tofile(path)
    write_noises(root / "noise")
    assert len(resolve_systems(tomllib.loads(Path(study).read_text())["systems"], "cpu")) == 7
    run = spkid.digits(study, systems="gmm-hmm", progress=False)  # the paper's updates are slow
    assert run.results["words"].tolist() == [6] * 5
