"""Filter banks, covariances, supervectors and neural models, on synthetic speech."""

from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np
import onnx
import pytest
import soxr
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import sqrtm
from scipy.signal import butter, lfilter, sosfilt
from sklearn.mixture import GaussianMixture

import spkid
from spkid import features
from spkid.corpus import SyntheticUtterance
from spkid.corpus.augment import Augmented, Sped
from spkid.features import ONNX, Covariance, Supervector, fbank, track_pitch
from spkid.features.mixture import Mixture
from spkid.features.signal import is_narrowband
from spkid.harness.plugins import resolve
from spkid.harness.running.code import named_files
from spkid.harness.settings.spec import anchor

SPOKEN = SyntheticUtterance(0, 1, 0, 0, 3.0)
SPEECH = SPOKEN.read()[0]
QUICK = {"populations": "all", "samples": "all", "repeats": 1, "progress": False}


def kaldi_fbank(samples, bands=80, window=25, hop=10):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0.0, "hamming"
    options.frame_opts.frame_length_ms, options.frame_opts.frame_shift_ms = window, hop
    options.mel_opts.num_bins = bands
    reference = kaldi.OnlineFbank(options)
    reference.accept_waveform(16_000, (samples * 32768).tolist())
    return np.array([reference.get_frame(i) for i in range(reference.num_frames_ready)])


@pytest.mark.parametrize(("bands", "window", "hop"), [(80, 25, 10), (23, 20, 5), (40, 32, 16)])
def test_fbank_is_kaldis(bands, window, hop):
    ours = fbank(SPEECH, 16_000, bands, window / 1000, hop / 1000)
    np.testing.assert_allclose(ours, kaldi_fbank(SPEECH, bands, window, hop), atol=2e-3)


def test_covariance_is_the_root_of_the_correlations_whatever_the_microphone():
    feature = Covariance(coefficients=8, deltas=2, accelerations=2)
    frames, pairs = feature.speech(SPEECH, 16_000), np.triu_indices(12, 1)
    root = sqrtm((len(frames) * np.corrcoef(frames.T) + 10 * np.eye(12)) / (len(frames) + 10))
    plain = feature.extract(SPEECH, 16_000)
    np.testing.assert_allclose(plain[:66], root[pairs], atol=2e-3)
    filtered = feature.extract(lfilter([1, 0.5], 1, SPEECH), 16_000)
    assert np.abs(filtered - plain)[:66].max() < 0.1 < 1 < np.abs(filtered - plain)[78:].max()


def test_a_mixtures_step_is_scikit_learns():
    X = np.random.default_rng(0).normal(size=(3000, 4)) + 2.0 * (np.arange(3000) % 3)[:, None]
    start = Mixture(np.full(3, 1 / 3), X[:3], np.ones((3, 4)), 4)
    peer = GaussianMixture(
        3,
        covariance_type="diag",
        tol=1e9,
        max_iter=2,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=start.variances,
    ).fit(X)
    ours = start.updated(X).updated(X)
    for got, expected in zip(ours, (peer.weights_, peer.means_, peer.covariances_), strict=False):
        np.testing.assert_allclose(got, expected, atol=1e-4)
    np.testing.assert_allclose(ours.posteriors(X).T, peer.predict_proba(X), atol=1e-3)


def test_a_supervector_is_the_adapted_means_less_the_backgrounds():
    feature = Supervector(components=4, relevance=16, temperature=1, random_state=0)
    X = [feature.extract(*SyntheticUtterance(0, k, 0, 0).read()) for k in range(6)]
    found, (weights, means, variances, _) = feature.fit(X).transform(X), feature.soft_
    for frames, vector in zip(X, found, strict=True):
        shares = feature.mixture_.posteriors(frames)
        counts = shares.sum(axis=1)[:, None]
        adapted = (shares @ frames + 16 * means) / (counts + 16)
        expected = (adapted - means) * np.sqrt(weights[:, None] / variances)
        np.testing.assert_allclose(vector, expected, atol=1e-4)


@pytest.mark.parametrize("kind", [Covariance, features.LinearCovariance, features.FineSupervector])
def test_level_and_sample_rate_hardly_matter(kind):
    usual = kind().extract(SPEECH, 16_000)
    np.testing.assert_allclose(kind().extract(SPEECH / 100, 16_000), usual, atol=5e-3)
    resampled = kind().extract(soxr.resample(SPEECH, 16_000, 44_100), 44_100)
    assert np.abs(resampled - usual).mean() < 0.03 * np.abs(usual).mean()


def test_augmented_copies_differ_by_seed_and_another_speed_is_another_pitch():
    one, again, other = (Augmented(SPOKEN, seed).read()[0] for seed in (0, 0, 1))
    assert len(one) == len(SPEECH)
    assert np.array_equal(one, again)
    assert not np.allclose(one, other, atol=1e-3)
    pitches = [
        track_pitch(*sound.read()).f0 for sound in (SPOKEN, Augmented(SPOKEN, 0), Sped(SPOKEN, 1.2))
    ]
    usual, *changed = (np.median(f0[f0 > 0]) for f0 in pitches)
    assert changed == pytest.approx([usual, 1.2 * usual], rel=0.03)


