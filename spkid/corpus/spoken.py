"""Strings of digits in the synthetic voices, and synthetic noises to hear them in."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from spkid.compute import Array, derive_seed
from spkid.corpus.fields import DIGITS
from spkid.corpus.model import Corpus
from spkid.corpus.synthetic import HISSES, PHONES, SyntheticUtterance, Voice, synthetic_voices
from spkid.corpus.vocoder import FRAME, RATE, Score

# Each digit, as nearly as ten vowels, three hisses and a closure can say it.
_SPELLINGS = (
    *("s ih er ao uw", "uw ah ah er", "sil sh uw uw", "f er iy iy", "f ao ao er"),
    *("f aa aa iy f", "s ih ih sil s", "s eh f ah er", "eh eh iy sil sh", "er aa aa iy er"),
)
_PHONE = 0.085  # seconds, at an average tempo
_EDGE = 0.25  # seconds of silence at each end
_NOISE = 20  # seconds of each noise


@dataclass(frozen=True, slots=True)
class SpokenDigits(SyntheticUtterance):
    """A synthetic speaker says `digits`, for as long as that takes."""

    digits: tuple[int, ...] = ()

    def compose(
        self, voice: Voice, vowels: Array, random: np.random.Generator
    ) -> tuple[Score, Array]:
        names = ["sil"]
        for digit in self.digits:
            names += _SPELLINGS[digit].split() + ["sil"] * random.integers(3)
        phones = np.array([PHONES.tolist().index(name) for name in [*names, "sil"]])
        lengths = _PHONE * np.exp(random.normal(-voice.tempo, 0.25, len(phones)))
        lengths[[0, -1]] = _EDGE
        ends = np.cumsum(lengths)
        # The melody, the loudness and the voice's qualities are those of random syllables.
        babble = replace(self, seconds=float(ends[-1]))
        score, _ = SyntheticUtterance.compose(babble, voice, vowels, random)
        time = np.arange(len(score.f0)) * FRAME / RATE
        sounds, is_vowel = phones[np.searchsorted(ends[:-1], time)], phones < len(vowels)
        targets = vowels[phones[is_vowel]] * np.exp(random.normal(0, 0.04, (is_vowel.sum(), 5)))
        centres, hiss = (ends - lengths / 2)[is_vowel], sounds - len(vowels)
        return score._replace(
            voicing=(hiss < 0).astype(float),
            hiss=((hiss >= 0) & (hiss < len(HISSES))).astype(float),
            hiss_centre=np.take(HISSES, hiss, mode="clip") * np.exp(voice.tract),
            formants=np.stack([np.interp(time, centres, track) for track in targets.T], axis=1),
        ), sounds


def spoken_digits(speakers: int = 32, utterances: int = 3, seed: int = 0) -> Corpus:
    """Each speaker says `utterances` strings of two to five digits."""
    corpus, said = synthetic_voices(speakers, utterances, seed=seed), []
    for utterance in corpus.utterances:
        own = utterance.sound
        assert isinstance(own, SyntheticUtterance)
        random = np.random.default_rng(derive_seed(seed, utterance.id))
        digits = tuple(random.integers(10, size=random.integers(2, 6)).tolist())
        sound = SpokenDigits(seed, own.speaker, own.session, own.index, digits=digits)
        said.append(replace(utterance, sound=sound, text=" ".join(DIGITS[d] for d in digits)))
    return replace(corpus, utterances=said)


def write_noises(folder: Path) -> Path:
    """Babble and rumble in `seen/`, and a buzz and surf in `unseen/`."""
    random, time = np.random.default_rng(0), np.arange(_NOISE * RATE) / RATE
    hertz = np.fft.rfftfreq(len(time), 1 / RATE)

    def hiss(corner: float) -> Array:
        return np.fft.irfft(np.fft.rfft(random.normal(size=len(time))) / np.hypot(hertz, corner))

    talkers = (SyntheticUtterance(2**31, n, 0, 0, _NOISE).read()[0] for n in range(6))
    noises = {
        "seen/babble": sum(talker / talker.std() for talker in talkers),
        "seen/rumble": hiss(300),
        "unseen/buzz": (110 * time + 3 * np.sin(time)) % 1 - 0.5,
        "unseen/surf": hiss(1500) * (1.5 + np.sin(2 * time)),
    }
    for name, samples in noises.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / f"{name}.wav", 0.05 * samples / np.std(samples), RATE)
    return folder
