"""What one decoding of an utterance tells the audit: its length, its speech and its content."""

import hashlib
import struct
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus.activity import find_speech
from spkid.corpus.landmarks import find_landmarks, pack
from spkid.corpus.sound import Sound

_HEAD = struct.Struct("<ddI24s16s")


class Survey(NamedTuple):
    """An embedding has only a digest."""

    seconds: float = 0.0
    speech_seconds: float = 0.0
    rate: int = 0  #: Hz, before any interpolation
    codec: str = ""
    digest: bytes = bytes(16)  #: of the decoded samples
    landmarks: bytes = b""

    @property
    def has_speech(self) -> bool:
        return self.speech_seconds > 0 if self.rate else any(self.digest)

    @classmethod
    def nothing(cls) -> Self:
        return cls()

    def to_bytes(self) -> bytes:
        """For the cache, whose keys change with this code."""
        return _HEAD.pack(*self[:3], self.codec.encode(), self.digest) + self.landmarks

    @classmethod
    def from_bytes(cls, entry: bytes) -> Self:
        seconds, speech, rate, codec, digest = _HEAD.unpack_from(entry)
        return cls(seconds, speech, rate, codec.rstrip(b"\0").decode(), digest, entry[_HEAD.size :])


def survey(sound: Sound, visit: Callable[[Array, int], object] | None = None) -> Survey:
    """Decode a sound once, and show each piece to `visit`."""
    length = spoken = 0
    digest, marks = hashlib.sha1(usedforsecurity=False), []
    for piece in sound.decode():
        samples, rate = piece[:2]
        activity = find_speech(samples, rate)
        marks.append(find_landmarks(samples, rate, activity, length))
        digest.update(samples.data)
        length += len(samples)
        spoken += int(np.count_nonzero(activity.is_speech)) * activity.hop
        if visit:
            visit(samples, rate)
    content = digest.digest()[:16], pack(marks)
    return Survey(length / rate, spoken / rate, piece.true_rate, piece.codec, *content)


def survey_vector(row: Array) -> Survey:
    """An embedding of zeros is how encoders say that they heard nothing."""
    if not np.count_nonzero(row):
        return Survey.nothing()
    values = np.add(row, np.float32(0), dtype=np.float32, order="C")  # −0 becomes 0
    return Survey(digest=hashlib.sha1(values.data, usedforsecurity=False).digest()[:16])
