from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy.io import wavfile

from spkid import SpkidError
from spkid.corpus import Clip, SyntheticUtterance, synthetic_voices

ONE, OTHER = (SyntheticUtterance(0, speaker, 0, 0, 3.0).read()[0] for speaker in (0, 1))
HISS = np.random.default_rng(0).normal(0, 2 * ONE.std(), len(ONE)).astype(np.float32)


def save(*channels):
    soundfile.write("x.wav", np.column_stack(channels), 16_000, "FLOAT")
    return Path("x.wav")


def test_a_segment_of_a_named_channel():
    samples, rate = Clip(save(ONE, OTHER), 0.5, 1.25, 1).read()
    np.testing.assert_array_equal(samples, OTHER[8000:20_000])
    assert rate == 16_000


@pytest.mark.parametrize("second", [ONE / 2, -ONE / 2, np.roll(ONE, 40) / 2, 0 * ONE, HISS])
def test_one_talker_in_stereo_gives_the_talkers_channel(second):
    np.testing.assert_array_equal(Clip(save(second, ONE)).read()[0], ONE)


@pytest.mark.parametrize(
    ("channels", "where", "message"),
    [
        ((ONE, OTHER), {}, "two talkers"),
        ((ONE,), {"channel": 1}, "no channel B"),
        ((ONE,), {"start": 500, "end": 1500}, "past the file's end at 3 s"),
        ((ONE * np.nan,), {}, "NaN"),
    ],
)
def test_unusable_audio_is_named(channels, where, message):
    with pytest.raises(SpkidError, match=rf"x\.wav: .*{message}"):
        Clip(save(*channels), **where).read()


@pytest.mark.parametrize("content", [b"", b"not audio", b"ffconcat version 1.0\nfile x.wav\n"])
def test_what_is_not_audio_is_named_and_opens_nothing_else(content):
    save(ONE)
    Path("bad.wav").write_bytes(content)
    with pytest.raises(SpkidError, match=r"bad\.wav: cannot be read as audio"):
        Clip(Path("bad.wav")).read()


@pytest.mark.parametrize(
    "name", ["slt_44k_stereo.m4a", "slt_48k.mp3", "slt_streamed_no_length.wav"]
)
def test_real_formats_hold_the_same_speech(data, name):
    expected = soundfile.read(data / "pitch/slt_arctic_a0001.flac")[0]
    samples, rate = Clip(data / "formats/audio" / name).read()
    assert (
        np.corrcoef(soxr.resample(samples, rate, 16_000)[:50_000], expected[:50_000])[0, 1] > 0.99
    )


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_real_wav_variants_read_as_scipy_reads_them(data):
    paths = sorted(data.glob("formats/audio/test-*.wav"))
    assert len(paths) == 4
    for path in paths:
        rate, values = wavfile.read(path)
        expected = values.reshape(len(values), -1)[:, 0] / (
            2**31 if values.dtype.kind == "i" else 1
        )
        assert Clip(path).read()[1] == rate
        np.testing.assert_allclose(Clip(path).read()[0], expected, atol=1e-6)


def test_real_sphere_files(data):
    folder = data / "formats/audio"
    np.testing.assert_array_equal(
        Clip(folder / "123_1pcle_shn.sph").read()[0], Clip(folder / "123_1pcle.wav").read()[0]
    )
    for channel in (0, 1):
        sphere, wav = (Clip(folder / f"123_2alaw.{e}", channel=channel) for e in ("sph", "wav"))
        np.testing.assert_array_equal(sphere.read()[0], wav.read()[0])
    woman = Clip(data / "pitch/slt_arctic_a0001.flac", rate=8000).read()[0]
    sides = [Clip(folder / "call_slt_A_bdl_B.sph", channel=n).read()[0] for n in (0, 1)]
    assert [round(np.corrcoef(side, woman)[0, 1], 1) for side in sides] == [1, 0]
    with pytest.raises(SpkidError, match="two talkers"):
        Clip(folder / "call_slt_A_bdl_B.sph").read()
    with pytest.raises(SpkidError, match=r"mu-law shorten.*'sph2pipe -p"):
        Clip(folder / "123_1ulaw_shn.sph").read()


def test_a_synthetic_voice_depends_on_the_seed_and_not_on_the_population():
    small, large, other = (
        synthetic_voices(*size).utterances[30] for size in [(2,), (9,), (2, 25, 5, 2.0, 1)]
    )
    np.testing.assert_array_equal(small.sound.read()[0], large.sound.read()[0])
    assert not np.array_equal(small.sound.read()[0], other.sound.read()[0])


def test_synthetic_pitch_varies_by_speaker_then_session_then_utterance():
    def semitones(*identity):
        f0 = SyntheticUtterance(0, *identity, 1.0).speak().f0
        return 12 * np.log2(f0[f0 > 0]).mean()

    pitch = np.array(
        [[[semitones(2 * k, s, u) for u in range(6)] for s in range(4)] for k in range(20)]
    )
    utterances = pitch.var(axis=2, ddof=1).mean()
    sessions = pitch.mean(axis=2).var(axis=1, ddof=1).mean() - utterances / 6
    assert utterances > 0.3
    assert 0.3 < sessions < pitch.mean(axis=(1, 2)).var() / 2
