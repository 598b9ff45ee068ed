"""Features and metrics beside their peers."""

import librosa
import numpy as np
from llreval.quick_eval import tarnon_2_eer
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits
from timing import best_time, header, row, seconds

from spkid.corpus import SyntheticUtterance
from spkid.features import mfcc
from spkid.metrics import ErrorCounts


def race(task, ours, peers):
    ours()
    own, _ = best_time(ours)
    times = {name: best_time(peer)[0] for name, peer in peers.items()}
    peer = min(times, key=times.get)
    row(task, seconds(own), peer, seconds(times[peer]), f"{times[peer] / own:.1f}×")


def features(count, length):
    clips = [SyntheticUtterance(0, k, 0, 0, length).read()[0] for k in range(count)]
    frames = {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 40, "center": False}
    librosa.feature.mfcc(y=clips[0], sr=16_000, **frames)
    race(
        f"MFCC, {count} × {length:g} s, one core",
        lambda: [mfcc(clip, 16_000) for clip in clips],
        {"librosa": lambda: [librosa.feature.mfcc(y=x, sr=16_000, **frames) for x in clips]},
    )


def metrics(trials):
    random = np.random.default_rng(0)
    targets = random.standard_normal(trials // 1000, np.float32) + 4
    nontargets = random.standard_normal(trials - len(targets), np.float32)
    scores, labels = np.concatenate([targets, nontargets]), np.arange(trials) < len(targets)

    def ours():
        errors = ErrorCounts(targets).add(nontargets)
        return errors.eer(), errors.min_dcf()

    peers = {
        "roc_curve": lambda: roc_curve(labels, scores),
        "llreval": lambda: tarnon_2_eer(targets, nontargets),
    }
    race(f"EER and minDCF, {trials:,} trials, one core", ours, peers)


def run():
    header("task (synthetic input)", "ours, s", "fastest peer", "s", "ratio")
    with threadpool_limits(1):
        features(100, 1.0)
        features(2, 300.0)
        metrics(20_000)
        metrics(20_000_000)
