import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import vl_convert

import spkid
from spkid import SpkidError
from spkid.corpus.spoken import spoken_digits, write_noises
from spkid.harness.digits.noises import Noises
from spkid.harness.digits.systems import PRESETS, resolve_systems
from spkid.report import run_page
from spkid.report.parts import Figure
from spkid.report.read import read_run

SMALL = "window=20,hop=5,exemplars=500,noise_exemplars=100"
SYSTEMS = ["gmm-hmm", "gmm-hmm-multi", f"sparse[{SMALL}]", f"sparse-hybrid[{SMALL}]"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Synthetic digits, and three odd tests: silent, shorter than a window, and of a new word."""
    folder, rows = tmp_path_factory.mktemp("digits"), []
    for number, utterance in enumerate(spoken_digits(20, 3).utterances):
        samples, rate = utterance.sound.read()
        soundfile.write(folder / f"{number}.wav", samples, rate)
        split = "test" if number >= 48 else "train"
        rows.append((f"{number}.wav", utterance.speaker, split, utterance.text))
    soundfile.write(folder / "silent.wav", np.zeros(rate), rate)
    for name, index in (("short", 0), ("new", 1)):
        samples = spoken_digits(1, 2, seed=9).utterances[index].sound.read()[0]
        soundfile.write(
            folder / f"{name}.wav", samples[5000:7000] if name == "short" else samples, rate
        )
    odd = {"silent": "one two", "short": "one", "new": "eleven"}
    rows += [(f"{name}.wav", "odd", "test", text) for name, text in odd.items()]
    table = pd.DataFrame(rows, columns=["path", "speaker", "split", "text"])
    table.to_csv(folder / "manifest.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    return write_noises(tmp_path_factory.mktemp("noise"))


@pytest.fixture(scope="module")
def run(corpus, noise, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPKID_CACHE", str(folder / "cache"))
        settings = {"noise": noise, "snrs": 0, "systems": SYSTEMS, "progress": False}
        return spkid.digits(corpus, out=folder / "out", **settings)


def draw_all(folder):
    page = run_page(read_run(folder))
    figures = {name: item for item, name in page.named().items() if isinstance(item, Figure)}
    return {name: vl_convert.vegalite_to_svg(item.complete()) for name, item in figures.items()}


def test_every_system_hears_the_digits_and_noise_costs_some(run):
    results = run.results
    assert (results["status"] == "ok").all()
    table = results.pivot(index="recogniser", columns="noise", values="word_accuracy")
    assert table.shape == (4, 3)
    assert (table["clean"] > 0.6).all()
    assert table["seen"]["gmm-hmm"] < min(table["clean"]["gmm-hmm"], table["seen"]["sparse-hybrid"])
    errors = results[["substitutions", "deletions", "insertions"]].sum(axis=1)
    np.testing.assert_allclose(
        results["word_accuracy"], (1 - errors / results["words"]).astype(float)
    )
    assert run.tables["transcripts"]["errors"].sum() == errors.sum()
    assert results["verdict"].isin(["best", "leader"]).sum() == 3


def test_odd_utterances_are_scored_and_named(run):
    silent, short, new = (
        run.tables["transcripts"].iloc[place::15].fillna({"heard": ""}) for place in (12, 13, 14)
    )
    assert (set(silent["heard"]), set(silent["errors"])) == ({""}, {2})
    assert set(short["errors"]) <= {0, 1}
    assert (new["errors"] > 0).all()
    warnings = " ".join(run.facts["warnings"])
    assert "training never has them: eleven" in warnings
    assert "1 utterances are silent" in warnings


def test_the_report_is_rebuilt_and_draws_a_separation(run):
    page = run.report.read_text()
    assert spkid.rebuild_report(run.out).read_text() == page
    assert "Speech exemplars" in draw_all(run.out)["separation"]
    other = shutil.copytree(run.out, "other")
    assert "Side by side" in spkid.rebuild_report(run.out, other, export=False).read_text()


def test_a_grid_on_held_out_speakers_hears_no_test_speech_and_repeats(corpus, noise, cli):
    corpus = shutil.copytree(corpus, "corpus")
    for number in range(48, 60):
        Path(corpus, f"{number}.wav").unlink()
    grid = f"sparse[{SMALL},speech_sparsity=0,2,noise_sparsity=0,1]"
    flags = ("--noise", noise, "--snrs", "5", "--held-out", "--each-noise", "--systems", grid)
    done = cli("digits", corpus, *flags, "--out", "one")
    assert done.returncode == 0, done.stderr
    assert "training speaker, held out" in " ".join(done.stdout.split())
    results = pd.read_csv("one/results.csv")
    assert set(results["noise"]) == {"clean", "babble", "rumble"}
    assert results.groupby("noise")["word_accuracy"].nunique().max() > 1
    assert "Noise sparsity" in draw_all(Path("one"))["sparsity"]
    assert cli("digits", "one/study.toml", "--out", "two").returncode == 0
    assert Path("two/results.csv").read_text() == Path("one/results.csv").read_text()


@pytest.mark.parametrize("held_out", [False, True])
def test_no_tested_noise_is_known(noise, held_out):
    known, tested = Noises.open(noise, False, held_out)
    half = 5 if held_out else 10
    spans = [[n.recordings[0].clip().span()[1:3] for n in part] for part in (known, tested["seen"])]
    assert spans == [[(0, half)] * 2, [(half, 2 * half)] * 2]
    assert ("unseen" in tested) != held_out


def test_a_noise_folder_that_would_mislead_is_refused(noise):
    with pytest.raises(SpkidError, match="has no folder seen/"):
        Noises.open(noise / "seen", False, False)
    copy = shutil.copytree(noise, Path("noise"))
    shutil.copy(copy / "seen/babble.wav", copy / "unseen/crowd.wav")
    with pytest.raises(SpkidError, match="repeats recordings of seen/: crowd"):
        Noises.open(copy, False, False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("sprase", "did you mean 'sparse'"),
        ("gmm-hmm[window=20]", "has no parameters"),
        ("sparse[windows=20]", "did you mean 'window'"),
        ("sparse[exemplars=0]", "exemplars cannot be 0"),
        ("sparse[window=2]", "hop of 3"),
    ],
)
def test_bad_systems_are_named(text, said):
    with pytest.raises(SpkidError, match=said):
        resolve_systems([text], "cpu")


def test_the_presets_spell_out_the_papers_experiments():
    counts = [len(resolve_systems(preset["systems"], "cpu")) for preset in PRESETS.values()]
    assert counts == [2, 2, 6, 49, 7, 4, 4]


@pytest.mark.skipif(any(map(importlib.util.find_spec, ("cupy", "torch"))), reason="may have a GPU")
def test_asking_for_a_missing_gpu_is_one_message(cli):
    done = cli("digits", "--device", "cuda")
    assert (done.returncode, "no GPU can be used" in done.stderr) == (2, True)
    assert not Path("results").exists()


def test_tests_of_training_speech_and_missing_transcripts_are_refused(corpus):
    table = pd.read_csv(corpus / "manifest.csv").iloc[[0, 1, 2, 50]]
    table["path"] = [corpus / name for name in table["path"]]
    leak = pd.concat([table, table[:1].assign(split="test")])
    for rows, said in (
        (leak, "repeats or overlaps"),
        (table.assign(text=[*"11", "", "1"]), "empty"),
    ):
        rows.to_csv("m.csv", index=False)
        with pytest.raises(SpkidError, match=said):
            spkid.digits("m.csv", progress=False)
