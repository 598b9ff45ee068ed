"""Speech whose pitch is known, and what recording may do to it."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, sosfiltfilt

from spkid.corpus import SyntheticUtterance

RATE = 16_000
DATA = Path(os.environ.get("SPKID_DATA", "SPKID_DATA is not set"))


class Item(NamedTuple):
    samples: np.ndarray
    f0: np.ndarray  #: every 10 ms from time 0
    held_out: bool = True
    rate: int = RATE


@cache
def arctic():
    """CMU ARCTIC with its electroglottograph's pitch. Even-numbered sentences are held out."""
    return [
        Item(
            soundfile.read(path)[0],
            np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1],
            int(path.stem[-1]) % 2 == 0,
        )
        for path in sorted(DATA.glob("pitch/*.flac"))
    ]


def voices(pitch, seed=1, count=12):
    """Synthetic voices, without those that leave 50 to 800 Hz. The defaults saw seed 0 alone."""
    spoken = (SyntheticUtterance(seed, k, 0, 0, pitch=pitch).speak() for k in range(10 * count))
    within = (s for s in spoken if s.f0.max() < 800 and s.f0[s.f0 > 0].min() > 50)
    pairs = zip(range(count), within, strict=False)
    return [Item(s.samples.astype(float), s.f0) for _, s in pairs]


def turns(one, other, frames=60):
    """Two talkers who interrupt each other every 0.6 s."""
    joined = []
    for pair in zip(one, other, strict=True):
        count = min(len(item.f0) for item in pair) - 1
        first = np.arange(count) // frames % 2 == 0
        f0 = np.where(first, *(item.f0[:count] for item in pair))
        samples = np.where(first.repeat(160), *(item.samples[: count * 160] for item in pair))
        joined.append(Item(samples, f0, pair[0].held_out))
    return joined


def changed(items, change):
    random = np.random.default_rng(0)
    return [item._replace(samples=change(item.samples, random)) for item in items]


def mixed(speech, noise, snr):
    """The ratio is of the powers over the whole utterance."""
    return speech + noise * (speech.std() / noise.std() * 10 ** (-snr / 20))


def white(snr):
    return lambda x, random: mixed(x, random.normal(size=len(x)), snr)


def recorded(path, snr):
    noise = soundfile.read(path)[0]

    def change(x, random):
        start = random.integers(len(noise) - len(x))
        return mixed(x, noise[start : start + len(x)], snr)

    return change


def hum(hertz, snr):
    def change(x, random):
        phase = 2 * np.pi * hertz * random.uniform(0.999, 1.001) * np.arange(len(x)) / RATE
        partials = (np.sin(n * phase + random.uniform(0, 7)) / n for n in range(1, 8))
        return mixed(x, sum(partials), snr)

    return change


def telephone(x, random):
    return sosfiltfilt(butter(6, (300, 3400), "bandpass", fs=RATE, output="sos"), x)


def quiet(x, random):
    """Peaks at −50 dB in 16 bits."""
    return np.round(x / np.abs(x).max() * 104) / 32768


def clipped(x, random):
    """20 dB too loud."""
    return np.clip(10 * x / np.abs(x).max(), -1, 1)


def real_conditions():
    changes = {
        "clean": lambda x, _: x,
        "white noise, 5 dB": white(5),
        "white noise, −5 dB": white(-5),
        "telephone band": telephone,
        "telephone band, white noise, 15 dB": lambda x, r: white(15)(telephone(x, r), r),
        **{f"{p.stem}, 5 dB": recorded(p, 5) for p in sorted(DATA.glob("noise/*/*.flac"))},
        "50 Hz hum, 20 dB": hum(50, 20),
        "60 Hz hum, 5 dB": hum(60, 5),
        "DC offset of 0.2": lambda x, _: x + 0.2,
        "peaks at −50 dB, 16 bits": quiet,
        "clipped by 20 dB": clipped,
    }
    for name, change in changes.items():
        yield name, changed(arctic(), change)
    yield "man and woman in turn", turns(arctic()[:40], arctic()[40:])
    for rate in (8000, 44_100, 96_000):
        items = changed(arctic(), lambda x, _, rate=rate: soxr.resample(x, RATE, rate))
        yield f"{rate / 1000:g} kHz", [item._replace(rate=rate) for item in items]


def synthetic_conditions(seed=1):
    for pitch in (65, 100, 200, 350, 600):
        items = voices(pitch, seed)
        yield f"{pitch} Hz", items
        yield f"{pitch} Hz, white noise, 5 dB", changed(items, white(5))
        yield f"{pitch} Hz, telephone band", changed(items, telephone)
    yield "100 and 350 Hz in turn", turns(voices(100, seed), voices(350, seed))
