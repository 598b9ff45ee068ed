"""What one decoding of an utterance tells the audit: its length, its speech and its content."""

import hashlib
import struct
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.corpus.activity import speech_seconds
from spkid.corpus.sound import Sound

_HEAD = struct.Struct("<ddI16s16s")
_NONE = bytes(16)


class Survey(NamedTuple):
    """An embedding has no length: it counts as one second of speech, at a rate of 0."""

    seconds: float
    speech_seconds: float
    rate: int
    codec: str
    digest: bytes  #: of the decoded samples
    landmarks: bytes = b""

    @property
    def has_speech(self) -> bool:
        return self.speech_seconds > 0

    @classmethod
    def nothing(cls) -> Self:
        return cls(0.0, 0.0, 0, "", _NONE)

    def to_bytes(self) -> bytes:
        return _HEAD.pack(*self[:3], self.codec.encode(), self.digest) + self.landmarks

    @classmethod
    def from_bytes(cls, entry: bytes) -> Self:
        seconds, speech, rate, codec, digest = _HEAD.unpack_from(entry)
        return cls(seconds, speech, rate, codec.rstrip(b"\0").decode(), digest, entry[_HEAD.size :])


def survey(sound: Sound, visit: Callable[[Array, int], object] = lambda *_: None) -> Survey:
    """Decode a sound once, and show each piece to `visit`."""
    seconds = speech = 0.0
    digest = hashlib.sha1(usedforsecurity=False)
    for piece in sound.decode():
        seconds += len(piece.samples) / piece.rate
        speech += speech_seconds(piece.samples, piece.rate)
        digest.update(piece.samples.data)
        visit(piece.samples, piece.rate)
    return Survey(seconds, speech, piece.rate, piece.codec, digest.digest()[:16])


def survey_vector(row: Array) -> Survey:
    """An embedding of zeros is how encoders say that they heard nothing."""
    if not row.any():
        return Survey.nothing()
    values = np.add(row, np.float32(0), dtype=np.float32, order="C")  # −0 becomes 0
    return Survey(1.0, 1.0, 0, "", hashlib.sha1(values.data, usedforsecurity=False).digest()[:16])
