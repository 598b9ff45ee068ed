"""Identification beyond the plain grid: tuning, fusion, strangers, degraded and silent speech."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.preprocessing import normalize

import spkid
from spkid import metrics

QUICK = {"populations": "all", "samples": "all", "repeats": 1, "progress": False}


def test_norms_and_the_open_set_equal_those_worked_out_by_hand(vectors):
    X, y = vectors(36, 12)
    is_test, is_known = np.arange(len(y)) % 3 == 0, y < 30
    np.savez(
        "e.npz", embeddings=X, speakers=y, split=np.where(is_test | ~is_known, "test", "train")
    )
    run = spkid.bench("e.npz", solvers="cosine", norm="none,asnorm[top=9]", strangers=0, **QUICK)
    train, own = X[is_known & ~is_test], y[is_known & ~is_test]
    models = normalize([train[own == k].sum(axis=0) for k in range(30)])
    against = np.sort(np.where(own[:, None] == np.arange(30), -9, train @ models.T), axis=0)[-9:]

    def asnorm(scores):
        top = np.sort(scores)[:, -9:]
        by_test = (scores - top.mean(axis=1)[:, None]) / top.std(axis=1)[:, None]
        return (by_test + (scores - against.mean(axis=0)) / against.std(axis=0)) / 2

    truth = y[is_known & is_test]
    is_target, results = truth[:, None] == np.arange(30), run.results.itertuples()
    for norm in (np.asarray, asnorm):
        closed, opened = next(results), next(results)
        scores, strangers = (norm(X[rows] @ models.T) for rows in (is_known & is_test, ~is_known))
        assert closed.eer == pytest.approx(metrics.eer(scores[is_target], scores[~is_target]))
        expected = metrics.detection_identification_rate(scores, truth, strangers, 0.1)
        assert (opened.protocol, opened.dir_far10) == ("open-set", pytest.approx(expected))


def test_tuning_and_fusion_never_look_at_the_test_speech(vectors):
    X, y = vectors(15, 40, dimensions=30, spread=0.5)
    np.savez("train.npz", embeddings=X[::2], speakers=y[::2])
    np.savez("test.npz", embeddings=X[1::2], speakers=y[1::2])
    np.savez("noise.npz", embeddings=vectors(15, 20, 30, 0, seed=1)[0], speakers=y[1::2])
    grid = {"reducers": "pca[n_components=1,25,2]", "solvers": "cosine,cvm", "fuse": "solvers"}
    real, noise = (
        spkid.bench("train.npz", test=test, tune="C,n_components", **grid, **QUICK).results
        for test in ("test.npz", "noise.npz")
    )
    assert real["chosen"].tolist() == noise["chosen"].tolist()
    assert real["chosen"].str.contains("n_components=25").all()
    assert real["solver"].tolist() == ["cosine", "cvm", "cosine & cvm"]
    assert real["min_cllr"][2] < real["cllr"][2] < 1.15 * real["min_cllr"][2]
    assert noise["accuracy"].max() < 0.15 < 0.5 < real["accuracy"].min()


def test_short_and_noisy_speech_scores_worse_and_silence_is_a_miss(recordings):
    speakers = [f"s{n}" for n in range(6)]
    recordings("c/train", speakers, sessions=4, seconds=1.5)
    recordings("c/test", speakers, sessions=4, each=2, seconds=2)
    grid = {"features": "mfcc", "reducers": "none", "solvers": "cosine", **QUICK}
    run = spkid.bench("c", durations="0.1,60", snrs="-10,100", **grid)
    clean, short, whole, noisy, faint = run.results["accuracy"]
    assert run.results["experiment"].tolist() == ["main", *["duration"] * 2, *["noise"] * 2]
    assert max(short, noisy) < clean - 0.2
    assert (whole, faint) == pytest.approx((clean, clean), abs=0.05)

    for name in "ab":
        soundfile.write(f"c/test/s0/{name}.wav", np.zeros(16_000), 16_000)
    Path("c/test/s1/broken.wav").write_text("not audio")
    run = spkid.bench("c", skip_unreadable=True, **grid)
    assert run.results["accuracy"][0] == pytest.approx(clean * 48 / 50)
    assert (run.facts["tests"], run.facts["unreadable"]) == (50, 1)
    assert "1 unreadable" in run.report.read_text()


def test_a_background_may_share_neither_speakers_nor_speech(vectors):
    X, y = vectors(8, 10)
    np.savez("e.npz", embeddings=X[:50], speakers=y[:50])
    np.savez("same.npz", embeddings=X[50:], speakers=y[50:] - 1)
    np.savez("copy.npz", embeddings=X[49:], speakers=y[49:] + 100)
    with pytest.raises(spkid.SpkidError, match="background speakers are also on trial: 4"):
        spkid.bench("e.npz", background="same.npz", **QUICK)
    with pytest.raises(spkid.SpkidError, match=r"row 49 \(as .*copy.npz: row 0"):
        spkid.bench("e.npz", background="copy.npz", **QUICK)


def test_the_resemblyzer_baselines_are_reproduced(data):
    grid = {"reducers": "none,wccn", "solvers": "cosine,cvm", "norm": "none,tnorm", **QUICK}
    results = spkid.bench(data / "readers-resemblyzer.npz", **grid).results.set_index("system")
    cosine = results.loc["embeddings / none / cosine"]
    assert cosine[["accuracy", "eer"]].tolist() == pytest.approx([0.891, 0.0439], abs=5e-4)
    assert cosine["min_dcf10"] == pytest.approx(0.378, abs=2e-3)
    assert cosine[["accuracy_low", "accuracy_high"]].tolist() == pytest.approx(
        [0.8, 0.96], abs=0.02
    )
    assert results.loc["embeddings / wccn / cvm + tnorm", "eer"] < 0.035
