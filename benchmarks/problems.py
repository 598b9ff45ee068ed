"""The inputs that the benchmarks share. All but `commands` are synthetic."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Data(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    tests: np.ndarray
    truth: np.ndarray
    C: float = 1.0


def speakers(count=3150, each=22, dimensions=200, *, tests=2000, unit=True, C=1.0) -> Data:
    """Normal speaker means, of deviation 0.95·exp(−j/150) in dimension j, under standard noise."""
    random = np.random.default_rng(0)
    means = random.normal(size=(count, dimensions)) * 0.95 * np.exp(-np.arange(dimensions) / 150)
    y, truth = np.repeat(np.arange(count), each), random.integers(min(count, 500), size=tests)

    def draw(labels):
        rows = random.standard_normal((len(labels), dimensions), np.float32)
        rows += means.astype(np.float32)[labels]
        if unit:
            rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        return rows

    return Data(draw(y), y, draw(truth), truth, C)


def uneven() -> Data:
    """500 speakers with 2 to 400 vectors each."""
    counts = np.random.default_rng(1).lognormal(2.5, 1.1, 500).astype(int).clip(2, 400)
    return speakers(500, counts)


def commands() -> Data:
    """Speech Commands through Resemblyzer's encoder, uncentred: 1,000 real speakers."""
    archive = np.load(Path(os.environ["SPKID_DATA"], "commands-resemblyzer.npz"))
    X, train = archive["embeddings"].astype(np.float32), archive["split"] == "train"
    y = np.unique(archive["speakers"], return_inverse=True)[1]
    return Data(X[train], y[train], X[~train], y[~train])


PROBLEMS: dict[str, Callable[[], Data]] = {
    "paper": speakers,
    "commands": commands,
    "50-speakers": lambda: speakers(50),
    "3000-dimensions": lambda: speakers(200, dimensions=3000),
    "C=0.1": lambda: speakers(500, C=0.1),
    "C=10": lambda: speakers(500, C=10.0),
    "uneven": uneven,
    "unnormalised": lambda: speakers(500, unit=False),
}


def factors(samples=71_000, variables=256, count=40) -> np.ndarray:
    """A factor model with falling strengths and unequal noise, in float64."""
    random = np.random.default_rng(0)
    loadings = random.normal(size=(count, variables)) * np.geomspace(0.6, 0.15, count)[:, None]
    noise = random.normal(size=(samples, variables)) * random.uniform(0.5, 1.5, variables)
    return random.normal(size=(samples, count)) @ loadings + noise
