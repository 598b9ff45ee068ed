import numpy as np
import pytest
import soundfile

from spkid import SpkidError
from spkid.corpus import SyntheticUtterance
from spkid.features import Pitch, track_pitch


def frame_errors(f0, truth):
    """F0 frame error: the wrong voicing, or more than 20 % off."""
    count = min(len(f0), len(truth))
    return np.abs(f0[:count] - truth[:count]) > 0.2 * truth[:count]


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
@pytest.mark.parametrize("hertz", [55, 110, 233, 440, 750])
def test_a_steady_tone_is_tracked_to_a_fraction_of_a_percent(hertz, rate):
    phase = 2 * np.pi * hertz * np.arange(rate) / rate
    track = track_pitch(sum(np.sin(n * phase) / n for n in range(1, 5)), rate)
    np.testing.assert_allclose(track.time, np.arange(100) / 100)
    np.testing.assert_allclose(track.f0[5:-5], hertz, rtol=0.005)
    assert track.strength[5:-5].min() > 0.85


@pytest.mark.parametrize("pitch", [70, 120, 220, 400])
def test_the_synthetic_voices_true_pitch_is_found(pitch):
    spoken = [SyntheticUtterance(5, k, 0, 0, pitch=pitch).speak() for k in range(6)]
    errors = [frame_errors(track_pitch(s.samples, s.rate).f0, s.f0) for s in spoken]
    assert np.concatenate(errors).mean() < 0.1
    assert np.median(np.concatenate([s.f0[s.f0 > 0] for s in spoken])) == pytest.approx(
        pitch, rel=0.1
    )


def test_real_pitch_against_the_electroglottograph(data):
    errors = []
    for path in sorted(data.glob("pitch/*[02468].flac")):
        truth = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1]
        errors.append(frame_errors(track_pitch(*soundfile.read(path)).f0, truth))
    assert len(errors) == 40
    assert np.concatenate(errors).mean() < 0.076  # Praat's and RAPT's


def test_noise_and_silence_have_no_pitch():
    assert np.mean(track_pitch(np.random.default_rng(0).normal(size=48_000), 16_000).f0 > 0) < 0.03
    assert not track_pitch(np.zeros(8000), 16_000).f0.any()
    assert not track_pitch(np.full(8000, 0.3), 8000).f0[5:-5].any()
    assert len(track_pitch([], 16_000).f0) == 0


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [(np.zeros((99, 2)), 8000, "one channel"), ([np.nan], 8000, "NaN"), ([0.0], 0, "rate")],
)
def test_bad_samples_are_refused(samples, rate, message):
    with pytest.raises(SpkidError, match=message):
        track_pitch(samples, rate)


def test_the_pitch_tensor_holds_shares_around_the_true_pitch():
    tone = np.sin(2 * np.pi * 155 * np.arange(16_000) / 16_000).astype(np.float32)
    shares = Pitch().extract(tone, 16_000) ** 2
    assert shares.shape == (16, 4, 4)
    assert shares.sum() == pytest.approx(1)
    centres = np.linspace(np.log(60), np.log(400), 16)
    assert np.exp(shares.sum(axis=(1, 2)) @ centres) == pytest.approx(155, rel=0.01)
    assert Pitch(16, 16, 1).extract(tone, 16_000).shape == (16, 16)
