import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import spectrogram

from spkid import SpkidError
from spkid.corpus import SyntheticUtterance
from spkid.features import MFCC, LiteralPitch, Pitch, Spectrum, mfcc, track_pitch

SPEECH = SyntheticUtterance(0, 1, 0, 0, 3.0).read()[0]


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
    assert track.strength[5:-5].min() > 0.95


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


def test_mfcc_is_kaldis():
    options = kaldi.MfccOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0.0, "hamming"
    options.num_ceps, options.mel_opts.num_bins = 20, 40
    options.use_energy, options.cepstral_lifter = False, 0.0
    reference = kaldi.OnlineMfcc(options)
    reference.accept_waveform(16_000, (SPEECH * 32768).tolist())
    expected = [reference.get_frame(i) for i in range(reference.num_frames_ready)]
    np.testing.assert_allclose(mfcc(SPEECH, 16_000), expected, atol=5e-3)


def test_spectrum_is_scipys_up_to_the_level():
    noise = np.random.default_rng(0).normal(size=160_000).astype(np.float32)
    emphasised = np.append(0, noise[1:] - 0.97 * noise[:-1])
    power = spectrogram(emphasised, 16_000, np.hamming(400), noverlap=240, nfft=512, detrend=False)[
        2
    ]
    mean, deviation = Spectrum().extract(noise, 16_000)
    assert np.ptp(mean[4:] - np.log(power[4:256]).mean(axis=1)) < 0.1
    np.testing.assert_allclose(deviation[4:], np.log(power[4:256]).std(axis=1), atol=0.1)


@pytest.mark.parametrize("feature", [Pitch(), MFCC(), Spectrum()], ids=repr)
def test_level_and_sample_rate_hardly_matter(feature):
    usual = feature.extract(SPEECH, 16_000)
    other = feature.extract(SyntheticUtterance(0, 3, 0, 0, 3.0).read()[0], 16_000)
    np.testing.assert_allclose(feature.extract(SPEECH / 30, 16_000), usual, atol=2e-3)
    resampled = feature.extract(soxr.resample(SPEECH, 16_000, 44_100), 44_100)
    # The resamplers empty the top twentieth of the band.
    assert np.median(np.abs(resampled - usual)) <= 0.6 * np.median(np.abs(other - usual))


def test_the_pitch_tensor_holds_shares_around_the_true_pitch():
    tone = np.sin(2 * np.pi * 155 * np.arange(16_000) / 16_000).astype(np.float32)
    shares = Pitch().extract(tone, 16_000) ** 2
    assert shares.shape == (16, 4, 4)
    assert shares.sum() == pytest.approx(1)
    centres = np.linspace(np.log(60), np.log(400), 16)
    assert np.exp(shares.sum(axis=(1, 2)) @ centres) == pytest.approx(155, rel=0.01)
    assert Pitch(16, 16, 1).extract(tone, 16_000).shape == (16, 16)


def test_the_literal_feature_follows_the_printed_equations():
    magnitude, random, pairs = np.abs(SPEECH[:4096]), np.random.default_rng(0), []
    for size in (4, 8, 16):
        hann = 0.5 * (1 - np.cos(2 * np.pi * np.arange(size) / (size - 1)))
        windows = magnitude.reshape(-1, size)
        for a, p in zip(windows, random.integers(2, size=windows.shape, dtype=bool), strict=True):
            if min(hann @ p, hann @ ~p) > 1e-9:
                pairs.append((a @ (hann * p) / (hann @ p), a @ (hann * ~p) / (hann @ ~p)))
    pitched, unpitched = max(pairs, key=lambda pair: pair[0] - pair[1])
    instants = np.flatnonzero(2 * (magnitude - unpitched) / (pitched - unpitched) > 1)
    expected = np.zeros((2, 4096))
    expected[:, : len(instants)] = instants / 16_000, magnitude[instants]
    assert len(instants) > 0
    np.testing.assert_allclose(LiteralPitch(4096, 3).extract(SPEECH[:4096], 16_000), expected)


def test_fit_scales_by_the_deviation_within_speakers():
    random, y = np.random.default_rng(0), np.arange(4000) % 40
    X = random.normal(size=(4000, 2, 3)) * [1, 2, 3] + random.normal(0, 5, (40, 2, 3))[y]
    np.testing.assert_allclose(MFCC().fit(X, y).scale_, [[1, 2, 3]] * 2, rtol=0.05)
    np.testing.assert_allclose(MFCC().fit(X[:40], y[:40]).scale_, X[:40].std(axis=0))
