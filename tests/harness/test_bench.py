"""Whole runs, through the Python interface."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from llreval.quick_eval import tarnon_2_eer
from sklearn.svm import LinearSVC
from spkid.solvers import DualCD

import spkid
from spkid.svm import objective

QUICK = {"populations": "all", "samples": "all", "repeats": 1, "progress": False}
FIGURES = [
    "system",
    "experiment",
    "population",
    "samples",
    "repeat",
    "accuracy",
    "eer",
    "min_dcf10",
    "eer_high",
]


def test_a_stored_study_gives_the_same_figures_on_other_threads():
    grid = {"reducers": "mpca,mlfa", "populations": [3], "samples": [4], "repeats": 2}
    first = spkid.bench(
        "synthetic[speakers=8,utterances=10,seconds=1]", jobs=2, progress=False, **grid
    )
    second = spkid.bench(first.out / "study.toml", jobs=1, fresh=True, progress=False)
    assert (first.out, second.out) == (Path("results/synthetic"), Path("results/synthetic-2"))
    pd.testing.assert_frame_equal(first.results[FIGURES], second.results[FIGURES])
    assert (first.results["threads"].max(), second.results["threads"].max()) == (2, 1)
    assert len(first.results) == 16 * 4
    assert (first.results["status"] == "ok").all()
    assert (first.results["fit_seconds"] > first.results["train_seconds"]).all()

    stored = pd.read_csv(first.out / "results.csv")
    pd.testing.assert_frame_equal(stored[FIGURES], first.results[FIGURES], check_dtype=False)
    assert json.loads((first.out / "run.json").read_text())["format"] == 1
    last = first.curves[first.curves["run"] == 0].groupby("system", sort=False).last()
    main = stored[stored["experiment"] == "main"].set_index("system")
    np.testing.assert_allclose(
        last[["accuracy", "seconds"]], main[["accuracy", "train_seconds"]], 1e-6
    )
    assert set(first.curves["run"]) == {0, 1}
    assert (first.curves["lower_bound"] <= first.curves["optimum"] * (1 + 1e-5)).all()
    assert (first.curves["optimum"] <= first.curves["objective"] * (1 + 1e-6)).all()
    assert first.curves.groupby(["system", "run"])["seconds"].is_monotonic_increasing.all()


def test_the_figures_equal_those_worked_out_with_other_libraries(vectors):
    X, y = vectors(20, 30, spread=0.6)
    is_test = np.arange(len(y)) % 3 == 0
    np.savez("train.npz", embeddings=X[~is_test] + 1, speakers=y[~is_test])
    np.savez("test.npz", embeddings=X[is_test] + 1, speakers=y[is_test])
    run = spkid.bench(
        "train.npz", test="test.npz", solvers="cvm[tol=1e-6]", norm="none,tnorm", **QUICK
    )
    X = X - X[~is_test].mean(axis=0)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    raw = LinearSVC(tol=1e-8).fit(X[~is_test], y[~is_test]).decision_function(X[is_test])
    normed = (raw - raw.mean(axis=1, keepdims=True)) / raw.std(axis=1, keepdims=True)
    is_target = y[is_test, None] == np.arange(20)
    for row, scores in zip(run.results.itertuples(), (raw, normed), strict=True):
        assert row.accuracy == pytest.approx(np.mean(scores.argmax(axis=1) == y[is_test]))
        assert row.eer == pytest.approx(
            tarnon_2_eer(scores[is_target], scores[~is_target]), abs=1e-3
        )


def test_other_test_speech_changes_nothing_that_was_fitted(recordings):
    recordings("train", each=6)
    recordings("test", sessions=0, seconds=0.7)
    first = spkid.bench("train", test="test", solvers="pegasos", **QUICK)
    shutil.rmtree("test")
    recordings("test", ("cy", "ann"), sessions=0, each=5, seconds=0.5)
    second = spkid.bench("train", test="test", solvers="pegasos", **QUICK)
    assert first.curves["objective"].tolist() == second.curves["objective"].tolist()
    assert first.results["accuracy"].tolist() != second.results["accuracy"].tolist()


def test_shuffled_labels_score_at_chance(recordings):
    speakers = [f"s{n}" for n in range(10)]
    paths = sorted(recordings("c", speakers, sessions=5, each=12).rglob("*.wav"))
    labels = np.random.default_rng(0).permutation([path.parts[1] for path in paths])
    with Path("shuffled.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "speaker"), *zip(paths, labels, strict=True)])
    shuffled = spkid.bench("shuffled.csv", **QUICK).results
    assert shuffled["accuracy"].mean() == pytest.approx(0.1, abs=0.04)
    assert shuffled["accuracy"].max() < 0.2
    assert shuffled["eer"].min() > 0.4
    assert spkid.bench("c", solvers="cvm", **QUICK).results["accuracy"].min() > 0.35


def test_the_smallest_corpus_runs_every_feature(recordings):
    recordings("c", ("a", "b"), sessions=0, each=2)
    run = spkid.bench("c", features="pitch,pitch-literal,spectrum,mfcc", progress=False)
    assert (run.results["status"] == "ok").all()
    assert "flatters" in run.report.read_text()
    assert "With 2 non-target trials" in run.report.read_text()


def test_a_lossless_copy_across_a_given_split_is_named(recordings):
    recordings("c/train")
    recordings("c/test", seconds=0.7)
    soundfile.write(
        "c/test/bob/copy.flac", *soundfile.read("c/train/ann/day1/2.wav", dtype="int16")
    )
    for side in ("train", "test"):
        soundfile.write(f"c/{side}/cy/silence.wav", np.zeros(8000), 8000)
    with pytest.raises(spkid.SpkidError, match=r"1 test .*copy\.flac \(as .*day1/2\.wav\)"):
        spkid.bench("c", **QUICK)
    assert not Path("results").exists()


def test_class_weights_follow_speakers_names_and_tnorm_spares_a_pair(vectors):
    X, y = vectors(4, 40, spread=0.4)
    np.savez("e.npz", embeddings=X, speakers=y + 1, split=["train", "test"] * 80)
    grid = {"solvers": "dualcd[class_weight={1:5}]", "norm": "none,tnorm", "populations": 2}
    run = spkid.bench("e.npz", **QUICK | grid)
    train = X[::2] - X[::2].mean(axis=0)
    train /= np.linalg.norm(train, axis=1, keepdims=True)
    model = DualCD(class_weight={1: 5}, tol=1e-5)
    problem = model.pose(train, y[::2] + 1)
    best = objective(problem, model.fit(train, y[::2] + 1).coef_, model.intercept_).mean()
    assert run.curves["optimum"][0] == pytest.approx(best, rel=1e-4)
    assert run.results["eer"][2] == run.results["eer"][3]


def test_a_folder_that_cannot_be_made_is_refused_before_any_work():
    with pytest.raises(spkid.SpkidError, match=r"cannot write to .*too long"):
        spkid.bench("missing", out="x" * 300)


def test_an_earlier_run_is_replaced_only_when_asked(embeddings):
    Path("out").mkdir()
    Path("out/results.csv").write_text("mine")
    Path("out/notes.txt").write_text("mine")
    with pytest.raises(spkid.SpkidError, match="already holds results"):
        spkid.bench(embeddings, out="out")
    assert Path("out/results.csv").read_text() == "mine"
    run = spkid.bench(embeddings, out="out", overwrite=True, **QUICK)
    assert run.results["solver"].tolist() == ["cosine", "plda", "dualcd"]
    assert Path("out/results.csv").read_text().startswith("system,")
    assert Path("out/notes.txt").read_text() == "mine"


def test_readers_reach_their_targets_with_no_sign_of_a_leak(data):
    run = spkid.bench(data / "readers", reducers="mpca,none", **QUICK)
    best = run.results.groupby(["features", "reducer"])["accuracy"].max()
    assert 0.18 <= best["pitch"].max() < 0.5
    assert best["mfcc", "none"] >= 0.70
    assert (run.facts["tests"], run.facts["warnings"]) == (579, [])


def test_a_hand_written_study_is_never_replaced(embeddings, tmp_path):
    text = f"# mine\ncorpus = '{embeddings}'\nsolvers = 'cosine'\n"
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(spkid.SpkidError, match="by hand"):
        spkid.bench("study.toml", out=".", overwrite=True)
    assert (tmp_path / "study.toml").read_text() == text


def test_overwriting_leaves_nothing_of_the_earlier_run_and_all_else(embeddings, tmp_path):
    run = spkid.bench(embeddings, solvers="cosine", samples="all", populations="all", out="run")
    (run.out / "notes.csv").write_text("mine")
    spkid.bench(run.out / "study.toml", out="run", overwrite=True)
    (tmp_path / "scores.txt").write_text("a a 2 target\na b 1 nontarget\n")
    spkid.score("scores.txt", out="run", overwrite=True)
    assert not (run.out / "study.toml").exists()
    assert (run.out / "notes.csv").read_text() == "mine"
