"""The pitch tracker's frame errors and speed beside Praat's, RAPT's, DIO's and SWIPE's."""

from importlib.util import find_spec
from time import process_time

import numpy as np
import pitch_conditions as conditions
import soxr
from pitch_conditions import RATE
from threadpoolctl import threadpool_limits
from timing import header, row

from spkid.features import track_pitch

DELAYS = np.arange(-15, 15.1, 2.5) / 1000  # seconds


def ours(x, rate, low, high):
    return track_pitch(x, rate, low, high).f0


def praat(x, rate, low, high):
    import parselmouth

    # Praat centres its frames in the sound; at such a length they lie at the same times in all.
    x = np.pad(x, (0, -len(x) % (rate // 100) + 1))
    pitch = parselmouth.Sound(x, rate).to_pitch_ac(0.01, low, pitch_ceiling=high)
    return np.pad(pitch.selected_array["frequency"], (round(pitch.x1 * 100), 0))


def rapt(x, rate, low, high):
    import pysptk

    return pysptk.rapt((x * 32768).astype(np.float32), rate, rate // 100, low, high)


def dio(x, rate, low, high):
    import pyworld

    return pyworld.dio(x, rate, low, high, frame_period=10)[0]


def swipe(x, rate, low, high):
    import pysptk

    return pysptk.swipe(x * 32768, rate, rate // 100, low, high)


PEERS = {"Praat": praat, "RAPT": rapt, "DIO": dio, "SWIPE": swipe}


def wrong_frames(tracker, items, limits, delay=0.0):
    """For each item, its frames with the wrong voicing or more than 20 % off, and all of them."""
    counts = []
    for samples, truth, _, rate in items:
        shift = round(delay * rate)
        f0 = tracker(np.pad(samples, (max(shift, 0), 0))[max(-shift, 0) :], rate, *limits)
        f0 = np.pad(f0, (0, len(truth)))[: len(truth)]
        counts.append((np.sum(np.abs(f0 - truth) > 0.2 * truth), len(truth)))
    return np.array(counts)


def percent(counts):
    return 100 * counts[:, 0].sum() / counts[:, 1].sum()


def best_delay(tracker, items, limits):
    """Trackers disagree on where a frame lies, so each peer gets the delay that suits it best."""
    return min(DELAYS, key=lambda delay: percent(wrong_frames(tracker, items, limits, delay)))


def accuracy(title, named_items, limits, aligning):
    aligning = aligning + conditions.changed(aligning, conditions.white(5))
    delays = {name: best_delay(peer, aligning, limits) for name, peer in PEERS.items()}
    print(f"\nRange {limits} Hz; delays in ms:", {n: float(1000 * d) for n, d in delays.items()})
    header(f"{title}: frame errors, %", "spkid", *PEERS, "fewer than the best peer")
    for condition, items in named_items:
        counts = [wrong_frames(ours, items, limits)]
        counts += [wrong_frames(peer, items, limits, delays[name]) for name, peer in PEERS.items()]
        parts = {condition: slice(None)}
        if condition in ("clean", "white noise, 5 dB"):
            parts[f"{condition} (held-out half)"] = [item.held_out for item in items]
        for name, part in parts.items():
            own, *others = (percent(count[part]) for count in counts)
            row(name, *(f"{e:.1f}" for e in (own, *others)), f"{1 - own / min(others):.0%}")


def cpu_time(tracker, clips, rate):
    """The least of a few runs, in processor time, since Praat uses every core."""
    times = []
    while len(times) < 7 and sum(times) < 1:
        began = process_time()
        for clip in clips:
            tracker(clip, rate, 50, 800)
        times.append(process_time() - began)
    return min(times)


def speed(speech):
    header("times real time on one core", "spkid", *PEERS, "ratio to the fastest")
    for count, length, rate in ((60, 1, RATE), (1, 120, RATE), (12, 5, 8000), (12, 5, 48_000)):
        sound = soxr.resample(np.resize(speech, count * length * RATE), RATE, rate)
        clips = sound.reshape(count, -1)
        own, *others = (count * length / cpu_time(f, clips, rate) for f in (ours, *PEERS.values()))
        figures = (f"{times:,.0f}" for times in (own, *others))
        row(f"{count} × {length} s at {rate // 1000} kHz", *figures, f"{own / max(others):.1f}×")


def run():
    if not all(map(find_spec, ("parselmouth", "pysptk", "pyworld"))):
        print("Pitch is skipped: its peers need `.venv/bin/uv pip install --group bench`.")
        return
    real, synthetic = conditions.arctic(), conditions.voices(150, seed=0)
    with threadpool_limits(1):
        accuracy("synthetic voices", conditions.synthetic_conditions(), (50, 800), synthetic)
        if real:
            aligning = real[::4]  # none is held out
            accuracy("CMU ARCTIC", conditions.real_conditions(), (50, 800), aligning)
            first_two = zip(range(2), conditions.real_conditions(), strict=False)
            accuracy("CMU ARCTIC", (pair for _, pair in first_two), (60, 500), aligning)
        speed(np.concatenate([item.samples for item in real or synthetic]))
