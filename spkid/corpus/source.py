"""What a decoder gives, whichever library it is."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from spkid.compute import Array
from spkid.errors import SpkidError

LONGEST = 24 * 3600  # seconds of a recording
RATES = (2_000, 768_000)  # Hz
LOSSLESS = frozenset({"PCM", "FLAC", "ALAC", "shorten", "WavPack", "APE"})
#: What counts as audio in a folder. A format that we cannot decode is an error, never skipped.
SUFFIXES = frozenset(
    f".{name}"
    for name in (
        *("wav", "wave", "rf64", "w64", "flac", "ogg", "oga", "opus", "mp3", "sph", "nist"),
        *("aif", "aiff", "aifc", "au", "caf", "m4a", "mp4", "aac", "webm", "wma", "amr", "3gp"),
        "08",  # Aurora-2's
    )
)


class Source(Protocol):
    """An open recording."""

    rate: int
    channels: int
    frames: int
    codec: str

    def read(self, first: int, lengths: Sequence[int]) -> Iterator[Array]:
        """Consecutive float32 arrays of shape (length, channels)."""

    def close(self) -> None: ...


def check_limits(frames: float, rate: int) -> None:
    if not RATES[0] <= rate <= RATES[1]:
        raise SpkidError(
            f"its sample rate is {rate:,} Hz, but must be from {RATES[0]:,} to {RATES[1]:,}"
        )
    if frames > LONGEST * rate:
        raise SpkidError(
            f"is longer than {LONGEST // 3600} hours, the limit for a recording; divide it"
        )


def damaged(detail: str) -> SpkidError:
    return SpkidError(f"is cut short or damaged ({detail}); fetch or convert it again")


def lacking(found: float, stated: float) -> SpkidError:
    return damaged(f"it holds {100 * found // stated:.0f} % of what its header states")
