"""Copies that hold other samples than their original."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from spkid.corpus import Clip, SyntheticUtterance, load_corpus
from spkid.corpus.degrade import Noisy, mix, open_noise
from spkid.corpus.landmarks import copies
from spkid.corpus.survey import survey

RATE = 16_000


def written(name, samples, rate=RATE, **options):
    soundfile.write(name, samples, rate, **options)
    return Clip(Path(name))


def found(sounds):
    return copies([survey(sound).landmarks for sound in sounds]).tolist()


CHANGES = {
    "softer": lambda x: written("x.wav", 0.3 * x),
    "inverted": lambda x: written("x.wav", -x),
    "44 kHz": lambda x: written("x.wav", soxr.resample(x[13:], RATE, 44_100), 44_100),
    "telephone": lambda x: written("x.wav", soxr.resample(x, RATE, 8000), 8000, subtype="ULAW"),
    "MP3": lambda x: written("x.mp3", x),
    "Opus": lambda x: written("x.ogg", x, subtype="OPUS"),
    "excerpt": lambda x: written("x.wav", 0.7 * x[RATE + 1 : 3 * RATE]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_is_found_among_the_speakers_other_speech(change):
    sounds = [SyntheticUtterance(0, 1, 0, index, 4.0) for index in range(3)]
    assert found([*sounds, CHANGES[change](sounds[1].read()[0])]) == [[1, 3]]


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_of_real_speech_is_found(data, change):
    sounds = [Clip(path) for path in sorted(data.glob("pitch/*.flac"))[:3]]
    assert found([*sounds, CHANGES[change](sounds[0].read()[0])]) == [[0, 3]]


def test_a_softer_excerpt_from_late_in_a_long_recording_is_found():
    speech = SyntheticUtterance(0, 0, 0, 0, 4.0).read()[0]
    long = written("long.wav", np.concatenate([np.tile(speech[::-1], 95), speech]))
    assert found([written("x.wav", 0.5 * speech[RATE:]), long]) == [[0, 1]]


def test_one_stretch_of_noise_makes_no_copies_of_different_speech():
    noise = SyntheticUtterance(1, 0, 0, 0, 3.0).read()[0]
    speech = [SyntheticUtterance(0, speaker, 0, 0, 3.0).read()[0] for speaker in range(20)]
    assert not found(written(f"{n}.wav", mix(x, noise, RATE, 0)) for n, x in enumerate(speech))


def test_repeated_words_in_real_noise_are_no_copies(data):
    noise, utterances = open_noise(data / "noise"), load_corpus(data / "digit-strings").utterances
    assert not found(Noisy(utterance.sound, noise, 0) for utterance in utterances)


@pytest.mark.parametrize("length", [0, 1, 3, 70, 2600])
def test_the_briefest_sounds_have_no_copies(length):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (2, length))
    assert not found(written(f"{n}.wav", own) for n, own in enumerate(samples))
