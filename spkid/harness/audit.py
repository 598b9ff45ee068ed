"""Find utterances that share speech, and speakers whom their equipment gives away."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from spkid.compute import Array
from spkid.corpus import Clip, Utterance
from spkid.corpus.survey import Survey

TOUCH = 0.0105  # seconds by which segments may overlap through the rounding of their times


@dataclass(frozen=True)
class Overlaps:
    """Rows with the same samples are of one kind, and some kinds overlap."""

    kinds: Array  #: by row, numbered by content
    links: csr_array  #: between kinds, symmetric

    def groups(self) -> Array:
        """A number for each row, equal for rows that share speech, even by way of others."""
        return np.asarray(connected_components(self.links, directed=False)[1][self.kinds], np.int64)

    def between(self, rows_a: Array, rows_b: Array) -> dict[int, int]:
        """For each row of b that itself shares speech with a row of a, one such row."""
        rows_a, rows_b = np.asarray(rows_a, np.int64), np.asarray(rows_b, np.int64)
        own = np.full(self.links.shape[0], -1)
        own[self.kinds[rows_a[::-1]]] = rows_a[::-1]
        one, other = self.links.nonzero()
        near = np.full_like(own, -1)
        np.maximum.at(near, one, own[other])
        found = np.where(own >= 0, own, near)[self.kinds[rows_b]]
        return dict(zip(rows_b[found >= 0].tolist(), found[found >= 0].tolist(), strict=True))

    def mask(self, a: Array, b: Array) -> Array:
        """Whether each pair of rows shares speech. A row does with itself."""
        groups = self.groups().astype(np.int32)
        shares = np.asarray(groups[a] == groups[b])
        near = np.flatnonzero(shares)
        one, other = self.kinds[a[near]], self.kinds[b[near]]
        if len(near):
            shares[near] = (one == other) | self.links[one, other]
        return shares


def shared_speech(utterances: Sequence[Utterance], surveys: Sequence[Survey]) -> Overlaps:
    """What has no speech shares none."""
    keys = [(s.digest, -1 if s.has_speech else row) for row, s in enumerate(surveys)]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    kinds = np.array([numbers[key] for key in keys], np.int64)
    pairs = kinds[np.array(list(_overlapping(utterances, surveys)), np.int64).reshape(-1, 2)]
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    return Overlaps(kinds, csr_array((np.ones(len(one), bool), (one, other)), (len(numbers),) * 2))


def _overlapping(
    utterances: Sequence[Utterance], surveys: Sequence[Survey]
) -> Iterator[tuple[int, int]]:
    """Segments of the same channel of one file."""
    clips = {
        row: u.sound
        for row, u in enumerate(utterances)
        if isinstance(u.sound, Clip) and surveys[row].has_speech
    }
    files = {path: path.resolve() for path in {clip.path for clip in clips.values()}}
    by_file = defaultdict(list)
    for row in sorted(clips, key=lambda row: clips[row].start):
        by_file[files[clips[row].path]].append(row)
    for rows in by_file.values():
        sounding: list[int] = []
        for row in rows:
            clip = clips[row]
            sounding = [r for r in sounding if (clips[r].end or np.inf) > clip.start + TOUCH]
            for other in sounding:
                if len({clip.channel, clips[other].channel} - {None}) < 2:
                    yield row, other
            sounding.append(row)


def confounds(utterances: Sequence[Utterance], surveys: Sequence[Survey]) -> list[str]:
    """Warnings for when a codec or a sample rate tells speakers apart."""
    warnings = []
    for title, values in (
        ("codec", [s.codec for s in surveys]),
        ("sample rate", [s.rate for s in surveys]),
    ):
        used = defaultdict(set)
        for utterance, value in zip(utterances, values, strict=True):
            if value:
                used[utterance.speaker].add(value)
        if len({frozenset(own) for own in used.values() if len(own) == 1}) > 1:
            warnings.append(f"Speakers coincide with the {title}: a model can learn that instead.")
    return warnings
