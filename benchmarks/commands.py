"""Every command as a whole process, with its default settings, on synthetic input.

Cold is with an empty SPKID_CACHE, and warm is the same again. The first run ever also compiles,
into an empty NUMBA_CACHE_DIR. Peak memory is that of all the command's processes together.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter

import numpy as np
import psutil
import score_files
import soundfile
import soxr
from timing import header, row, seconds

from spkid.compute import parallel_map
from spkid.corpus import synthetic_voices

RATE = 22_050
OUT = "--overwrite --out"
#: A command, and for a small and a large input its description and the text in place of {0}.
FOLDERS = ("5 speakers × 10 × 3 s", "small"), ("130 speakers × 14 × 3 s", "large")
COMMANDS = {
    "--help": ("--help", ("", "")),
    "cache": ("cache", ("", "")),
    "plugins list": ("plugins list", ("", "")),
    "plugins check": ("plugins check {0}", ("`bmrm`", "bmrm")),
    "inspect": ("inspect {0}/voices", *FOLDERS),
    "bench": (f"bench {{0}}/voices {OUT} {{0}}/run", *FOLDERS),
    "report": ("report {0}/run", *FOLDERS),
    "report --out": (f"report {{0}}/run {OUT} {{0}}/paper", *FOLDERS),
    "verify": (
        f"verify {{0}}/voices --trials {{0}}/pairs --background others {OUT} {{0}}/verified",
        ("those 5, 1,225 trials", "small"),
        ("those 130, 300,000 trials", "large"),
    ),
    "score": (
        "score {0}/scores.txt --key {0}/trials",
        ("3,000 trials", "small"),
        ("1,700,000 trials", "large"),
    ),
    "enroll": ("enroll {0}/voices --overwrite --model {0}/model", *FOLDERS),
    "identify": (
        "identify --model {0}",
        ("1 clip, of 5 speakers", "small/model small/voices/voice00000/day0/0.flac"),
        ("390 clips, of 130", "large/model large/voices/*/day0/*.flac"),
    ),
    "pitch": ("pitch {0}/talk.flac", ("3 s", "small"), ("45 minutes", "large")),
    "phones": (
        f"phones 'synthetic[speakers={{0}},seed=7]' {OUT} phones",
        ("11 speakers × 3", "11,utterances=3"),
        ("70 speakers × 13", "70,utterances=13"),
    ),
    "digits": (
        f"digits 'synthetic[speakers={{0}},seed=7]' {OUT} digits",
        ("9 speakers × 3", "9,utterances=3"),
        ("50 speakers × 5", "50,utterances=5"),
    ),
}


def write_voices(folder, speakers, each, seed):
    """As speaker/session/n.flac. Gives the files."""

    def write(utterance):
        name = f"{utterance.speaker}{'b' * (seed != 7)}/{utterance.session}/{utterance.sound.index}"
        path = folder / f"{name}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, soxr.resample(*utterance.sound.read(), RATE).clip(-1, 1), RATE)
        return path

    return parallel_map(write, synthetic_voices(speakers, each, 5, 3.0, seed).utterances)


def write_inputs(folder):
    write_voices(folder / "others", 23, 7, seed=8)
    for size, voices, pairs, scores, clips in (
        ("small", (5, 10), 1225, (3000, 11, 30), 1),
        ("large", (130, 14), 300_000, (1_700_000, 700, 90), 900),
    ):
        own = folder / size
        files = write_voices(own / "voices", *voices, seed=7)
        names = [file.relative_to(own / "voices") for file in files]
        every = np.random.default_rng(0).permutation(np.transpose(np.triu_indices(len(names), 1)))
        chosen = ((names[one], names[other]) for one, other in every[:pairs])
        lines = (f"{int(a.parts[0] == b.parts[0])} {a} {b}\n" for a, b in chosen)
        (own / "pairs").write_text("".join(lines))
        score_files.write(own, *scores)
        talk = np.concatenate([soundfile.read(file, dtype="int16")[0] for file in files[:clips]])
        soundfile.write(own / "talk.flac", talk, RATE)


def timed(arguments, folder, **variables):
    """Seconds, and peak megabytes."""
    command = f"exec {shlex.quote(sys.executable)} -m spkid {arguments}"
    with tempfile.TemporaryFile("w+") as log:
        began, peak = perf_counter(), 0
        process = psutil.Popen(
            command, shell=True, cwd=folder, env=os.environ | variables, stdout=log, stderr=log
        )
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.05)
                break
        elapsed = perf_counter() - began
        if status:
            log.seek(0)
            raise subprocess.SubprocessError(f"spkid {arguments}\n{log.read()[-2000:]}")
    return elapsed, peak / 1e6


def table(names, folder, compiling=True):
    each = "cold, s", "warm, s", "peak MB"
    header("command", "first ever, s", "small input", *each, "large input", *each)
    for name in names:
        command, *inputs = COMMANDS[name]
        with tempfile.TemporaryDirectory() as scratch:
            kernels = {"NUMBA_CACHE_DIR": f"{scratch}/kernels"} if compiling else {}
            first, _ = timed(command.format(inputs[0][1]), folder, SPKID_CACHE=scratch, **kernels)
            cells = [seconds(first) if compiling else ""]
            for number, (label, text) in enumerate(inputs):
                cache = f"{scratch}/{number}"
                (cold, peak), (warm, _) = (
                    timed(command.format(text), folder, SPKID_CACHE=cache, **kernels)
                    for _ in range(2)
                )
                cells += [label, seconds(cold), seconds(warm), f"{peak:,.0f}"]
        row(f"`{name}`", *cells, *[""] * (9 - len(cells)))


def run():
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        table(COMMANDS, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the inputs, which are written if it is new")
    parser.add_argument("names", nargs="+", choices=COMMANDS)
    options = parser.parse_args()
    if not options.folder.exists():
        write_inputs(options.folder)
    table(options.names, options.folder, compiling=False)
