"""Speech as another room and microphone might have recorded it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy.fft
import soxr

from spkid.compute import Array
from spkid.corpus.degrade import mix, random_for
from spkid.corpus.sound import Piece, Sound

REVERBERANT, NOISY = 0.5, 0.7  # the chances of each
DECAY = (0.1, 0.7)  # seconds to fall by 60 dB
DIRECT = (0.0, 15.0)  # dB by which the direct sound exceeds its echoes
SNR = (15.0, 40.0)
TILT, RIPPLE = 4.0, 0.3  # dB: the deviations of a filter's broadest term, and of its fine ones
TERMS, POINTS = 48, 257


def augmented(samples: Array, rate: int, random: np.random.Generator) -> Array:
    """Through a random filter; and by chance in a random room, and in coloured noise."""
    length = len(samples)
    size = scipy.fft.next_fast_len(length + int(DECAY[1] * rate) + 1, real=True)
    response = _filter(TILT, size, rate, random)
    if random.random() < REVERBERANT:
        taps = max(2, int(random.uniform(*DECAY) * rate))
        echoes = random.standard_normal(taps, np.float32) * np.logspace(0, -3, taps, dtype="f")
        echoes *= 10 ** (-random.uniform(*DIRECT) / 20) / np.linalg.norm(echoes)
        echoes[0] = 1.0
        response = response * scipy.fft.rfft(echoes, size)
    heard = scipy.fft.irfft(scipy.fft.rfft(samples, size) * response, size)[:length]
    if random.random() < NOISY and length > 1:
        bins = size // 2 + 1
        slope = (1 + np.linspace(0, rate / 400, bins, dtype="f")) ** np.float32(-random.random())
        spectrum = random.standard_normal(2 * bins, np.float32).view(np.complex64)
        noise = scipy.fft.irfft(spectrum * slope * _filter(1.5 * TILT, size, rate, random), size)
        heard = mix(heard, noise[:length], rate, random.uniform(*SNR))
    return np.asarray(heard, np.float32)


def _filter(tilt: float, size: int, rate: int, random: np.random.Generator) -> Array:
    """The gains of a smooth random filter, a series of cosines on the mel scale to 8 kHz."""
    decibels = random.normal(size=TERMS) * np.hypot(tilt / np.arange(1, TERMS + 1), RIPPLE)
    gains = 10 ** (scipy.fft.dct(np.append(0, decibels), 3, POINTS) / 40)
    return np.asarray(gains, np.float32)[_places(size, rate)]


@lru_cache(maxsize=8)
def _places(size: int, rate: int) -> Array:
    mel = np.log1p(np.minimum(scipy.fft.rfftfreq(size, 1 / rate), 8000) / 700) / np.log1p(8 / 0.7)
    return np.asarray(np.rint(mel * (POINTS - 1)), np.int16)


@dataclass(frozen=True, slots=True)
class Augmented(Sound):
    """What is drawn depends on the seed and on the sound's samples."""

    sound: Sound
    seed: int

    def decode(self) -> Iterator[Piece]:
        for piece in self.sound.decode():
            random = random_for(piece.samples, self.seed)
            yield piece._replace(samples=augmented(piece.samples, piece.rate, random))

    def identity(self) -> object:
        return (own := self.sound.identity()) and ("augmented", own, self.seed)

    def files(self) -> tuple[Path, ...]:
        return self.sound.files()


@dataclass(frozen=True, slots=True)
class Sped(Sound):
    """Played at another speed, which moves pitch and formants, and so makes another voice."""

    sound: Sound
    speed: float

    def decode(self) -> Iterator[Piece]:
        for piece in self.sound.decode():
            yield piece._replace(samples=soxr.resample(piece.samples, self.speed, 1))

    def identity(self) -> object:
        return (own := self.sound.identity()) and ("sped", own, self.speed)

    def files(self) -> tuple[Path, ...]:
        return self.sound.files()
