import kaldi_native_fbank as kaldi
import numpy as np
import pytest
import soxr
from scipy.signal import spectrogram

from spkid import SpkidError
from spkid.corpus import SyntheticUtterance
from spkid.features import MFCC, LiteralPitch, Pitch, Spectrum, mfcc, segment_vectors

SPEECH = SyntheticUtterance(0, 1, 0, 0, 3.0).read()[0]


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


@pytest.mark.parametrize(
    ("dtype", "rate", "said"),
    [
        (np.int16, 16_000, "32768"),
        (complex, 16_000, "floats"),
        (float, 16, "in Hz"),
        (float, np.inf, "in Hz"),
    ],
)
def test_samples_on_another_scale_and_rates_in_kilohertz_are_refused(dtype, rate, said):
    with pytest.raises(SpkidError, match=said):
        mfcc(np.ones(800, dtype), rate)


def test_no_segments_give_no_vectors():
    assert segment_vectors(np.ones((5, 2)), np.empty((0, 2))).shape == (0, 18)
