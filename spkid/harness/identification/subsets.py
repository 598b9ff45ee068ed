"""The parts of a corpus on which systems are compared: all of it, fewer speakers, fewer samples."""

from dataclasses import dataclass, field

import numpy as np

from spkid.compute import Array, derive_seed
from spkid.errors import SpkidError
from spkid.harness.speech.split import Split

_POPULATIONS = (2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 25_000)
_SAMPLES = (2, 5, 10, 15, 30, 60, 90, 120, 150)


@dataclass(frozen=True)
class Subset:
    """Rows of the corpus to enrol and to test."""

    experiment: str  #: "main", "population" or "samples"
    population: int
    samples: int  #: the most enrolment utterances that any speaker may have
    repeat: int
    train: Array = field(compare=False)
    test: Array = field(compare=False)

    @property
    def identity(self) -> tuple[str, int, int, int]:
        return self.experiment, self.population, self.samples, self.repeat


def choose_sizes(
    split: Split, populations: list[int] | None, samples: list[int] | None
) -> tuple[list[int], list[int]]:
    """Check the sizes that were asked for, and pick a ladder for those that were not."""
    speakers, most = len(split.speakers), _most_samples(split)
    if populations is None:
        populations = [size for size in _POPULATIONS if size < 0.8 * speakers][-4:]
    if samples is None:
        samples = [size for size in _SAMPLES if size < 0.9 * most]
    if max(populations, default=0) > speakers:
        raise SpkidError(f"populations: {max(populations)} is more than the {speakers} speakers")
    if max(samples, default=0) > most:
        raise SpkidError(f"samples: {max(samples)} is too many; no speaker enrols more than {most}")
    return sorted(set(populations)), sorted(set(samples))


def make_subsets(
    split: Split, populations: list[int], samples: list[int], repeats: int, seed: int
) -> list[Subset]:
    """The whole corpus first. Within a repeat, each smaller subset lies inside the next."""
    train, test = np.flatnonzero(split.is_train), np.flatnonzero(split.is_test)
    speakers, most = len(split.speakers), _most_samples(split)
    subsets = [Subset("main", speakers, most, 0, train, test)]
    for repeat in range(repeats):
        rank = _speaker_ranks(split, derive_seed(seed, "population", repeat))[split.labels]
        subsets += [
            Subset(
                "population", size, most, repeat, train[rank[train] < size], test[rank[test] < size]
            )
            for size in populations
            if size < speakers
        ]
    rank = ranks_within(split.labels[train], np.random.default_rng(derive_seed(seed, "samples")))
    subsets += [
        Subset("samples", speakers, size, 0, train[rank < size], test)
        for size in samples
        if size < most
    ]
    return subsets


def _most_samples(split: Split) -> int:
    return int(np.bincount(split.labels[split.is_train]).max())


def _speaker_ranks(split: Split, seed: int) -> Array:
    """A random order that starts with a tested speaker, and mixes in the untested evenly."""
    untested = np.ones(len(split.speakers), np.int64)
    untested[split.labels[split.is_test]] = 0
    place = ranks_within(untested, np.random.default_rng(seed)) + 0.5 * untested
    return np.argsort(np.argsort(place / np.bincount(untested)[untested], kind="stable"))


def ranks_within(groups: Array, random: np.random.Generator) -> Array:
    """Each item's place in a random order of its own group."""
    order = np.lexsort((random.random(len(groups)), groups))
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
