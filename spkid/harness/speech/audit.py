"""Find utterances that share speech, and speakers whom their equipment gives away."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from spkid.compute import Array
from spkid.corpus import Utterance
from spkid.corpus.landmarks import copies
from spkid.corpus.sound import Span
from spkid.corpus.source import LOSSLESS
from spkid.corpus.survey import Survey
from spkid.errors import first_few

TOUCH = 0.0105  # seconds by which segments may overlap through the rounding of their times
COINCIDE = 0.5  # the agreement of speakers with their equipment that earns a warning


@dataclass(frozen=True)
class Overlaps:
    """Rows with the same samples are of one kind, and some kinds overlap."""

    kinds: Array  #: by row, numbered by content
    links: csr_array  #: between kinds, symmetric

    def groups(self) -> Array:
        """A number for each row, equal for rows that share speech, even by way of others."""
        return self._groups.astype(np.int64)

    @cached_property
    def _groups(self) -> Array:
        return np.asarray(connected_components(self.links, directed=False)[1][self.kinds])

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
        shares = np.asarray(self._groups[a] == self._groups[b])
        near = np.flatnonzero(shares)
        one, other = self.kinds[a[near]], self.kinds[b[near]]
        if len(near):
            shares[near] = (one == other) | self.links[one, other]
        return shares


def shared_speech(utterances: Sequence[Utterance], surveys: Sequence[Survey]) -> Overlaps:
    """Rows share speech if their samples are the same in whole or part, or their segments overlap.

    What has no speech shares none.
    """
    keys = [(s.digest, -1 if s.has_speech else row) for row, s in enumerate(surveys)]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    kinds = np.array([numbers[key] for key in keys], np.int64)
    spans = {
        row: span
        for row, (utterance, found) in enumerate(zip(utterances, surveys, strict=True))
        if utterance.sound and found.has_speech and (span := utterance.sound.span())
    }
    segments = kinds[np.fromiter(_overlapping(spans), (np.int64, 2))]
    examples = np.unique(kinds, return_index=True)[1].tolist()
    pairs = np.concatenate([segments, copies([surveys[row].landmarks for row in examples])])
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    return Overlaps(kinds, csr_array((np.ones(len(one), bool), (one, other)), (len(numbers),) * 2))


def _overlapping(spans: dict[int, Span]) -> Iterator[tuple[int, int]]:
    """Segments of the same channel of one recording."""
    identities = {name: _identity(name) for name in {span.recording for span in spans.values()}}
    by_recording = defaultdict(list)
    for row in sorted(spans, key=lambda row: spans[row].start):
        by_recording[identities[spans[row].recording]].append(row)
    for rows in by_recording.values():
        sounding: list[int] = []
        for row in rows:
            span = spans[row]
            sounding = [r for r in sounding if (spans[r].end or np.inf) > span.start + TOUCH]
            for other in sounding:
                if span.channel is None or spans[other].channel in (None, span.channel):
                    yield row, other
            sounding.append(row)


def _identity(recording: Path | str) -> Hashable:
    """The same for a file and for any link to it."""
    with suppress(OSError):
        if isinstance(recording, Path) and (status := recording.stat()).st_ino:
            return status.st_dev, status.st_ino
    return recording


def confounds(utterances: Sequence[Utterance], surveys: Sequence[Survey]) -> list[str]:
    """Warnings for when a codec or a sample rate tells speakers apart."""
    heard = [
        (utterance.speaker, found)
        for utterance, found in zip(utterances, surveys, strict=True)
        if utterance.speaker and found.rate and found.has_speech
    ]
    kinds = {
        "codec": [(who, "lossless" if s.codec in LOSSLESS else s.codec) for who, s in heard],
        "sample rate": [(who, f"{s.rate / 1000:g} kHz") for who, s in heard],
    }
    warnings = []
    for title, pairs in kinds.items():
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (speaker, value), count in sorted(Counter(pairs).items()):
            counts[value][speaker] = count
        totals = Counter(speaker for speaker, _ in pairs)
        if len(counts) > 1 and any(_agreement(own, totals) >= COINCIDE for own in counts.values()):
            rarest_first = sorted(counts.items(), key=lambda item: (len(item[1]), item[0]))
            listed = "; ".join(f"{value}: {first_few(own, 3)}" for value, own in rarest_first[:4])
            warnings.append(
                f"Speakers coincide with the {title} ({listed}), so a system can recognise the "
                "equipment instead of the voice."
            )
    return warnings


def _agreement(counts: Counter[str], totals: Counter[str]) -> float:
    """A kappa: 1 if each speaker has a value always or never, and near 0 if at random.

    Given an utterance with the value, it compares the chance that another of the same speaker has
    it too with the chance that one of another speaker has.
    """
    count, total = counts.total(), totals.total()
    chances = [
        (own, (own - 1) / (totals[speaker] - 1), (count - own) / (total - totals[speaker]))
        for speaker, own in counts.items()
        if 1 < totals[speaker] < total
    ]
    if not chances:
        return 0.0
    weights, within, between = np.array(chances).T
    return float(weights @ (within - between) / max(weights @ (1 - between), 1e-9))
