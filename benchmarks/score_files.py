"""`spkid score` beside the usual script, each as a whole process on synthetic score files."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import best_time, header, row, seconds

from spkid.corpus.trials import Trials, score_files

PEER = """
import sys
import numpy as np, pandas as pd
from sklearn.metrics import roc_curve
read = dict(sep=" ", engine=sys.argv[3])
scores = pd.read_csv(sys.argv[1], names=["enrol", "test", "score"], **read)
key = pd.read_csv(sys.argv[2], names=["enrol", "test", "label"], **read)
both = key.merge(scores, on=["enrol", "test"])
p_fa, hits, _ = roc_curve(both["label"] == "target", both["score"])
print((1 - hits + 99 * p_fa).min(), p_fa[np.abs(1 - hits - p_fa).argmin()])
"""


def write(folder, count, speakers, each):
    """A Kaldi key of pairs of utterances, a twentieth of them targets, and its shuffled scores."""
    random = np.random.default_rng(0)
    names = [f"id{n // each:05}-{n * 7919 % 10**11:011}-00001" for n in range(speakers * each)]
    one, other = random.integers(len(names), size=(2, 2 * count))
    other[::20] = (one // each * each + other % each)[::20]
    _, first = np.unique(one * len(names) + other, return_index=True)
    one, other = (side[np.sort(first)[:count]] for side in (one, other))
    is_target = one // each == other // each
    labels = np.where(is_target, "target", "nontarget")
    lines = (f"{names[a]} {names[b]} {c}\n" for a, b, c in zip(one, other, labels, strict=True))
    (folder / "trials").write_text("".join(lines))
    order = random.permutation(count)
    shuffled = Trials(folder, "Kaldi", names, names, one[order], other[order], None)
    scores = (random.normal(size=count) + 4 * is_target).astype(np.float32)[order]
    (folder / "scores.txt").write_text(score_files(shuffled, scores, "scores")["scores.txt"])


def race(folder, count, speakers, each):
    def timed(*command):
        def once():
            return subprocess.check_output([sys.executable, *command], cwd=folder, text=True)

        once()  # compiles, and fills the file cache
        return best_time(once, within=20.0, most=3)

    write(folder, count, speakers, each)
    own, printed = timed("-m", "spkid", "score", "scores.txt", "--key", "trials", "--json")
    cells = []
    for engine in ("c", "pyarrow"):
        time, peer = timed("-c", PEER, "scores.txt", "trials", engine)
        assert abs(float(peer.split()[0]) - json.loads(printed)["min_dcf"]["0.01"]) < 1e-9
        cells.append(f"{seconds(time)} ({time / own:.1f}×)")
    row(f"{count:,}", seconds(own), *cells)


def run():
    peers = (f"pandas ({name} parser) and roc_curve, no intervals, s" for name in ("C", "Arrow"))
    header("trials (synthetic)", "spkid score, with intervals, s", *peers)
    with tempfile.TemporaryDirectory() as folder:
        race(Path(folder), 40_000, 40, 120)
        race(Path(folder), 5_000_000, 1_250, 120)
