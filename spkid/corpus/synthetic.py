"""Synthetic voices: a population of speakers, their recording sessions, and what they say.

The spreads below are plausible for adults. They are not fitted to any corpus or any result.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spkid.compute import Array
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.sound import Piece, Sound, in_pieces
from spkid.corpus.vocoder import FRAME, RATE, Score, render
from spkid.errors import SpkidError

# F1 to F3 of ten vowels in Hz: men's averages from Peterson and Barney (1952).
_VOWELS = np.array(
    [
        *[(270, 2290, 3010), (390, 1990, 2550), (530, 1840, 2480), (660, 1720, 2410)],
        *[(730, 1090, 2440), (570, 840, 2410), (440, 1020, 2240), (300, 870, 2240)],
        *[(640, 1190, 2390), (490, 1350, 1690)],
    ],
    float,
)
_UPPER_FORMANTS = (3500.0, 4500.0)
HISSES = (2500.0, 4000.0, 5500.0)  # Hz, the centres of the voiceless consonants
PHONES = np.array(
    ["iy", "ih", "eh", "ae", "aa", "ao", "uh", "uw", "ah", "er", "sh", "s", "f", "sil"]
)  # the vowels, the hisses, and a closure or a pause


class Voice(NamedTuple):
    """A speaker's traits, all as logarithms or semitones so that variation adds to them."""

    pitch: float = 0.0  # semitones above 155 Hz
    melody: float = 0.0  # log depth of intonation
    tract: float = 0.0  # log scale of all formants
    damping: float = 0.0  # log scale of their bandwidths
    openness: float = 0.0  # log open quotient of the glottis
    jitter: float = 0.0
    shimmer: float = 0.0
    breath: float = 0.0
    tempo: float = 0.0


_WOMAN = Voice(pitch=4.8, tract=0.15, openness=0.1, breath=0.3)
_MAN = Voice(pitch=-4.8, openness=-0.1)
# Standard deviations between speakers, between one speaker's sessions, and within a session.
_SPEAKERS = Voice(2.2, 0.25, 0.045, 0.2, 0.14, 0.35, 0.35, 0.5, 0.12)
_SESSIONS = Voice(0.8, 0.12, 0.010, 0.08, 0.06, 0.15, 0.15, 0.25, 0.06)
_UTTERANCES = Voice(0.7, 0.15, 0.008, 0.05, 0.04, 0.10, 0.10, 0.15, 0.08)


class Speech(NamedTuple):
    """A synthetic utterance, with its true pitch every 10 ms (0 where unvoiced)."""

    samples: Array
    rate: int
    time: Array
    f0: Array


@dataclass(frozen=True, slots=True)
class SyntheticUtterance(Sound):
    """One utterance, determined by its numbers: the same in a population of any size.

    `pitch` replaces the speaker's own mean pitch, in Hz.
    """

    seed: int
    speaker: int
    session: int
    index: int
    seconds: float = 2.0
    pitch: float | None = None

    def decode(self) -> Iterator[Piece]:
        return in_pieces(Piece(self.speak().samples, RATE, "synthetic", RATE))

    def identity(self) -> object:
        return self

    def files(self) -> tuple[Path, ...]:
        return ()

    def speak(self) -> Speech:
        score, _, day, now = self._plan()
        samples = _record(render(score, now), day, now)
        f0 = np.where(score.voicing >= 0.5, score.f0, 0.0)[:: RATE // 100 // FRAME]
        return Speech(samples, RATE, np.arange(len(f0)) / 100, f0)

    def phones(self) -> tuple[Array, Array]:
        """Each segment's start and end in seconds, and its phone."""
        sounds = self._plan()[1][:-1]
        starts = np.flatnonzero(np.diff(sounds, prepend=-1))
        edges = np.append(starts, len(sounds)) * FRAME / RATE
        return np.column_stack([edges[:-1], edges[1:]]), PHONES[sounds[starts]]

    def _plan(self) -> tuple[Score, Array, np.random.Generator, np.random.Generator]:
        identity = (self.speaker, self.session, self.index)
        person, day, now = (
            np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=identity[:depth]))
            for depth in (1, 2, 3)
        )
        traits = person.normal(_WOMAN if self.speaker % 2 else _MAN, _SPEAKERS)
        if self.pitch is not None:
            traits[0] = 12 * np.log2(self.pitch / 155)
        voice = Voice(*now.normal(day.normal(traits, _SESSIONS), _UTTERANCES))
        vowels = np.hstack([_VOWELS, np.tile(_UPPER_FORMANTS, (len(_VOWELS), 1))])
        accent = person.normal(0, 0.03, vowels.shape) + person.normal(0, 0.035, vowels.shape[1])
        return *self.compose(voice, vowels * np.exp(accent + voice.tract), now), day, now

    def compose(
        self, voice: Voice, vowels: Array, random: np.random.Generator
    ) -> tuple[Score, Array]:
        return _compose(voice, vowels, self.seconds, random)


