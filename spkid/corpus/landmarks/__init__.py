"""Marks by which an utterance's copies are known: exact ones, and loose ones."""

from collections.abc import Sequence

import numpy as np

from spkid.compute import Array
from spkid.corpus.activity import Activity
from spkid.corpus.landmarks import exact, loose

__all__ = ["copies", "find_landmarks", "pack"]

_COUNT = 8  # bytes that say where the exact marks end


def find_landmarks(
    samples: Array, rate: int, activity: Activity, start: int
) -> tuple[Array, Array]:
    """Those of a piece that begins at the sample `start` of its utterance."""
    return exact.find(samples, activity, start), loose.find(samples, rate, activity, start)


def pack(pieces: Sequence[tuple[Array, Array]]) -> bytes:
    """An utterance's landmarks."""
    first, second = (np.concatenate(kind) for kind in zip(*pieces, strict=True))
    head = exact.pack(first)
    return (_COUNT + len(head)).to_bytes(_COUNT) + head + loose.pack(second)


def copies(packed: Sequence[bytes]) -> Array:
    """The (pairs, 2) indices of utterances that hold the same stretch of one recording."""
    ends = [int.from_bytes(own[:_COUNT]) for own in packed]
    pairs = (
        exact.copies([own[_COUNT:end] for own, end in zip(packed, ends, strict=True)]),
        loose.copies([own[end:] for own, end in zip(packed, ends, strict=True)]),
    )
    return np.unique(np.concatenate(pairs), axis=0)
