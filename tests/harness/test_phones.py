"""`spkid phones`, from a corpus to its report."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats import binomtest

import spkid
from spkid.corpus import SyntheticUtterance, Utterance
from spkid.harness.phones.protocol import Inventory, split_speakers
from spkid.metrics import mcnemar

SMALL = "synthetic[speakers=12,utterances=6]"


def labelled(speakers=4, each=5):
    """Synthetic speech in speakers' folders, with HTK labels."""
    for speaker in range(speakers):
        Path(f"c/s{speaker}").mkdir(parents=True)
        for index in range(each):
            sound = SyntheticUtterance(0, speaker, 0, index)
            soundfile.write(f"c/s{speaker}/{index}.wav", *sound.read())
            lines = zip(*sound.phones(), strict=True)
            text = "".join(f"{a * 1e7:.0f} {b * 1e7:.0f} {phone}\n" for (a, b), phone in lines)
            Path(f"c/s{speaker}/{index}.lab").write_text(text)
    return Path("c")


def test_the_default_run_and_its_rebuilt_report(cli):
    done = cli("phones", SMALL, "--out", "out")
    assert done.returncode == 0, done.stderr
    assert "These are synthetic voices" in done.stdout
    results = pd.read_csv("out/results.csv").set_index("classifier")
    assert {"knn", "svm", "pa", "sr-sl0", "sr-nbs-svm", "sr-nbs-pa"} < set(results.index)
    assert set(results.status) == {"ok"}
    assert results.accuracy.between(0.6, 1).all()
    assert (results.ms_per_segment > 0).all()

    confusions = pd.read_csv("out/confusions.csv")
    right = confusions[confusions.truth == confusions.taken_for].groupby("system").times.sum()
    assert dict(right) == pytest.approx(dict(results.accuracy * results.tests))
    pairs = pd.read_csv("out/pairs.csv")
    assert len(pairs) == 28
    for pair in pairs.itertuples():
        assert pair.only_system - pair.only_other == right[pair.system] - right[pair.other]
    lists = pd.read_csv("out/shortlists.csv").query("system == 'sr-nbs-svm'").set_index("rank")
    assert lists.within.is_monotonic_increasing
    assert lists.within[1] == lists.accuracy[1] == results.accuracy["sr-sl0"]
    assert lists.accuracy[3] == results.accuracy["sr-nbs-svm"]

    page = Path("out/report.html").read_text()
    assert spkid.rebuild_report("out").read_text() == page
    again = spkid.phones("out/study.toml", out="again", progress=False)
    assert list(again.results.system) == list(results.system)
    assert "n_best=3" in Path("out/study.toml").read_text()
    assert list(again.results.accuracy) == pytest.approx(list(results.accuracy))
    assert "2 runs compared" in spkid.rebuild_report("out", "again", export=False).read_text()


def test_training_in_noise_and_equal_cost():
    run = spkid.phones(
        SMALL,
        classifiers="knn[n_neighbors=5,segments=150,none]",
        noise="white,autoregressive",
        snrs=0,
        training="clean,matched,multi,pooled",
        progress=False,
    )
    assert set(run.results.query("system != 'knn[n_neighbors=5]'").segments) == {150}
    rows = run.results.query("params == 'n_neighbors=5'").set_index(["training", "noise"])
    accuracy, sizes = rows.accuracy, rows.segments
    assert len(rows) == 3 + 2 + 3 + 3
    for noise in ("white", "autoregressive"):
        for training in ("matched", "multi", "pooled"):
            assert accuracy[training, noise] > accuracy["clean", noise] + 0.1
    assert sizes["pooled", "clean"] == 3 * sizes["multi", "clean"] == 3 * sizes["clean", "clean"]
    assert "At equal cost" in run.report.read_text()
    assert "noise, pooled training" in run.report.read_text()


def test_training_never_hears_the_noise_of_a_test():
    """Each half of the noise fills its own band. Training helps in the half that it has heard."""
    hertz = np.fft.rfftfreq(32_000, 1 / 16_000)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(0, 0.1, 32_000))
    low, high = (np.fft.irfft(spectrum * band) for band in (hertz < 1500, hertz > 1500))
    for name, halves in (("same", (low, low)), ("other", (high, low))):
        soundfile.write(f"{name}.wav", np.concatenate(halves), 16_000)
    settings = {"noise": "same.wav,other.wav", "snrs": 0, "training": "clean,matched,multi,pooled"}
    run = spkid.phones(SMALL, classifiers="knn[n_neighbors=5]", progress=False, **settings)
    accuracy = run.results.set_index(["training", "noise"]).accuracy
    for training in ("clean", "multi", "pooled"):
        assert accuracy[training, "same"] == accuracy[training, "other"]
    assert accuracy["matched", "same"] > accuracy["matched", "other"] + 0.2


