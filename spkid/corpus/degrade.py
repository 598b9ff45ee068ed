"""Speech cut short, and speech in noise."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import soxr

from spkid.compute import Array, derive_seed
from spkid.corpus.activity import frame_length, frame_powers, is_speech
from spkid.corpus.audio import SUFFIXES, Clip
from spkid.corpus.sound import Piece, Sound, in_pieces
from spkid.errors import SpkidError


def mix(speech: Array, noise: Array, rate: int, snr: float) -> Array:
    """Add equally long noise, `snr` dB below the power of the speech without its pauses."""
    powers = frame_powers(speech, rate)
    spoken = powers[is_speech(powers)]
    if not len(spoken):
        return speech
    gain = np.sqrt(spoken.mean() / noise.var()) * 10 ** (-snr / 20)
    return np.asarray(speech + gain * noise, np.float32)


@dataclass(frozen=True, slots=True)
class Cut(Sound):
    """At most `seconds` of a sound, from where its speech starts."""

    sound: Sound
    seconds: float

    def decode(self) -> Iterator[Piece]:
        samples, rate = self.sound.read()
        spoken = np.flatnonzero(is_speech(frame_powers(samples, rate)))
        start = spoken[0] * frame_length(rate) if len(spoken) else 0
        return in_pieces(samples[start : start + round(self.seconds * rate)], rate, "cut")

    def identity(self) -> object:
        return (own := self.sound.identity()) and ("cut", own, float(self.seconds))

    def files(self) -> tuple[Path, ...]:
        return self.sound.files()


@dataclass(frozen=True)
class Noise:
    """White noise, or recordings."""

    name: str
    paths: tuple[Path, ...] = ()

    def stretch(self, length: int, rate: int, random: np.random.Generator) -> Array:
        if not self.paths:
            return random.standard_normal(length, np.float32)
        samples = _recording(self.paths[random.integers(len(self.paths))], rate)
        return samples.take(random.integers(len(samples)) + np.arange(length), mode="wrap")


@lru_cache(maxsize=16)
def _recording(path: Path, rate: int) -> Array:
    return np.asarray(soxr.resample(*Clip(path).read(), rate))


def open_noise(text: str) -> Noise:
    """The word "white", an audio file, or a folder of them."""
    if text == "white":
        return Noise(text)
    path = Path(text).absolute()
    if path.is_file():
        return Noise(path.stem, (path,))
    if paths := sorted(file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES):
        return Noise(path.name, tuple(paths))
    raise SpkidError(f"noise: '{text}' is not white, an audio file or a folder of audio files")


@dataclass(frozen=True, slots=True)
class Noisy(Sound):
    """A sound in noise. The stretch of noise depends on the seed and the sound's samples."""

    sound: Sound
    noise: Noise
    snr: float
    seed: int = 0

    def decode(self) -> Iterator[Piece]:
        for samples, rate, codec in self.sound.decode():
            content = hashlib.sha1(samples.data, usedforsecurity=False).hexdigest()
            random = np.random.default_rng(derive_seed(self.seed, content))
            noise = self.noise.stretch(len(samples), rate, random)
            yield Piece(mix(samples, noise, rate, self.snr), rate, codec)

    def identity(self) -> object:
        own = self.sound.identity()
        return own and ("noisy", own, len(self.noise.paths), float(self.snr), self.seed)

    def files(self) -> tuple[Path, ...]:
        return self.sound.files() + self.noise.paths
