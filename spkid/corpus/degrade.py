"""Speech cut short, and speech in noise."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkid.compute import Array, derive_seed, parallel_map
from spkid.corpus.activity import AUDIBLE, find_speech
from spkid.corpus.audio import Clip, open_audio
from spkid.corpus.folders import audio_files
from spkid.corpus.sound import Piece, Sound, in_pieces
from spkid.errors import SpkidError

HELD = 120  # seconds: a shorter noise stays in memory, and of a longer one we read what we need
DRAWS = 100  # at a stretch of noise that is not silent


def mix(speech: Array, noise: Array, rate: int, snr: float) -> Array:
    """Add equally long noise, `snr` dB below the power of the speech without its pauses.

    The speech keeps its level and nothing is clipped. What holds no speech stays as it is.
    """
    activity = find_speech(speech, rate)
    if not activity.is_speech.any():
        return speech
    if len(noise) != len(speech) or not (power := noise.var(dtype=np.float64)) > 0:
        raise SpkidError("the noise must be as long as the speech, and not silent")
    gain = np.sqrt(activity.powers[activity.is_speech].mean() / power) * 10 ** (-snr / 20)
    return np.asarray(speech + np.float32(gain) * (noise - noise.mean()), np.float32)


def random_for(samples: Array, seed: int) -> np.random.Generator:
    """The same for the same samples, wherever they are stored."""
    content = hashlib.sha1(samples.data, usedforsecurity=False).hexdigest()
    return np.random.default_rng(derive_seed(seed, content))


@dataclass(frozen=True, slots=True)
class Cut(Sound):
    """At most `seconds` of a sound, from where its speech starts."""

    sound: Sound
    seconds: float

    def decode(self) -> Iterator[Piece]:
        kept: list[Array] = []
        for piece in self.sound.decode():
            wanted = round(self.seconds * piece.rate)
            if (start := 0 if kept else find_speech(piece.samples, piece.rate).onset) is not None:
                kept.append(piece.samples[start:])
            if sum(map(len, kept)) >= wanted:
                break
        return in_pieces(piece._replace(samples=np.concatenate(kept or [piece.samples])[:wanted]))

    def identity(self) -> object:
        return (own := self.sound.identity()) and ("cut", own, float(self.seconds))

    def files(self) -> tuple[Path, ...]:
        return self.sound.files()


class _Recording(NamedTuple):
    digest: str
    path: Path
    seconds: float
    start: float = 0.0

    def clip(self, rate: int | None = None) -> Clip:
        return Clip(self.path, self.start, self.start + self.seconds, 0, rate)


@dataclass(frozen=True)
class Noise:
    """White or autoregressive noise, or the first channel of some recordings."""

    name: str
    digest: str = ""  #: of the recordings' content
    recordings: tuple[_Recording, ...] = field(default=(), compare=False, repr=False)

    def stretch(self, length: int, rate: int, random: np.random.Generator) -> Array:
        """From a random place in a random recording, which is repeated if it is too short."""
        if not self.recordings or length < 2:
            white = random.standard_normal(length, np.float32)
            return _coloured(white, rate) if self.digest == "autoregressive" else white
        for _ in range(DRAWS):
            recording = self.recordings[random.integers(len(self.recordings))]
            if recording.seconds <= HELD:
                samples = _whole(recording, rate)
                samples = samples.take(
                    random.integers(len(samples)) + np.arange(length), mode="wrap"
                )
            else:
                start = random.uniform(0, max(recording.seconds - length / rate, 0))
                clip = recording.clip(rate).part(start, start + length / rate, may_end_early=True)
                samples = np.resize(clip.read()[0], length)
            if samples.var() > AUDIBLE:
                return samples
        raise SpkidError(f"noise: {self.name} is silent, or nearly everywhere so")

    def each(self) -> list["Noise"]:
        """A noise for each recording, in the order of their paths."""
        ordered = sorted(self.recordings, key=lambda own: own.path)
        return [Noise(own.path.stem, own.digest, (own,)) for own in ordered]

    def halves(self) -> list["Noise"]:
        """The earlier half of each recording, and the later. Noise that is made has no parts."""
        if not self.recordings:
            return [self, self]
        firsts = tuple(own._replace(seconds=own.seconds / 2) for own in self.recordings)
        seconds = tuple(own._replace(start=own.start + own.seconds) for own in firsts)
        return [
            Noise(self.name, f"{self.digest}/{half}", parts)
            for half, parts in enumerate((firsts, seconds))
        ]


def _coloured(white: Array, rate: int) -> Array:
    """A first-order process, whose pole is 0.9 at 16 kHz and as long in seconds at any rate."""
    from scipy.signal import lfilter

    return np.asarray(lfilter([1.0], [1.0, -(0.9 ** (16_000 / rate))], white), np.float32)


@lru_cache(maxsize=32)
def _whole(recording: _Recording, rate: int) -> Array:
    return recording.clip(rate).read()[0]


def open_noise(text: str | Path) -> Noise:
    """The word "white" or "autoregressive", an audio file, or a folder with some below it."""
    if text in ("white", "autoregressive"):
        return Noise(str(text), "" if text == "white" else str(text))
    path = Path(text).absolute()
    files = audio_files(path) if path.is_dir() else [path] * path.exists()
    if not files:
        raise SpkidError(
            f"noise: '{text}' is not white, autoregressive, an audio file or a folder of them"
        )
    recordings = tuple(sorted(parallel_map(_recording, files)))
    digest = hashlib.sha256("".join(own.digest for own in recordings).encode()).hexdigest()
    noise = Noise(path.name if path.is_dir() else path.stem, digest, recordings)
    noise.stretch(8000, 8000, np.random.default_rng(0))  # to refuse a silent one now
    return noise


def _recording(path: Path) -> _Recording:
    with open_audio(path) as source, path.open("rb") as file:
        if (seconds := source.frames / source.rate) < 0.01:
            raise SpkidError("is too short to serve as noise")
        return _Recording(hashlib.file_digest(file, "sha256").hexdigest(), path, seconds)


@dataclass(frozen=True, slots=True)
class Noisy(Sound):
    """A sound in noise. The stretch of noise depends on the seed and on the sound's samples.

    It is thus the same at every SNR, and wherever the files are.
    """

    sound: Sound
    noise: Noise
    snr: float
    seed: int = 0

    def decode(self) -> Iterator[Piece]:
        for piece in self.sound.decode():
            samples, rate = piece[:2]
            noise = self.noise.stretch(len(samples), rate, random_for(samples, self.seed))
            yield piece._replace(samples=mix(samples, noise, rate, self.snr))

    def identity(self) -> object:
        own = self.sound.identity()
        return own and ("noisy", own, self.noise.digest, float(self.snr), self.seed)

    def files(self) -> tuple[Path, ...]:
        """The noise's own content is part of the identity."""
        return self.sound.files()
