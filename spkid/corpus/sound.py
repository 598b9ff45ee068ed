"""What the harness asks of anything that can be heard."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from spkid.compute import Array, blocks

PIECE = 360  # seconds held in memory at a time


class Piece(NamedTuple):
    samples: Array  #: mono float32 in [−1, 1]
    rate: int
    codec: str
    true_rate: int  #: lower than `rate` if the samples were interpolated from fewer


class Span(NamedTuple):
    """Where in a recording a sound lies, in seconds. A channel of None may be any."""

    recording: Path | str  #: a file, or a command
    start: float
    end: float | None
    channel: int | None


class Sound(Protocol):
    """Hashable, picklable, and equal for the same stretch of the same recording."""

    __slots__ = ()

    def decode(self) -> Iterator[Piece]:
        """At least one piece. They are nearly equal, and none is longer than `PIECE` seconds."""

    def identity(self) -> object:
        """All that the samples depend on but the files, as a value whose `repr` is stable.

        None if they cannot be cached.
        """

    def files(self) -> tuple[Path, ...]:
        """The files on whose bytes the samples depend."""

    def span(self) -> Span | None:
        """None if it is no stretch of a recording."""
        return None

    def pieces(self) -> Iterator[tuple[Array, int]]:
        """The samples and their rate, a piece at a time."""
        return (piece[:2] for piece in self.decode())

    def read(self) -> tuple[Array, int]:
        """All the samples, mono float32 in [−1, 1], and their rate in Hz."""
        arrays, rates = zip(*self.pieces(), strict=True)
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays), rates[0]


def piece_lengths(frames: int, rate: int) -> list[int]:
    """How a sound of so many samples is divided."""
    return [part.stop - part.start for part in blocks(frames, PIECE * rate)] or [0]


def in_pieces(whole: Piece) -> Iterator[Piece]:
    ends = np.cumsum(piece_lengths(len(whole.samples), whole.rate))
    return (whole._replace(samples=part) for part in np.split(whole.samples, ends[:-1]))
