"""The best system against Resemblyzer, and enrolled models against strangers, on real speech."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from timing import best_time, header, row, seconds

import spkid
from spkid.metrics import compare

ONLY_MAIN = {"populations": "all", "samples": "all", "repeats": 1}
PEERS = {
    "Resemblyzer, cosine": {"solvers": "cosine"},
    "Resemblyzer, the best system's back end": {
        "reducers": "wccn",
        "solvers": "cvm[C=10]",
        "norm": "tnorm[top=40]",
    },
}


def data(name):
    return Path(os.environ["SPKID_DATA"], name)


def figures(corpus, **settings):
    with tempfile.TemporaryDirectory() as out:
        run = spkid.bench(data(corpus), out=out, fresh=True, progress=False, **settings)
    (estimates,) = run.estimates.values()
    return [estimates[name] for name in ("accuracy", "eer", "min_dcf10")]


def shown(triples):
    forms = zip(triples, (100, 100, 1), (1, 2, 3), strict=True)
    return [
        "{:.{d}f} [{:.{d}f}, {:.{d}f}]".format(*(k * v for v in t[:3]), d=d) for t, k, d in forms
    ]


def less(ours, other, higher_is_better):
    first, second = compare([ours, other], higher_is_better=higher_is_better)
    is_ours_top = np.isnan(first.p_value)
    return [-second[2], -second[4], -second[3]] if is_ours_top else first[2:]


def best():
    header("corpus", "system", "accuracy, %", "closed-set EER, %", "closed-set minDCF10")
    for corpus in ("readers", "commands"):
        elapsed, ours = best_time(lambda corpus=corpus: figures(corpus, preset="best"), most=1)
        row(corpus, f"`--preset best`, in {seconds(elapsed)} s", *shown(ours))
        for name, settings in PEERS.items():
            other = figures(f"{corpus}-resemblyzer.npz", **settings, **ONLY_MAIN)
            row("", name, *shown(other))
            row("", "ours less that", *shown(map(less, ours, other, (True, False, False))))


def readers():
    manifest = pd.read_csv(data("readers/manifest.csv"), dtype=str)
    return manifest.assign(path=[str(data("readers") / path) for path in manifest["path"]])


def enrolled(manifest, folder):
    manifest.to_csv(Path(folder, "manifest.csv"), index=False)
    return spkid.enroll(folder, Path(folder, "model"), progress=False).model


def strangers():
    """Tests are from other chapters. Impostors are the first 5 s of the background's utterances."""
    manifest, random = readers(), np.random.default_rng(0)
    tested = manifest.loc[manifest["split"] == "test", "speaker"].unique()
    others = np.setdiff1d(manifest["speaker"], tested)
    files = sorted(data("background").rglob("*.opus"))
    impostors = [soundfile.read(file, 80_000, dtype="float32") for file in files]
    header("speakers", "models", "tests", "rejected, %", "misnamed, %", "impostors accepted, %")
    for size, draws in ((2, 15), (30, 2), (100, 1)):
        order, outcomes, accepted = np.append(random.permutation(tested), others), [], []
        for draw in range(draws):
            own = manifest[manifest["speaker"].isin(order[draw * size :][:size])]
            tests = own[own["split"] == "test"]
            with tempfile.TemporaryDirectory() as folder:
                recognizer = spkid.Recognizer(enrolled(own, folder))
            found = (one.speaker for one in recognizer.identify_files(tests["path"]))
            pairs = zip(found, tests["speaker"], strict=True)
            outcomes += [(name is None, name not in (None, truth)) for name, truth in pairs]
            accepted += [recognizer.identify(*clip).speaker is not None for clip in impostors]
        rates = *np.mean(outcomes, axis=0), np.mean(accepted)
        row(size, draws, len(outcomes), *(f"{100 * rate:.1f}" for rate in rates))
