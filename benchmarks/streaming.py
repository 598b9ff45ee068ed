"""Time and peak memory of extraction as a corpus and a recording grow, from an empty cache."""

import csv
import os
import tempfile
import threading
from itertools import cycle
from pathlib import Path
from time import perf_counter

import av
import loky
import psutil
from timing import header, row, seconds

from spkid.corpus import load_corpus
from spkid.harness.plugins import resolve_apart
from spkid.harness.running.workshop import open_workshop
from spkid.harness.speech.material import Material

FEATURES = ("pitch", "mfcc")
CODECS = {"flac": "flac", "m4a": "aac"}
SEGMENT = 5  # seconds


def measure(manifest, warm_up):
    """Decoding, features and the audit. Memory is this process's and its worker's, together."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SPKID_CACHE"] = cache
        with open_workshop("spkid.harness.speech.decoding", progress=False) as shop:
            features = [resolve_apart(shop.worker, "feature", name)[0] for name in FEATURES]
            Material.read({"gallery": load_corpus(warm_up)}, features, shop).overlaps.groups()
            family = [psutil.Process(), *psutil.Process().children()]
            sizes, done = [], threading.Event()

            def watch():
                while not done.wait(0.02):
                    sizes.append(sum(process.memory_info().rss for process in family))

            def processor_time():
                return sum(sum(process.cpu_times()[:2]) for process in family)

            threading.Thread(target=watch, daemon=True).start()
            began, used = perf_counter(), processor_time()
            material = Material.read({"gallery": load_corpus(manifest)}, features, shop)
            material.extraction.require_readable()
            material.overlaps.groups()
            elapsed, used = perf_counter() - began, processor_time() - used
            done.set()
    audio = sum(found.seconds for found in material.surveys)
    return len(material.utterances), audio, elapsed, used, max(sizes)


def write_manifest(path, clips):
    with path.open("w", newline="") as file:
        rows = [(audio, "anyone", start, end) for audio, start, end in clips]
        csv.writer(file).writerows([("path", "speaker", "start", "end"), *rows])
    return path


def write_recording(path, sounds, minutes):
    """The corpus's utterances, end to end."""
    with av.open(path, "w") as container:
        stream = container.add_stream(CODECS[path.suffix[1:]], 16_000, layout="mono")
        stream.codec_context.options = {"aac_coder": "fast"} if path.suffix == ".m4a" else {}
        written, wanted, sounds = 0, minutes * 60 * 16_000, cycle(sounds)
        while written < wanted:
            samples = next(sounds).read()[0][None, : wanted - written]
            frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
            frame.sample_rate, frame.pts = 16_000, written
            container.mux(stream.encode(frame))
            written += frame.samples
        container.mux(stream.encode())
    return path


def inputs(sounds, folder):
    """Each copy of an utterance starts a millisecond later, so that the cache cannot serve it."""
    for copies in (1, 10):
        title = "readers" + f" × {copies}" * (copies > 1)
        yield title, [(s.path, copy / 1000, "") for copy in range(copies) for s in sounds]
    for suffix in CODECS:
        for minutes in (12, 120):
            path = write_recording(folder / f"{minutes}.{suffix}", sounds, minutes)
            title = f"{minutes} minutes of {suffix.upper()}"
            yield title, [(path, 0, "")]
            starts = range(0, 60 * minutes, SEGMENT)
            yield f"{title}, in segments", [(path, start, start + SEGMENT) for start in starts]


def run():
    if "SPKID_DATA" not in os.environ:
        print("The part streaming is skipped: SPKID_DATA is not set.")
        return
    sounds = [u.sound for u in load_corpus(Path(os.environ["SPKID_DATA"], "readers")).utterances]
    header("input", "utterances", "hours", "s", "CPU s an hour", "times real time", "peak MB")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        warm_up = write_manifest(folder / "warm-up.csv", [(sounds[0].path, 0.5, 1.5)])
        for title, clips in inputs(sounds, folder):
            with loky.ProcessPoolExecutor(1) as fresh:
                manifest = write_manifest(folder / "clips.csv", clips)
                count, audio, elapsed, used, peak = fresh.submit(
                    measure, manifest, warm_up
                ).result()
            figures = map(seconds, (audio / 3600, elapsed, 3600 * used / audio, audio / elapsed))
            row(title, f"{count:,}", *figures, f"{peak / 1e6:,.0f}")
