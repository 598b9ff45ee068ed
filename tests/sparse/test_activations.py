import sys
import tracemalloc

import array_api_strict
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import kl_div
from sklearn.decomposition import non_negative_factorization
from threadpoolctl import threadpool_limits

from spkid import SpkidError
from spkid.sparse import activation, activations, newton
from spkid.sparse.exemplars import Dictionary, cut, draw_windows
from spkid.sparse.updates import Device


def problem(seed, rows=40, exemplars=300, windows=12, power=4):
    random = np.random.default_rng(seed)
    A = random.random((rows, exemplars)) ** power
    X = random.random((exemplars, windows)) * (random.random((exemplars, windows)) < 0.03)
    Y = (A @ X + 0.01) * random.gamma(8, 1 / 8, (rows, windows))
    return A, Y, random.choice([0, 0.65, 2], exemplars)


def cost(A, Y, sparsity, X):
    return kl_div(Y, A @ X).sum(axis=0) + sparsity @ X


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape", [(40, 300, 12, 4), (200, 30, 5, 1), (120, 1500, 8, 1), (6, 2, 3, 1), (90, 200, 8, 20)]
)
def test_the_fast_solver_costs_no_more_than_200_updates(shape, dtype):
    for seed in range(3):
        A, Y, sparsity = problem(seed, *shape)
        fast, plain = (activations(A.astype(dtype), Y, sparsity, iterations=n) for n in (None, 200))
        assert (fast.shape, fast.dtype, fast.min() >= 0) == (plain.shape, dtype, True)
        assert cost(A, Y, sparsity, fast).sum() <= 1.001 * cost(A, Y, sparsity, plain).sum()


def test_it_reaches_the_optimum_that_scipy_finds():
    A, Y, sparsity = problem(0, windows=1)

    def objective(x):
        slope = A.T @ (1 - Y[:, 0] / (A @ x)) + sparsity
        return cost(A, Y, sparsity, x[:, None])[0], slope

    options = {"ftol": 1e-14, "maxiter": 5000}
    best = minimize(
        objective, np.ones(300), jac=True, bounds=[(1e-12, None)] * 300, options=options
    )
    found = activations(A, Y, sparsity, tol=1e-9)
    assert cost(A, Y, sparsity, found)[0] == pytest.approx(best.fun, rel=1e-5)
    plain = activations(A, Y, sparsity, iterations=5000)
    assert cost(A, Y, sparsity, plain)[0] == pytest.approx(best.fun, rel=1e-4)


@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
def test_the_plain_updates_are_scikit_learns():
    A, Y, _ = problem(1)
    settings = {"solver": "mu", "beta_loss": 1, "max_iter": 25, "tol": 0, "update_H": False}
    theirs = non_negative_factorization(Y.T, H=A.T, **settings)[0]
    np.testing.assert_allclose(activations(A, Y, 0, iterations=25), theirs.T, 1e-6, 1e-12)


@pytest.mark.parametrize("iterations", [None, 20])
def test_zeros_and_levels_change_nothing_else(iterations):
    A, Y, sparsity = problem(2)
    A[:, 5] = A[7] = Y[:, 3] = Y[9] = sparsity[5] = 0
    found = activations(A, Y, sparsity, iterations=iterations)
    assert np.isfinite(found).all()
    assert not found[:, 3].any()
    assert found[5].max() < 1e-15
    for level in (2.0**-60, 2.0**60):
        again = activations(A, Y * level, sparsity, iterations=iterations)
        np.testing.assert_allclose(again / level, found, atol=1e-9)
    assert activations(A, Y[:, :0], sparsity, iterations=iterations).shape == (300, 0)


