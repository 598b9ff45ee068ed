"""Every public function and estimator: its first call, a warm one, and its peak memory.

Each size of each has a fresh process. A first call includes the import of spkid and of all that
it needs but NumPy. The first call ever also compiles, into an empty NUMBA_CACHE_DIR. Peak memory
is the whole process's, input included. All inputs are synthetic.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pkgutil import resolve_name
from time import perf_counter
from typing import NamedTuple

import numpy as np
from problems import factors, speakers
from timing import best_time, header, peak_megabytes, row, seconds


class Input(NamedTuple):
    """A seeded function from a shape to a call's arguments, and the two shapes."""

    make: Callable
    label: str
    small: tuple
    large: tuple


def labelled(count, each, dimensions):
    return speakers(count, each, dimensions, tests=count * each // 10, unit=False)[:3]


def unit_vectors(count, each, dimensions):
    return speakers(count, each, dimensions, tests=count * each // 10)[:3]


def correlated(samples, rows, columns):
    X = factors(samples, rows * columns, 12).reshape(samples, rows, columns)
    return X, None, X[: samples // 10]


def voice(duration, rate):
    """Two syllables a second, of a gliding sawtooth in noise. Making it takes no extra memory."""
    random, samples = np.random.default_rng(0), np.empty((duration, rate), np.float32)
    for second, out in enumerate(samples):
        time = second + np.arange(rate) / rate
        sawtooth = (140 * time + 23 * np.cos(1.3 * time)) % 1 - 0.5
        out[:] = 0.3 * sawtooth * (time % 0.5 < 0.3) + random.normal(0, 0.003, rate)
    return samples.ravel(), rate


def mixtures(values, exemplars, windows):
    random = np.random.default_rng(0)
    dictionary = random.gamma(0.5, size=(values, exemplars)).astype(np.float32)
    dictionary /= np.linalg.norm(dictionary, axis=0)
    mixed = dictionary[:, random.integers(exemplars, size=(windows, 6))].sum(axis=2)
    return dictionary, mixed * random.gamma(8, 1 / 8, mixed.shape), np.full(exemplars, 0.65)


def combinations(atoms, dimensions, targets):
    random = np.random.default_rng(0)
    dictionary = random.normal(size=(atoms, dimensions))
    return dictionary, dictionary[random.integers(atoms, size=(targets, 5))].sum(axis=1)


def scores(targets, nontargets):
    random = np.random.default_rng(0)
    return random.normal(3.0, size=targets), random.normal(size=nontargets)


def trials(count, people):
    random = np.random.default_rng(0)
    enrolled, other = random.integers(people, size=(2, count))
    tested = np.where(random.random(count) < 0.05, enrolled, other)
    return random.normal(3.0 * (enrolled == tested)), enrolled == tested, enrolled, tested


def gallery(tests, people):
    random = np.random.default_rng(0)
    matrix, truth = random.standard_normal((tests, people), np.float32), np.arange(tests) % people
    matrix[np.arange(tests), truth] += 3
    return matrix, truth


ENROLLED = "{:,} speakers × {} × {}", (37, 13, 90), (1700, 17, 150)
UNIT, LABELLED = Input(unit_vectors, *ENROLLED), Input(labelled, *ENROLLED)
CLASSES = Input(labelled, "{} classes × {:,} × {}", (7, 130, 17), (31, 1300, 33))
CORRELATED = Input(correlated, "{:,} × {} × {}", (700, 7, 9), (43_000, 14, 23))
VOICE = Input(voice, "{:,} s at {:,} Hz", (3, 22_050), (700, 22_050))
MIXTURES = Input(mixtures, "{} × {:,}, {} windows", (130, 700, 30), (550, 6100, 370))
COMBINATIONS = Input(combinations, "{} × {}, {:,} targets", (70, 23, 11), (330, 57, 700))
SCORES = Input(scores, "{:,} + {:,} scores", (330, 7000), (130_000, 13_000_000))
TRIALS = Input(trials, "{:,} trials of {:,} speakers", (7000, 37), (1_300_000, 1700))
GALLERY = Input(gallery, "{:,} × {:,} scores", (370, 37), (13_000, 1700))


def call(function, *arguments):
    return function(*arguments)


def classify(estimator, X, y, tests):
    model = estimator()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.fit(X, y).predict(tests)


def reduce(estimator, X, y, tests):
    return (
        estimator(*[12] * ("n_components" in estimator().get_params())).fit(X, y).transform(tests)
    )


def calibrate(function, values, is_target, *_):
    return function([values], is_target)


CASES = {
    f"{package}.{name}": (given, use)
    for package, names, given, use in [
        ("solvers", "DualCD BMRM CVM Pegasos FOBOS Cosine PLDA", UNIT, classify),
        ("reducers", "MPCA PFA MLFA PCA", CORRELATED, reduce),
        ("reducers", "LDA WCCN", LABELLED, reduce),
        ("sparse", "SRNBSClassifier KNNClassifier KernelPAClassifier", CLASSES, classify),
        ("sparse", "activations", MIXTURES, call),
        ("sparse", "sl0", COMBINATIONS, call),
        ("features", "track_pitch mfcc", VOICE, call),
        ("metrics", "eer min_dcf cllr", SCORES, call),
        ("metrics", "calibrate", TRIALS, calibrate),
        ("metrics", "evaluate_verification", TRIALS, call),
        ("metrics", "evaluate_identification", GALLERY, call),
    ]
    for name in names.split()
}


def measure(name, size):
    """In this process: the first call's seconds, a warm one's, and the peak megabytes."""
    warnings.simplefilter("ignore")
    given, use = CASES[name]
    arguments = given.make(*getattr(given, size))
    began = perf_counter()
    subject = resolve_name(f"spkid.{name}")
    use(subject, *arguments)
    first = perf_counter() - began
    return first, best_time(lambda: use(subject, *arguments), within=0.5)[0], peak_megabytes()


def afresh(name, size, kernels):
    command = [sys.executable, __file__, name, "--measure", size]
    return json.loads(
        subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": kernels})
    )


def table(names):
    each = "first, s", "warm, s", "peak MB"
    header("function", "first ever, s", "small input", *each, "large input", *each)
    for name in names:
        given = CASES[name][0]
        with tempfile.TemporaryDirectory() as kernels:
            cells = [seconds(afresh(name, "small", kernels)[0])]
            for size in ("small", "large"):
                first, warm, peak = afresh(name, size, kernels)
                label = given.label.format(*getattr(given, size))
                cells += [label, seconds(first), seconds(warm), f"{peak:,.0f}"]
        row(f"`{name}`", *cells)


def run():
    """Through a process that stays small, since a child inherits its parent's peak memory."""
    sys.stdout.flush()
    subprocess.run([sys.executable, __file__], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), help="such as solvers.DualCD")
    parser.add_argument("--measure", choices=["small", "large"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(*options.names, options.measure)))
    else:
        table(options.names)
