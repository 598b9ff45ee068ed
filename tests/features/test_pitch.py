import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import butter, sosfiltfilt

from spkid import SpkidError
from spkid.corpus import SyntheticUtterance
from spkid.features import Pitch, stream_pitch, track_pitch
from spkid.features.pitch import PAIRS
from spkid.features.voicing import voicing_threshold

RATE = 16_000
SPEECH = SyntheticUtterance(7, 1, 0, 0, 3.0).speak()


def frame_errors(f0, truth):
    """F0 frame error: the wrong voicing, or more than 20 % off."""
    count = min(len(f0), len(truth))
    return np.abs(f0[:count] - truth[:count]) > 0.2 * truth[:count]


def tone(hertz, seconds=1.0, rate=RATE, harmonics=range(1, 5)):
    """`hertz` may have a value for each sample."""
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, round(seconds * rate))) / rate
    return sum(np.sin(n * phase) / n for n in harmonics)


def noisy(samples, snr):
    noise = np.random.default_rng(len(samples)).normal(size=len(samples))
    return samples + noise * samples.std() * 10 ** (-snr / 20)


def telephone(samples):
    return sosfiltfilt(butter(6, (300, 3400), "bandpass", fs=RATE, output="sos"), samples)


def hum(hertz, count):
    return tone(hertz, count / RATE, harmonics=range(1, 8))


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 96_000])
@pytest.mark.parametrize("hertz", [50, 60, 100, 233, 440, 750, 800])
def test_a_steady_tone_is_tracked_to_a_fraction_of_a_percent(hertz, rate):
    track = track_pitch(tone(hertz, rate=rate), rate)
    np.testing.assert_allclose(track.time, np.arange(100) / 100)
    np.testing.assert_allclose(track.f0[5:-5], hertz, rtol=0.005)
    assert 0.85 < track.strength[5:-5].min() <= track.strength.max() <= 1


@pytest.mark.parametrize("harmonics", [[1], [2, 3, 4], [1, 3, 5]], ids=str)
def test_any_timbre_has_its_pitch_in_noise(harmonics):
    for hertz in np.geomspace(55, 600, 12):
        f0 = track_pitch(noisy(tone(hertz, harmonics=harmonics), 15), RATE).f0
        np.testing.assert_allclose(f0[5:-5], hertz, rtol=0.06)


def test_a_glide_is_followed_with_no_delay():
    hertz = np.geomspace(50, 800, 2 * RATE)
    ratio = (track_pitch(tone(hertz, 2), RATE).f0 / hertz[::160])[3:-3]
    assert np.abs(ratio - 1).max() < 0.02
    assert abs(np.median(ratio) - 1) < 0.002  # 1.5 ms


@pytest.mark.parametrize("leap", [0.5, 2, 3, 4])
def test_a_short_note_in_another_octave_is_no_octave_error(leap):
    hertz = np.repeat([150, 150 * leap, 150], [RATE, 2400, RATE])
    f0 = track_pitch(tone(hertz, len(hertz) / RATE), RATE).f0
    np.testing.assert_allclose(f0[102:114], 150 * leap, rtol=0.02)


@pytest.mark.parametrize("change", [np.asarray, telephone, lambda x: noisy(x, 5)])
@pytest.mark.parametrize("pitch", [70, 120, 220, 400])
def test_the_synthetic_voices_true_pitch_is_found(pitch, change):
    spoken = [SyntheticUtterance(5, k, 0, 0, pitch=pitch).speak() for k in range(6)]
    errors = [frame_errors(track_pitch(change(s.samples), RATE).f0, s.f0) for s in spoken]
    assert np.concatenate(errors).mean() < 0.09


def test_a_child_may_answer_a_bass():
    spoken = [SyntheticUtterance(5, k, 0, 0, 0.6, (90, 360)[k % 2]).speak() for k in range(12)]
    f0 = track_pitch(np.concatenate([s.samples / s.samples.std() for s in spoken]), RATE).f0
    assert frame_errors(f0, np.concatenate([s.f0[:60] for s in spoken])).mean() < 0.08