def test_threads_change_no_figure():
    A, Y, sparsity = problem(3, windows=300)
    with threadpool_limits(1):
        alone = activations(A, Y, sparsity)
    with threadpool_limits(2):
        np.testing.assert_array_equal(activations(A, Y, sparsity), alone)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"windows": np.ones((39, 2))}, r"\(40, 300\) and \(39, 2\)"),
        ({"windows": -np.ones((40, 2))}, "windows must be finite and not negative"),
        ({"dictionary": np.full((40, 300), np.nan)}, "dictionary must be finite"),
        ({"sparsity": np.ones(3)}, "300 exemplars need as many"),
        ({"iterations": 0}, "at least 1"),
        ({"iterations": 2.5}, "whole"),
        ({"windows": np.full((40, 2), 1 + 1j)}, "must be real"),
        ({"device": "gpu"}, "choose from: cpu, cuda"),
        ({"device": "cuda"}, "no GPU can be used .*cupy.*torch"),
    ],
)
def test_bad_input_is_named(change, said, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    given = dict(zip(("dictionary", "windows", "sparsity"), problem(0), strict=True))
    with pytest.raises(SpkidError, match=said):
        activations(**given | change)


@pytest.fixture
def dictionary():
    """Two exemplars of speech in the low bands, and one of noise in the high ones."""
    speech, noise = np.zeros((2, 4, 6), np.float32), np.zeros((1, 4, 6), np.float32)
    speech[0, :, :2], speech[1, :, 2:4], noise[0, :, 4:] = (1, 2), (5, 1), (3, 3)
    return Dictionary.build(speech, np.array([[3] * 4, [4] * 4]), noise, 5, artificial=False)


def test_a_mixture_is_separated_at_any_length(dictionary):
    heard = [np.tile(np.float32([2, 4, 0, 0, 7, 7]), (frames, 1)) for frames in (1, 4, 500, 6)]
    found = dictionary.separate(heard, 0.0, 0.0, activation.Method(tol=1e-6), 3)
    for frames, (speech, noise, states) in zip(heard, found, strict=True):
        np.testing.assert_allclose(speech, frames * [1, 1, 1, 1, 0, 0], atol=0.02)
        np.testing.assert_allclose(noise, frames * [0, 0, 0, 0, 1, 1], atol=0.02)
        assert (states.argmax(axis=1) == 3).all()


def test_the_gpus_path_needs_only_the_array_api_and_batches_utterances(dictionary, monkeypatch):
    heard = list(np.random.default_rng(0).random((5, 100, 6), np.float32))
    expected = dictionary.separate(heard, 0.65, 0.0, activation.Method(200), 1)
    shapes = []

    class Strict(Device):
        def get(self, array):
            shapes.append(array.shape)
            return np.asarray(array.to_device(array_api_strict.Device("CPU_DEVICE")))

    elsewhere = Strict(array_api_strict, array_api_strict.Device("device1"))
    monkeypatch.setattr(activation, "open_device", lambda name: elsewhere)
    found = dictionary.separate(heard, 0.65, 0.0, activation.Method(device="cuda"), 1)
    assert shapes == [(3, 5 * 97)]
    np.testing.assert_allclose(np.hstack(found[4]), np.hstack(expected[4]), 1e-4, 1e-6)


def test_the_solvers_memory_does_not_grow_with_the_utterance():
    random = np.random.default_rng(0)
    speech = random.random((4000, 2, 3), np.float32)
    large = Dictionary.build(speech, np.zeros((4000, 2), int), speech[:0], 1, artificial=True)
    peaks = []
    for frames in (513, 513, 4097):
        tracemalloc.start()
        with threadpool_limits(1):
            large.separate([random.random((frames, 3), np.float32)], 1, 0, activation.Method(), 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]  # all its activations would take 65 MB


def test_exemplars_are_different_nested_and_within_their_utterances():
    frames = [np.arange(50), np.arange(100, 103), np.arange(200, 230)]
    is_wanted = [own < 210 for own in frames]
    small, large = (draw_windows(is_wanted, 10, count, 0, 0.5) for count in (5, 1000))
    np.testing.assert_array_equal(small, large[:5])
    windows = cut(frames, large, 10, -1)
    assert sorted(windows[:, 0]) == [*range(41), 100, *range(200, 206)]
    assert [100, 101, 102, *[-1] * 7] in windows.tolist()


def test_a_window_that_can_be_explained_exactly_is_soon_done(monkeypatch):
    random, rounds, improve = np.random.default_rng(0), [], newton._round
    monkeypatch.setattr(newton, "_round", lambda *given: rounds.append(1) or improve(*given))
    A = random.random((230, 900), np.float32)
    hum = A[:, :450] @ random.random((450, 4), np.float32)
    fast, plain = (np.abs(A @ activations(A, hum, 0.0, iterations=n) - hum) for n in (None, 200))
    assert fast.sum() < plain.sum()
    assert len(rounds) < 30