def _compose(
    voice: Voice, vowels: Array, seconds: float, random: np.random.Generator
) -> tuple[Score, Array]:
    """Random syllables, each a hiss, a closure or a pause and then a vowel, under a melody.

    With the score comes each frame's place in `PHONES`.
    """
    frames = round(seconds * RATE / FRAME) + 1
    syllables = int(seconds * 12) + 2
    lengths = random.uniform((0.03, 0.09), (0.11, 0.24), (syllables, 2)) * np.exp(-voice.tempo)
    lengths[:, 0] += 0.2 * (random.random(syllables) < 0.1)
    time = np.arange(frames) * FRAME / RATE
    ends = np.cumsum(lengths)
    syllable, in_vowel = np.divmod(np.searchsorted(ends, time), 2)
    centres = ends[1::2] - lengths[:, 1] / 2

    def smooth(steps: Array) -> Array:
        return np.convolve(steps, (0.25, 0.5, 0.25), "same")

    nuclei = random.integers(len(vowels), size=syllables)
    targets = vowels[nuclei] * np.exp(random.normal(0, 0.03, vowels[nuclei].shape))
    accents = random.normal(0, 1.8, syllables) - 2.0 * (centres / seconds - 0.5)
    semitones = voice.pitch + np.exp(voice.melody) * np.interp(time, centres, accents)
    hisses = (random.random(syllables) < 0.6) & (lengths[:, 0] < 0.2)
    loudness = np.interp(time, centres, np.exp(random.normal(0, 0.3, syllables)))
    kinds = random.choice(len(HISSES), syllables)
    onsets = np.where(hisses, len(vowels) + kinds, len(PHONES) - 1)
    score = Score(
        f0=155 * 2 ** (semitones / 12),
        voicing=smooth(in_vowel.astype(float)),
        loudness=loudness,
        hiss=smooth(hisses[syllable] * (1.0 - in_vowel)),
        hiss_centre=np.minimum(np.take(HISSES, kinds) * np.exp(voice.tract), 7000)[syllable],
        formants=np.stack([np.interp(time, centres, track) for track in targets.T], axis=1),
        bandwidths=np.array([80.0, 100.0, 140.0, 220.0, 280.0]) * np.exp(voice.damping),
        open_quotient=min(0.9, 0.6 * np.exp(voice.openness)),
        jitter=0.008 * np.exp(voice.jitter),
        shimmer=0.04 * np.exp(voice.shimmer),
        breath=0.05 * np.exp(voice.breath),
    )
    return score, np.where(in_vowel, nuclei[syllable], onsets[syllable])


def _record(speech: Array, day: np.random.Generator, now: np.random.Generator) -> Array:
    """Pass speech through the session's microphone, and add its level and its noise."""
    microphone = np.append(1.0, day.normal(0, 0.12, 12) * 0.8 ** np.arange(12))
    speech = np.convolve(speech, microphone)[: len(speech)]
    level, snr = day.normal(-26, 4), day.uniform(25, 45)  # dB
    noisy = speech / max(speech.std(), 1e-9) + now.normal(0, 10 ** (-snr / 20), len(speech))
    return np.asarray(np.clip(noisy * 10 ** (level / 20), -1, 1), np.float32)


def synthetic_voices(
    speakers: int = 40, utterances: int = 25, sessions: int = 5, seconds: float = 2.0, seed: int = 0
) -> Corpus:
    """A corpus of synthetic speakers, each with `utterances` spread over `sessions`."""
    counts = {"speakers": speakers, "utterances": utterances, "sessions": sessions}
    for name, value in (counts | {"seed": seed}).items():
        least = int(name in counts)
        if not isinstance(value, int) or value < least:
            raise SpkidError(
                f"synthetic: {name} must be a whole number from {least}, not {value!r}"
            )
    if not isinstance(seconds, int | float) or not 0.25 <= seconds <= 600:
        raise SpkidError(f"synthetic: seconds must be from 0.25 to 600, not {seconds!r}")
    spoken = [
        Utterance(
            id=f"voice{speaker:05}-{index:04}",
            speaker=f"voice{speaker:05}",
            session=f"day{index % sessions}",
            sound=SyntheticUtterance(seed, speaker, index % sessions, index, seconds),
        )
        for speaker in range(speakers)
        for index in range(utterances)
    ]
    return Corpus("synthetic", "synthetic voices", spoken)