@pytest.mark.parametrize(
    ("change", "limit"),
    [(np.asarray, 0.05), (lambda x: noisy(x, 5), 0.06), (telephone, 0.09)],
    ids=["clean", "noisy", "telephone"],
)
def test_real_pitch_against_the_electroglottograph(data, change, limit):
    errors = []
    for path in sorted(data.glob("pitch/*[02468].flac")):
        truth = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1]
        errors.append(frame_errors(track_pitch(change(soundfile.read(path)[0]), RATE).f0, truth))
    assert len(errors) == 40
    assert np.concatenate(errors).mean() < limit


@pytest.mark.parametrize(
    "form",
    [
        lambda x: (x / np.abs(x).max() * 32767).astype(np.int16),
        lambda x: (x / np.abs(x).max() * 2e9).astype(">i4"),
        lambda x: (x / np.abs(x).max() * 32767 + 32768).astype(np.uint16),
        lambda x: x.tolist(),
        lambda x: x.astype(float) * 1e-60,
        lambda x: x.astype(float) * 1e60,
        lambda x: x / 100 + 0.5,
        lambda x: np.stack([x, x], axis=1)[:, 0],
    ],
)
def test_type_scale_and_offset_make_no_difference(form):
    usual, samples = track_pitch(SPEECH.samples, RATE), form(SPEECH.samples)
    before = np.array(samples)
    np.testing.assert_allclose(track_pitch(samples, RATE), usual, rtol=2e-3, atol=0.021)
    np.testing.assert_array_equal(samples, before)


@pytest.mark.parametrize("rate", [8000, 11_025, 22_050, 12_345.6, 96_000])
def test_the_sample_rate_hardly_matters(rate):
    f0 = track_pitch(soxr.resample(SPEECH.samples, RATE, rate), rate).f0
    assert frame_errors(f0, track_pitch(SPEECH.samples, RATE).f0).mean() < 0.01


@pytest.mark.parametrize(
    "change",
    [lambda x: np.clip(x, -x.std(), x.std()), lambda x: x + hum(60, len(x)) * x.std() / 3],
    ids=["clipping", "hum"],
)
def test_a_bad_recording_is_still_tracked(change):
    assert frame_errors(track_pitch(change(SPEECH.samples), RATE).f0, SPEECH.f0).mean() < 0.08


@pytest.mark.parametrize("hertz", [50, 60, 100, 120])
def test_hum_in_a_long_pause_is_unvoiced(hertz):
    samples = np.pad(SPEECH.samples, (0, 12 * RATE))
    f0 = track_pitch(samples + hum(hertz, len(samples)) * SPEECH.samples.std() / 5, RATE).f0
    assert np.mean(f0[310:] > 0) < 0.02


def test_a_held_note_is_not_taken_for_noise():
    f0 = track_pitch(noisy(np.pad(tone(120, 20), RATE), 20), RATE).f0
    np.testing.assert_allclose(f0[103:2097], 120, rtol=0.02)
    assert not f0[:97].any()


@pytest.mark.parametrize("slope", [0, 0.5, 1], ids=["white", "pink", "brown"])
def test_noise_has_no_pitch(slope):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=20 * RATE))
    noise = np.fft.irfft(spectrum / (200 + np.arange(len(spectrum))) ** slope)
    assert not track_pitch(noise, RATE).f0.any()


@pytest.mark.parametrize(
    "samples", [np.zeros(8000), np.full(8000, 0.3), np.arange(8000) == 3000, np.arange(8000) > 3000]
)
def test_silence_a_click_and_a_step_have_no_pitch(samples):
    track = track_pitch(samples.astype(float), 8000)
    assert len(track.f0) == 100
    assert not track.f0.any()
    assert np.isfinite(track.strength).all()


