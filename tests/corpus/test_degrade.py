import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkid import SpkidError
from spkid.corpus import Clip, SyntheticUtterance, load_corpus
from spkid.corpus.degrade import Cut, Noisy, mix, open_noise
from spkid.corpus.survey import Survey, survey, survey_vector

RATE = 16_000
SPEECH = SyntheticUtterance(0, 0, 0, 0, 2.0).read()[0]
WHITE = np.random.default_rng(0).normal(size=5 * RATE).astype(np.float32)
TONE = (0.1 * np.sin(np.arange(RATE) * 2 * np.pi * 200 / RATE)).astype(np.float32)


def clip(*parts, name="x.wav", rate=RATE):
    Path(name).parent.mkdir(exist_ok=True)
    soundfile.write(name, np.concatenate(parts), rate, "FLOAT")
    return Clip(Path(name))


@pytest.mark.parametrize(
    "samples",
    [
        *(WHITE[:0], WHITE[:1], 0 * WHITE, 0 * WHITE + 0.25, 1e-5 * WHITE, 2e-3 * WHITE),
        *(1e-3 * WHITE + 0.1, 1e-5 * WHITE.cumsum(), np.pad(1e-3 * WHITE, RATE), TONE / 100),
    ],
)
def test_silence_offsets_hiss_and_hum_are_no_speech(samples):
    assert not survey(clip(samples)).has_speech


@pytest.mark.parametrize(
    "samples", [SPEECH / 300, SPEECH[3200:6400], SPEECH + WHITE[:32_000], np.pad(SPEECH, 99 * RATE)]
)
def test_quiet_short_noisy_and_sparse_speech_is_speech(samples):
    assert survey(clip(samples)).has_speech


def test_real_speech_is_speech_even_when_quiet(data):
    for name, step, gain in ("readers", 200, 0.01), ("commands/test", 40, 1), ("digits", 30, 0.03):
        for utterance in load_corpus(data / name).utterances[::step]:
            samples, rate = utterance.sound.read()
            assert survey(clip(samples * gain, rate=rate)).has_speech, utterance.id


def test_a_survey_measures_the_speech_and_survives_the_cache():
    pieces = []
    found = survey(
        clip(1e-3 * WHITE, TONE, 0 * WHITE), lambda x, rate: pieces.append(len(x) / rate)
    )
    assert (*found[:4], pieces) == (11, 1, RATE, "PCM", [11])
    for one in (survey(clip(SPEECH)), survey_vector(np.ones(3)), Survey.nothing()):
        assert Survey.from_bytes(one.to_bytes()) == one


def test_an_embedding_is_known_by_its_values():
    same = {survey_vector(np.array([zero, 0.5], kind)) for zero in (0.0, -0.0) for kind in "efd"}
    assert [found.has_speech for found in same] == [True]
    assert not survey_vector(np.zeros((2, 2))).has_speech


@pytest.mark.parametrize("lead", [0 * WHITE, 5e-3 * WHITE, np.pad(WHITE[:80] / 4, 19_960)])
def test_a_cut_starts_with_the_speech_and_not_with_hiss_or_a_click(lead):
    np.testing.assert_array_equal(Cut(clip(lead, TONE), 0.5).read()[0], TONE[:8000])


def test_a_cut_looks_past_silent_pieces_and_takes_what_there_is():
    long = clip(np.zeros(400 * 2000), TONE[::8], rate=2000)
    np.testing.assert_array_equal(Cut(long, 5).read()[0], TONE[::8])
    assert len(Cut(clip(0 * WHITE), 1).read()[0]) == RATE


@pytest.mark.parametrize("snr", [-5, 0, 20])
@pytest.mark.parametrize("pause", [0, 4 * RATE])
def test_the_snr_is_that_of_the_speech_without_its_pauses(snr, pause):
    speech = np.pad(TONE, (0, pause))
    added = mix(speech, 7 * WHITE[: len(speech)] + 3, RATE, snr) - speech
    assert 10 * np.log10(TONE.var() / np.mean(added**2)) == pytest.approx(snr, abs=0.01)


def test_the_noise_depends_on_seed_and_content_and_not_on_paths():
    clip(WHITE[:RATE], name="n/a.wav", rate=8000), clip(WHITE[RATE:], name="n/b.wav")
    shutil.copytree("n", "m")
    Path("m/a.wav").rename("m/z.wav")
    Path("m/._b.wav").write_text("a resource fork")

    def noisy(folder, name, snr=0, seed=0):
        return Noisy(clip(SPEECH, name=name), open_noise(folder), snr, seed)

    one, moved = noisy("n", "x.wav"), pickle.loads(pickle.dumps(noisy("m", "y.wav")))
    np.testing.assert_array_equal(one.read()[0], moved.read()[0])
    added = one.read()[0] - SPEECH
    np.testing.assert_allclose(noisy("n", "x.wav", 20).read()[0] - SPEECH, added / 10, atol=1e-6)
    assert abs(np.corrcoef(noisy("n", "x.wav", seed=1).read()[0] - SPEECH, added)[0, 1]) < 0.1
    assert one.identity() == moved.identity()
    clip(-WHITE, name="n/b.wav")
    assert noisy("n", "x.wav").identity() != one.identity()


@pytest.mark.parametrize("seconds", [20, 130])
def test_a_stretch_of_noise_is_resampled_and_never_silent(seconds):
    hum = np.tile(TONE[::4], seconds // 2)
    noise = open_noise(str(clip(0 * hum, hum, rate=4000).path))
    for seed in range(8):
        stretch = noise.stretch(RATE, RATE, np.random.default_rng(seed))
        assert (len(stretch), np.abs(np.fft.rfft(stretch)).argmax()) == (RATE, 200)


def test_unusable_noise_is_refused_at_once():
    clip(0 * WHITE), Path("empty").mkdir(), Path("bad.wav").write_text("no")
    messages = {"x.wav": "silent", "empty": "not white", "pink": "not white", "bad.wav": "as audio"}
    for text, message in messages.items():
        with pytest.raises(SpkidError, match=message):
            open_noise(text)