def test_files_give_what_the_synthesiser_does_and_leaks_are_refused():
    corpus, options = labelled(), {"classifiers": "knn[n_neighbors=3]", "progress": False}
    own = spkid.phones("synthetic[speakers=4,utterances=5,sessions=1]", **options).results
    read = spkid.phones(corpus, **options).results
    assert (read.segments[0], read.tests[0]) == (own.segments[0], own.tests[0])
    assert read.accuracy[0] == pytest.approx(own.accuracy[0], abs=0.03)
    for suffix in ("wav", "lab"):
        shutil.copy(f"c/s0/0.{suffix}", f"c/s1/copy.{suffix}")
    with pytest.raises(spkid.SpkidError, match="test utterance repeats or overlaps training"):
        spkid.phones(corpus, **options)


def test_ones_own_classifier_and_a_papers_preset():
    Path("mine.py").write_text("from sklearn.naive_bayes import GaussianNB as Mine\n")
    classifiers = "mine.py:Mine[var_smoothing=0.01,segments=300],sr-nbs-pa[n_best=3]"
    run = spkid.phones(SMALL, classifiers=classifiers, preset="conference", progress=False)
    assert ",".join(run.results.system) == classifiers
    assert run.results.accuracy.min() > 0.5
    assert "sil" not in set(run.tables["confusions"].truth)
    assert "levels=5" in (run.out / "study.toml").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"classifiers": "sr-nbs"}, "unknown classifier 'sr-nbs'"),
        ({"classifiers": "sr-nbs-pa[n_best=0]"}, r"^sr-nbs-pa\[n_best=0\]: The 'n_best'"),
        ({"classifiers": "knn[segments=0.5]"}, "segments must be a whole number"),
        ({"training": "multi"}, "needs noise"),
        ({"solvers": "bmrm"}, "a setting of spkid bench and verify alone"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(spkid.SpkidError, match=message):
        spkid.phones(progress=False, **settings)


def test_no_speaker_is_on_both_sides():
    random = np.random.default_rng(0)
    for seed in range(200):
        speakers = ["a", "b", *map(str, random.integers(25, size=random.integers(20)))]
        splits = random.choice(["train", "test", None], len(speakers))
        spoken = [Utterance("", s, split=side) for s, side in zip(speakers, splits, strict=True)]
        is_test = split_speakers(spoken, "own", seed, "").is_test
        tested, trained = (set(np.compress(side, speakers)) for side in (is_test, ~is_test))
        assert tested
        assert trained
        assert not tested & trained
    apart = [Utterance("", "a", split="train"), Utterance("", "b", split="test")]
    assert list(split_speakers(apart, "own", 0, "").is_test) == [False, True]


def test_both_papers_labels(data):
    listing = (data / "timit-sample/phones.60-48-39.map").read_text().splitlines()
    labels = [line.split()[0] for line in listing]
    for preset, classes, dropped in (("journal", 48, "q"), ("conference", 60, "h#")):
        found = Inventory.of(labels, preset, True)
        assert (len(found.folds), len(found.scored)) == (classes, 39)
        assert [label for label in labels if found.classes[label] < 0] == [dropped]


def test_timits_sample(data):
    folder = data / "timit-sample"
    run = spkid.phones(folder, classifiers="sr-nbs-svm", progress=False)
    for side, count in (("TRAIN", run.results.segments[0]), ("TEST", run.results.tests[0])):
        words = " ".join(f.read_text() for f in folder.glob(f"{side}/*/*/S[IX]*.PHN")).split()
        assert count == sum(label != "q" for label in words[2::3])
    assert run.results.accuracy[0] > 0.4


@pytest.mark.parametrize("counts", [(3, 12), (500, 440), (7, 7), (0, 1)])
def test_mcnemars_test_is_scipys_binomial(counts):
    assert mcnemar(*counts) == pytest.approx(binomtest(counts[0], sum(counts)).pvalue)
    assert mcnemar(0, 0) == 1
