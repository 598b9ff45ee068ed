import numpy as np
import pytest
import scipy.linalg
from sklearn import decomposition
from sklearn.covariance import shrunk_covariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from spkid import SpkidError
from spkid.reducers import LDA, MLFA, MPCA, PCA, PFA, WCCN

SHAPES = {"tall": (30, 12), "wide": (6, 90)}  # speakers, dimensions
shapes = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
reducers = pytest.mark.parametrize("make", [PCA, LDA, WCCN])


def speakers(count, size, seed=0):
    """Synthetic, in no order, with 1 to 12 utterances each and correlated columns."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat(np.arange(count), np.resize([7, 1, 12, 3], count)))
    X = random.normal(size=(count, size))[y] + random.normal(size=(len(y), size))
    return X @ (random.normal(size=(size, size)) * np.geomspace(1, 0.1, size)[:, None]) + 5, y


def within(X, y):
    residuals = X - np.array([X[y == k].mean(axis=0) for k in y])
    return residuals.T @ residuals / (len(y) - len(set(y)))


def assert_same_but_for_signs(ours, theirs):
    np.testing.assert_allclose(ours * np.sign(np.sum(ours * theirs, axis=0)), theirs, atol=1e-6)


@shapes
@pytest.mark.parametrize("wanted", [1, 7, 0.5, 0.95])
def test_pca_is_scikit_learns(shape, wanted):
    (X, _), (tests, _) = speakers(*shape), speakers(*shape, seed=1)
    ours, theirs = PCA(wanted).fit(X), decomposition.PCA(wanted, svd_solver="full").fit(X)
    np.testing.assert_allclose(ours.transform(tests), theirs.transform(tests), atol=1e-8)
    np.testing.assert_allclose(ours.explained_variance_, theirs.explained_variance_)
    assert ours.variance_kept_ == pytest.approx(theirs.explained_variance_ratio_.sum())


@shapes
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_by_default_pca_keeps_even_new_vectors_inner_products(shape, dtype):
    (X, _), (tests, _) = speakers(*shape), speakers(*shape, seed=1)
    model = PCA().fit(X.astype(dtype))
    out, centred = model.transform(tests.astype(dtype)), tests - X.mean(axis=0)
    expected = centred @ centred.T
    np.testing.assert_allclose(out @ out.T, expected, atol=expected.max() * 1e-5)
    np.testing.assert_allclose(out[:, :5], PCA(5).fit(X).transform(tests), atol=1e-3)
    assert model.variance_kept_ == pytest.approx(1, abs=1e-5)


def test_pca_can_give_more_outputs_than_it_had_samples():
    X, _ = speakers(*SHAPES["wide"])
    out = PCA(60).fit_transform(X)
    assert out.shape == (31, 60)
    np.testing.assert_allclose(out[:, 30:], 0, atol=1e-9)
    np.testing.assert_array_equal(PCA().fit(np.ones((3, 5))).transform(np.eye(5)), np.eye(5) - 1)


@pytest.mark.parametrize("wanted", [None, 3])
def test_unshrunk_lda_is_scikit_learns(wanted):
    X, y = speakers(*SHAPES["tall"])
    ours = LDA(wanted, shrinkage=0).fit(X, y)
    theirs = LinearDiscriminantAnalysis(n_components=wanted).fit(X, y)
    expected = theirs.transform(X)
    assert_same_but_for_signs(ours.transform(X), expected / np.sqrt(within(expected, y)[0, 0]))
    assert ours.variance_kept_ == pytest.approx(theirs.explained_variance_ratio_.sum())


@shapes
@pytest.mark.parametrize("shrinkage", [0.01, 0.4, 1.0, "auto"])
def test_wccn_measures_by_the_shrunk_covariance(shape, shrinkage):
    (X, y), (tests, _) = speakers(*shape), speakers(*shape, seed=1)
    model = WCCN(shrinkage=shrinkage).fit(X, y)
    out, centred = model.transform(tests), tests - X.mean(axis=0)
    expected = centred @ np.linalg.solve(
        shrunk_covariance(within(X, y), model.shrinkage_), centred.T
    )
    np.testing.assert_allclose(out @ out.T, expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(100, 300), (220, 1030), (110, 700)], ids=str)
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-4), (np.float64, 1e-10)])
def test_matrices_of_several_blocks_are_whitened_alike(shape, dtype, error):
    (X, y), tests = speakers(*shape), speakers(3, shape[1], seed=1)[0]
    model = WCCN().fit(X.astype(dtype), y)
    out = model.transform(tests.astype(dtype))
    expected = np.linalg.solve(
        shrunk_covariance(within(X, y), model.shrinkage_), (tests - X.mean(0)).T
    )
    found = model.whitening_.pull_back(out).T
    np.testing.assert_allclose(found, expected, atol=error * np.abs(expected).max())


def test_unshrunk_lda_ignores_the_columns_units():
    X, y = speakers(*SHAPES["tall"])
    X = X.astype(np.float32)
    scaled = X * 2 ** np.arange(X.shape[1], dtype=np.float32)
    found, expected = (LDA(3, shrinkage=0).fit_transform(values, y) for values in (scaled, X))
    np.testing.assert_allclose(np.abs(found), np.abs(expected), atol=1e-3)


def test_pca_finds_narrow_axes_beside_a_very_wide_one():
    X, _ = speakers(*SHAPES["wide"])
    X[:, 0] *= 1e4
    ours, theirs = PCA(8).fit(X.astype(np.float32)), decomposition.PCA(8, svd_solver="full").fit(X)
    np.testing.assert_allclose(ours.components_, theirs.components_, atol=1e-4)


@shapes
@pytest.mark.parametrize("kept", [8, None])
@pytest.mark.parametrize("factors", [PFA, MLFA])
def test_factors_of_uncorrelated_values_are_refused(shape, kept, factors):
    X, _ = speakers(*shape)
    X = np.column_stack([X, X[:, :3], X[:, 0] * 0])
    with pytest.raises(SpkidError, match=f"as after PCA; put {factors.__name__} first"):
        make_pipeline(PCA(kept), factors(3)).fit(X.astype(np.float32))


@pytest.mark.filterwarnings("ignore::spkid.reducers.HeywoodWarning")
def test_one_huge_column_does_not_hide_the_correlations():
    X, _ = speakers(*SHAPES["tall"])
    scaled = X * np.append(1e9, np.ones(X.shape[1] - 1))
    np.testing.assert_allclose(PFA(3).fit_transform(scaled), PFA(3).fit_transform(X), atol=1e-6)


@pytest.mark.parametrize("make", [LDA, WCCN])
def test_duplicates_and_telltale_columns_need_no_shrinkage(make):
    for shape in (*SHAPES.values(), (110, 700)):
        X, y = speakers(*shape)
        X = np.column_stack([X, X[:, :3], y]).astype(np.float32)
        assert np.isfinite(make(shrinkage=0).fit_transform(X, y)).all()


@shapes
def test_lda_solves_the_generalised_eigenproblem(shape):
    X, y = speakers(*shape)
    means = np.array([X[y == k].mean(axis=0) for k in y]) - X.mean(axis=0)
    shrunk = shrunk_covariance(within(X, y), 0.2)
    expected = scipy.linalg.eigh(means.T @ means, shrunk)[1][:, ::-1][:, :5]
    assert_same_but_for_signs(LDA(5, shrinkage=0.2).fit(X, y).components_.T, expected)


@shapes
@pytest.mark.parametrize("make", [LDA, WCCN])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_constant_columns_change_nothing(shape, make, dtype):
    X, y = speakers(*shape)
    X = X.astype(dtype)
    padded = np.insert(X, [0, 3, 3], [0.0, 0.1, 1e4 / 3], axis=1)
    model = make().fit(padded, y)
    padded[:, 0] = 1.0  # dead in training, but not in a test
    np.testing.assert_allclose(model.transform(padded), make().fit_transform(X, y), atol=1e-3)


@shapes
@reducers
def test_tensors_names_and_offsets_change_nothing(shape, make):
    X, y = speakers(*shape)
    tensors = (X + 1000).astype(np.float32).reshape(len(X), 2, 3, -1)
    out = make().fit_transform(tensors, [f"speaker {k}" for k in y])
    assert out.dtype == np.float32
    np.testing.assert_allclose(out[:, :4], make().fit_transform(X, y)[:, :4], atol=0.01)


@pytest.mark.parametrize("shape", [(2000, 64), (110, 700)])
@reducers
def test_threads_change_nothing(shape, make):
    X, y = speakers(*shape)
    outputs = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            outputs.append(make().fit_transform(X.astype(np.float32), y))
    np.testing.assert_array_equal(*outputs)


@reducers
def test_two_speakers_in_more_dimensions_than_a_covariance_could_hold(make):
    random, y = np.random.default_rng(0), np.arange(16) % 2
    X = (random.normal(size=(2, 200_000))[y] + random.normal(size=(16, 200_000))).astype(np.float32)
    out = make().fit(X[:5], y[:5]).transform(X)
    np.testing.assert_array_equal((out[5:] @ out[:2].T).argmax(axis=1), y[5:])


@pytest.mark.filterwarnings("ignore::spkid.reducers.HeywoodWarning")
@pytest.mark.parametrize("other", [MPCA(16), PFA(8), MLFA(8)], ids=repr)
@reducers
def test_chains_keep_speakers_apart(vectors, make, other):
    X, y = vectors(20, 20, 25, spread=2.0)
    chains = [(other, make())]
    if make is WCCN or isinstance(other, MPCA):  # the rest leave no correlations to factor
        chains.append((make(), other))
    for chain in chains:
        model = make_pipeline(*chain, LinearDiscriminantAnalysis()).fit(X[::2], y[::2])
        assert model.score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize("make", [LDA, WCCN])
def test_speakers_must_have_utterances_that_differ(make):
    X, y = speakers(*SHAPES["tall"])
    with pytest.raises(SpkidError, match="no speaker has two"):
        make().fit(X, np.arange(len(X)))
    with pytest.raises(SpkidError, match="each speaker's are all the same"):
        make().fit(X[y], y)


def test_impossible_sizes_are_refused():
    X, y = speakers(*SHAPES["wide"])
    with pytest.raises(SpkidError, match="at most 90"):
        PCA(91).fit(X)
    with pytest.raises(SpkidError, match="at most 5"):
        LDA(6).fit(X, y)
    with pytest.raises(SpkidError, match="at least two speakers"):
        LDA().fit(X, y * 0)