def test_the_telephone_band_is_noticed_in_real_speech(data):
    band = butter(4, [300, 3400], "band", fs=16_000, output="sos")
    for path in sorted((data / "background").rglob("*.opus"))[:20]:
        samples, rate = spkid.corpus.Clip(path).read()
        assert not is_narrowband(samples, rate)
        assert is_narrowband(soxr.resample(samples, rate, 8000), 8000)
        assert is_narrowband(sosfilt(band, sosfilt(band, samples)), rate)


def save_model(path, shape, nodes, output_shape, **weights):
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("feats", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, output_shape)],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )


def bands_model(path, seed=0):
    """The mean over time of rectified projections."""
    W = np.random.default_rng(seed).normal(size=(80, 64)).astype(np.float32)
    nodes = [
        helper.make_node("MatMul", ["feats", "W"], ["linear"]),
        helper.make_node("Relu", ["linear"], ["hidden"]),
        helper.make_node("ReduceMean", ["hidden"], ["embs"], axes=[1], keepdims=0),
    ]
    save_model(path, ["B", "T", 80], nodes, ["B", 64], W=W)
    return W


def test_a_model_of_filter_banks_gets_wespeakers_input():
    W, bands = bands_model("bands.onnx"), kaldi_fbank(SPEECH)
    expected = np.maximum((bands - bands.mean(axis=0)) @ W, 0).mean(axis=0)
    np.testing.assert_allclose(ONNX("bands.onnx").extract(SPEECH, 16_000), expected, atol=2e-3)


@pytest.mark.parametrize("shape", [["B", "N"], [1, 1, "N"]])
def test_a_model_of_waveforms_gets_16_khz_samples(shape):
    nodes = [
        helper.make_node("ReduceL2", ["feats"], ["length"]),
        helper.make_node("Mul", ["length", "W"], ["embs"]),
    ]
    save_model("wave.onnx", shape, nodes, [*[1] * (len(shape) - 1), 2], W=np.float32([1, 2]))
    found = ONNX("wave.onnx").extract(soxr.resample(SPEECH, 16_000, 48_000), 48_000)
    np.testing.assert_allclose(found, np.linalg.norm(SPEECH) * np.array([1, 2]), rtol=0.01)


def test_a_neural_model_runs_through_bench_and_is_pinned_by_enroll(recordings):
    bands_model("m.onnx")
    run = spkid.bench(recordings("c"), features="onnx:m.onnx", **QUICK)
    assert run.results["system"].tolist()[0] == "onnx:m.onnx / none / cosine"
    assert (run.results["status"] == "ok").all()
    spkid.enroll("c", "model", features="onnx:m.onnx", progress=False)
    assert spkid.identify("model", "c/bob/day0/0.wav")[0].speaker == "bob"
    bands_model("m.onnx", seed=1)
    with pytest.raises(spkid.SpkidError, match=r"needs .*m\.onnx as it was"):
        spkid.Recognizer("model")
    again = spkid.bench(run.out / "study.toml", progress=False).results
    assert again["min_cllr"].tolist() != run.results["min_cllr"].tolist()


@pytest.mark.parametrize(
    ("shape", "message"), [([1, 200, 80], "one input of any length"), (["B", "T", 80], "no single")]
)
def test_a_model_that_gives_no_embedding_of_any_clip_is_refused(shape, message):
    save_model("odd.onnx", shape, [helper.make_node("Relu", ["feats"], ["embs"])], shape)
    with pytest.raises(spkid.SpkidError, match=message):
        ONNX("odd.onnx").extract(SPEECH, 16_000)


def test_features_join_and_the_best_system_beats_plain_statistics(recordings):
    recordings("c", [f"s{n}" for n in range(12)], sessions=3)
    grid = {"features": "mfcc,pitch+supervector[components=8]", "solvers": "cvm"}
    plain = spkid.bench(
        "c", reducers="mpca[n_components=(2,3)]", **grid | {"features": "supervector"}, **QUICK
    )
    assert plain.results["dimensions"].tolist() == [6]
    plain = spkid.bench("c", reducers="none", **grid, **QUICK).results
    assert plain["dimensions"][1] == features.Pitch().extract(SPEECH, 16_000).size + 8 * 41
    (best,) = spkid.bench("c", preset="best", progress=False).results.itertuples()
    assert best.status == "ok"
    assert best.eer < plain["eer"][0]


def test_a_models_own_files_are_found_from_any_folder(tmp_path):
    Path("sub").mkdir()
    bands_model("whole.onnx")
    onnx.save(onnx.load("whole.onnx"), "sub/m.onnx", save_as_external_data=True, location="m.data")
    Path("sub/data").write_text("something else")
    (plugin,) = resolve("feature", anchor("onnx[model=m.onnx]", Path("sub")))
    assert named_files(plugin.params) == [str(tmp_path / "sub" / n) for n in ("m.onnx", "m.data")]
