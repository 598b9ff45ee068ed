import numpy as np
import pytest
from scipy.linalg import subspace_angles
from tensorly.decomposition import partial_tucker
from tensorly.tenalg import multi_mode_dot

from spkid import SpkidError
from spkid.reducers import MPCA


def tensors(count, shape, seed=0):
    """Correlated across modes, so that refining matters."""
    random, size = np.random.default_rng(seed), np.prod(shape)
    mixing = random.normal(size=(size, size)) * 0.8 ** np.arange(size)[:, None]
    return (random.normal(size=(count, size)) @ mixing + 5).reshape(count, *shape)


@pytest.mark.parametrize(
    ("count", "shape", "ranks"),
    [(500, (8, 6), (3, 2)), (30, (8, 6), (4, 4)), (5000, (5, 4, 3), (3, 2, 2))],
)
def test_spans_partial_tuckers_subspaces(count, shape, ranks):
    X = tensors(count, shape)
    model, modes = MPCA(ranks, tol=1e-14, max_iter=1000).fit(X), list(range(1, X.ndim))
    centred = X - X.mean(axis=0)
    (core, factors), _ = partial_tucker(centred, list(ranks), modes, tol=1e-15, n_iter_max=1000)
    for ours, theirs in zip(model.factors_, factors, strict=True):
        assert subspace_angles(ours, theirs).max() < 1e-4
    assert model.variance_kept_ == pytest.approx(np.sum(core**2) / np.sum(centred**2))
    projected = multi_mode_dot(centred, model.factors_, modes, transpose=True).reshape(count, -1)
    np.testing.assert_allclose(model.transform(X), projected[:, model.order_], atol=1e-9)


def test_outputs_are_ordered_by_their_modes_eigenvalues():
    scales = np.outer([4, 2.5, 1], [3, 1])
    X = np.random.default_rng(0).normal(size=(20_000, 3, 2)) * scales
    deviations = MPCA(1.0).fit_transform(X).std(axis=0)
    np.testing.assert_allclose(deviations, [12, 7.5, 4, 3, 2.5, 1], rtol=0.03)
    np.testing.assert_allclose(MPCA(3).fit_transform(X).std(axis=0), [12, 7.5, 4], rtol=0.03)
    assert [factor.shape[1] for factor in MPCA(0.85).fit(X).factors_] == [2, 1]


def test_a_flat_vector_is_folded_into_a_padded_square():
    X = tensors(200, (14,))
    square = np.pad(X, ((0, 0), (0, 2))).reshape(-1, 4, 4)
    np.testing.assert_allclose(
        MPCA((2, 3)).fit_transform(X), MPCA((2, 3)).fit_transform(square), atol=1e-6
    )


def test_a_large_offset_does_no_harm_in_float32():
    X = tensors(5000, (4, 4))
    shifted = MPCA((2, 2)).fit_transform((X + 10_000).astype(np.float32))
    np.testing.assert_allclose(shifted, MPCA((2, 2)).fit_transform(X), atol=0.02)


@pytest.mark.parametrize("wanted", [(9, 2), (2,), (2, 0), 49])
def test_impossible_sizes_are_refused(wanted):
    with pytest.raises(SpkidError, match="MPCA cannot keep"):
        MPCA(wanted).fit(tensors(20, (8, 6)))