def test_any_length_and_range_give_a_sound_track():
    random = np.random.default_rng(0)
    for count in [0, 1, 2, 159, 160, 161, *random.integers(3, 4000, 60)]:
        lowest, highest = sorted(random.choice([40, 75, 76, 300, 1100, 1200], 2, replace=False))
        _, f0, strength = track_pitch(SPEECH.samples[8000:][:count], RATE, lowest, highest)
        assert len(f0) == -(-count // 160)
        assert ((f0 == 0) | (f0 >= lowest) & (f0 <= highest)).all()
        assert ((strength >= 0) & (strength <= 1)).all()


def test_a_long_sound_has_no_seams_wherever_it_is_cut():
    once = soxr.resample(SPEECH.samples, RATE, 11_025)
    samples = np.tile(once, 45)
    whole = track_pitch(samples, 11_025)
    pieces = np.split(
        samples, [0, *sorted(np.random.default_rng(0).integers(len(samples), size=9))]
    )
    streamed = np.concatenate(list(stream_pitch((piece, 11_025) for piece in pieces)), axis=1)
    np.testing.assert_array_equal(streamed, whole)
    np.testing.assert_allclose(whole.time, np.arange(13_500) / 100)
    repeats = whole.f0.reshape(45, 300)[2:-2]
    np.testing.assert_allclose(repeats, np.tile(repeats[0], (41, 1)), rtol=1e-3)


def test_a_loud_passage_mutes_no_quiet_one_and_memory_is_bounded():
    gains = np.repeat([1, 1e-3] * 20, 5)  # ten minutes
    tracemalloc.start()
    f0 = [track.f0 for track in stream_pitch((gain * SPEECH.samples, RATE) for gain in gains)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # less than the sound
    for passage in np.concatenate(f0).reshape(40, 5, 300):
        assert frame_errors(passage[2], SPEECH.f0).mean() < 0.06


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((99, 2)), 8000), "one channel"),
        (("voice.wav", 8000), "real numbers"),
        (([1j], 8000), "real numbers"),
        (([0, np.nan], 8000), "NaN"),
        (([np.inf], 8000), "infinite"),
        (([0.0], 0), "rate"),
        (([0.0], 44.1), "in Hz"),
        (([0.0], 8000, 500, 60), "lowest first"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(SpkidError, match=message):
        track_pitch(*arguments)


def test_the_threshold_moves_with_the_centroids():
    clear, rough = (voicing_threshold(np.tile([high, high - 0.6], 200)) for high in (0.7, 1.0))
    # Each centroid is its prior, and the strengths at half that weight.
    for threshold, high, low in ((clear, 0.8, 0.4 / 3), (rough, 0.9, 0.7 / 3)):
        np.testing.assert_allclose(threshold[150:250], low + 0.33 * (high - low), atol=1e-3)


def test_the_pitch_tensor_holds_shares_around_the_true_pitch():
    shares = Pitch().extract(tone(155), RATE) ** 2
    assert shares.shape == (16, 4, 4)
    np.testing.assert_allclose([shares[:4].sum(), *shares[4:].sum(axis=(1, 2))], 1)
    centres = np.linspace(np.log(60), np.log(400), 16)
    for matrix in (shares[:4].reshape(16, 4), Pitch(dynamics=False).extract(tone(155), RATE) ** 2):
        assert np.exp(matrix.sum(axis=1) @ centres) == pytest.approx(155, rel=0.01)


def test_the_pitch_tensor_sees_movement_and_rhythm():
    def marginals(f0, pair):
        shares = Pitch().summarise(f0, np.full(len(f0), 0.9))[4 + PAIRS.index(pair)] ** 2
        return shares.sum(axis=1), shares.sum(axis=0)

    rising = 100 * np.exp(0.014 * np.arange(50))
    change, kink = marginals(rising, ("change", "kink"))
    np.testing.assert_allclose([change, kink], [[0, 0, 1, 0], [0, 0.5, 0.5, 0]], atol=1e-9)
    shaking = 100 * np.exp(0.03 * (np.arange(50) % 2))
    np.testing.assert_allclose(
        marginals(shaking, ("change", "kink"))[1], [0.5, 0, 0, 0.5], atol=1e-9
    )
    length, pause = marginals(np.tile(np.repeat([99.0, 0], [4, 40]), 100), ("length", "pause"))
    assert length[0] == pytest.approx(1)
    assert pause[-1] > 0.99


@pytest.mark.parametrize("count", [0, 1, 8000])
def test_no_voice_gives_zeros(count):
    np.testing.assert_array_equal(Pitch().extract(np.zeros(count), RATE), np.zeros((16, 4, 4)))
