"""Verification from a trial list, on synthetic speakers."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
from llreval.quick_eval import tarnon_2_eer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import spkid

LEARNED = {"trials": "trials", "background": "background.npz", "progress": False}


def write_trials(pairs, y):
    lines = (f"u{a} u{b} {'target' if y[a] == y[b] else 'nontarget'}\n" for a, b in pairs)
    Path("trials").write_text("".join(lines))


def read_scores(run, row=0):
    return pd.read_csv(run.out / run.results["scores"][row], sep=" ", header=None)


@pytest.fixture
def voices(vectors):
    """Ten speakers on trial and thirty in the background, with six utterances each."""
    X, y = vectors(40, 6, spread=1.0)
    X = normalize(X + 0.1)
    np.savez("e.npz", embeddings=X[:60], speakers=y[:60], ids=[f"u{n}" for n in range(60)])
    np.savez("background.npz", embeddings=X[60:], speakers=y[60:])
    pairs = np.random.default_rng(0).permutation(
        [(a, b) for a in range(0, 60, 2) for b in range(1, 60, 2)]
    )
    write_trials(pairs, y)
    return SimpleNamespace(X=X, y=y, pairs=pairs, is_target=y[pairs[:, 0]] == y[pairs[:, 1]])


def test_with_no_background_it_is_cosine_and_score_reads_it_back(voices, cli):
    done = cli("verify", "e.npz", "--trials", "trials", "--out", "o")
    assert done.returncode == 0
    scores, (one, other) = pd.read_csv("o/scores.txt", sep=" ", header=None), voices.pairs.T
    assert scores[0].tolist() == [f"u{n}" for n in one]
    expected = (voices.X[one] * voices.X[other]).sum(axis=1)
    np.testing.assert_allclose(scores[2], expected, atol=1e-6)
    (row,) = pd.read_csv("o/results.csv").itertuples()
    assert row.protocol == "verification"
    assert row.eer == pytest.approx(
        tarnon_2_eer(expected[voices.is_target], expected[~voices.is_target])
    )
    again = json.loads(cli("score", "o/scores.txt", "--key", "trials", "--json").stdout)
    assert again["eer"] == pytest.approx(row.eer)


def test_svms_and_norms_equal_those_worked_out_with_other_libraries(voices):
    solvers = "cosine,cvm[tol=1e-7],dualcd[loss=squared_hinge,class_weight=balanced,tol=1e-7]"
    solvers += ",sklearn.svm:LinearSVC[tol=1e-8]"
    run = spkid.verify("e.npz", solvers=solvers, norm="none,tnorm,asnorm[top=20]", **LEARNED)
    assert (run.results["status"] == "ok").all()
    X, (one, other) = voices.X, voices.pairs.T
    raw = (X[one] * X[other]).sum(axis=1)

    def standard(rows, top):
        cohort = np.sort(X[rows] @ X[60:].T)[:, -top:]
        return (raw - cohort.mean(axis=1)) / cohort.std(axis=1)

    expected = {1: standard(other, 180), 2: (standard(one, 20) + standard(other, 20)) / 2}
    X = normalize(X - X[60:].mean(axis=0))
    for row, weights in ((3, None), (6, "balanced")):
        peer = LinearSVC(tol=1e-8, class_weight=weights)
        all_ = {
            a: peer.fit(np.r_[X[60:], X[[a]]], [0] * 180 + [1]).decision_function(X)
            for a in set(one)
        }
        expected[row] = [all_[a][b] for a, b in voices.pairs]
    expected[9], expected[10] = expected[3], read_scores(run, 4)[2]
    for row, scores in expected.items():
        np.testing.assert_allclose(
            read_scores(run, row)[2], scores, atol=0.02 if row == 10 else 2e-3
        )


def test_a_trial_scores_the_same_whatever_else_is_listed(voices):
    grid = {"reducers": "lda", "solvers": "plda,bmrm[tol=1e-5]", "norm": "asnorm+calibrate"}
    whole = spkid.verify("e.npz", **grid, **LEARNED)
    assert (whole.results["cllr"] < 1.5 * whole.results["min_cllr"]).all()
    Path("trials").write_text("".join(f"u{a} u{b}\n" for a, b in voices.pairs[:7]))
    few = spkid.verify("e.npz", **grid, **LEARNED)
    assert few.results["eer"].isna().all()
    for row, tolerance in enumerate((1e-4, 0.2)):
        expected = read_scores(whole, row)[2][:7]
        np.testing.assert_allclose(read_scores(few, row)[2], expected, atol=tolerance)
    (few.out / "scores-mine.txt").write_text("mine")
    spkid.verify("e.npz", trials="trials", out=few.out, overwrite=True, progress=False)
    assert {file.name for file in few.out.glob("scores*")} == {"scores.txt", "scores-mine.txt"}


@pytest.mark.parametrize(
    ("extra", "settings", "message"),
    [
        ("u0 u99 nontarget", {}, "u99"),
        ("u4 u4 target", {}, "repeats or overlaps the enrolment's speech: 'u4 u4'"),
        ("", {"background": "e.npz"}, "background speakers are also on trial: 0, 1"),
        ("", {"solvers": "plda"}, "plda must learn from speakers who are not on trial"),
        ("", {"norm": "tnorm"}, "tnorm must learn"),
    ],
)
def test_what_would_mislead_is_refused(voices, extra, settings, message):
    Path("trials").write_text(Path("trials").read_text() + extra)
    with pytest.raises(spkid.SpkidError, match=message):
        spkid.verify("e.npz", trials="trials", progress=False, **settings)
    assert not Path("results").exists()


def test_a_voxceleb_list_of_audio_with_silence_and_shared_sessions(recordings):
    files = sorted(recordings("wav", "abcd", each=2).rglob("*.wav"))
    soundfile.write(files[-1], np.zeros(8000), 16_000)
    Path("wav/a/unlisted.wav").write_text("never read")
    names = [file.relative_to("wav").as_posix() for file in files]
    lines = [f"{int(a[0] == b[0])} {a} {b}" for a in names for b in names if a < b]
    Path("list.txt").write_text("\n".join(lines))
    background = "synthetic[speakers=10,utterances=5,seconds=1,seed=1]"
    run = spkid.verify(
        "wav", trials="list.txt", background=background, features="mfcc", snrs=0, progress=False
    )
    assert run.results["solver"].tolist()[::2] == ["cosine", "plda", "dualcd"]
    assert run.results["eer"][0] < run.results["eer"][1]
    scores = read_scores(run)
    assert (scores[1] + " " + scores[2]).tolist() == [line[2:] for line in lines]
    assert (np.isneginf(scores[0]) == (scores[2] == names[-1])).all()
    warnings = " ".join(run.facts["warnings"])
    assert "15 trials have no speech" in warnings
    assert "In 8 of 24 target trials, both sides share a session" in warnings
