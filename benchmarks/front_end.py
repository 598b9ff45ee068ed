"""Features beside their peers."""

import librosa
from threadpoolctl import threadpool_limits
from timing import header, race

from spkid.corpus import SyntheticUtterance
from spkid.features import mfcc


def features(count, length):
    clips = [SyntheticUtterance(0, k, 0, 0, length).read()[0] for k in range(count)]
    frames = {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 40, "center": False}
    librosa.feature.mfcc(y=clips[0], sr=16_000, **frames)
    race(
        f"MFCC, {count} × {length:g} s, one core",
        lambda: [mfcc(clip, 16_000) for clip in clips],
        {"librosa": lambda: [librosa.feature.mfcc(y=x, sr=16_000, **frames) for x in clips]},
    )


def run():
    header("task (synthetic input)", "ours, s", "fastest peer", "s", "ratio")
    with threadpool_limits(1):
        features(100, 1.0)
        features(2, 300.0)
