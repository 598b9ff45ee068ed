import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from spkid.solvers import PLDA, Cosine
from threadpoolctl import threadpool_limits

from spkid import SpkidError


def planted(speakers, size, counts=(7, 1, 12, 2), seed=0):
    """Synthetic speakers from PLDA's own model, with its two covariances."""
    random = np.random.default_rng(seed)
    between, within = random.normal(size=(2, size, size)) / np.sqrt(size)
    within += 2 * np.eye(size)
    y = random.permutation(np.repeat(np.arange(speakers), np.resize(counts, speakers)))
    X = (random.normal(size=(speakers, size)) @ between * 2)[y] + 3
    return X + random.normal(size=X.shape) @ within, y, 4 * between.T @ between, within.T @ within


def covariances(model):
    """A fitted PLDA's B and W, in the vectors' own space."""
    colour = np.linalg.inv(model.whitening_.apply(np.eye(len(model.mean_))))
    *own, rest = model.variances_
    between = model.axes_.T * (np.array(own) - rest) @ model.axes_ + rest * np.eye(len(colour))
    return colour.T @ between @ colour, colour.T @ colour


def scores(model, enrolled, y, tests):
    return model.test_vectors(tests) @ model.model_vectors(enrolled, y).T


@pytest.mark.parametrize(("speakers", "size"), [(40, 6), (4, 9), (2, 12)])
@pytest.mark.parametrize("between_shrinkage", [0.0, "auto"])
def test_plda_scores_the_likelihood_ratio(speakers, size, between_shrinkage):
    model = PLDA(between_shrinkage=between_shrinkage, enrollment="exact")
    between, within = covariances(model.learn(*planted(speakers, size)[:2]))

    def one_speaker(rows):
        count = len(rows)
        joint = np.kron(np.ones((count, count)), between) + np.kron(np.eye(count), within)
        return multivariate_normal.logpdf((rows - model.mean_).ravel(), cov=joint)

    X, y, *_ = planted(4, size, seed=1)
    expected = [
        [
            one_speaker(np.vstack([X[y == k], test])) - one_speaker(X[y == k]) - one_speaker(test)
            for k in range(4)
        ]
        for test in X[:5, None]
    ]
    np.testing.assert_allclose(scores(model, X, y, X[:5]), expected, atol=1e-5)


def test_plda_is_precise_in_float32_with_few_columns_for_any_count():
    X, y, *_ = planted(400, 200)
    model = PLDA(enrollment="exact").learn(X.astype(np.float32), y)
    between, within = covariances(model)
    counts, tests = [1, 2, 23, 5000], X[:50]
    labels = np.repeat(np.arange(4), counts)
    found = scores(model, X[labels].astype(np.float32), labels, tests.astype(np.float32))
    assert found.dtype == np.float32
    assert model.test_vectors(tests).shape[1] <= 220
    for k, count in enumerate(counts):
        pull = np.linalg.solve(between + within / count, between)
        mean = model.mean_ + (X[k] - model.mean_) @ pull
        same = multivariate_normal.logpdf(tests, mean, within + between - between @ pull)
        other = multivariate_normal.logpdf(tests, model.mean_, within + between)
        np.testing.assert_allclose(found[:, k], same - other, atol=1e-3)


def test_averaging_enrols_the_mean_as_one_utterance():
    X, y, *_ = planted(20, 6)
    means = np.array([X[y == k].mean(axis=0) for k in range(20)])
    np.testing.assert_allclose(
        scores(PLDA(enrollment="average").learn(X, y), X, y, X),
        scores(PLDA(enrollment="exact").learn(X, y), means, np.arange(20), X),
        atol=1e-8,
    )


@pytest.mark.parametrize("counts", [(4,), (1, 1, 1, 2, 30)])
def test_plda_recovers_planted_covariances(counts):
    X, y, *truth = planted(30_000, 6, counts)
    for found, expected in zip(covariances(PLDA().learn(X, y)), truth, strict=True):
        assert np.linalg.norm(found - expected) < 0.04 * np.linalg.norm(expected)


def test_plda_tells_new_speakers_apart_after_few_in_many_dimensions():
    X, y, *_ = planted(43, 300, counts=(4,))
    model, new = PLDA().learn(X[y >= 40], y[y >= 40]), np.argsort(y)[:160].reshape(40, 4)
    enrolled = new[:, 1:].ravel()
    found = scores(model, X[enrolled], y[enrolled], X[new[:, 0]])
    assert np.mean(found.argmax(axis=1) == np.arange(40)) > 0.95


def test_constant_columns_change_no_plda_score():
    X, y, *_ = planted(20, 8)
    padded = np.insert(X, [0, 3], [0.0, 0.1], axis=1)
    np.testing.assert_allclose(
        PLDA().fit(padded, y).decision_function(padded),
        PLDA().fit(X, y).decision_function(X),
        atol=1e-6,
    )


def test_plda_says_what_it_lacks():
    X, y, *_ = planted(8, 4)
    with pytest.raises(SpkidError, match="no speaker has two"):
        PLDA().learn(X, np.arange(len(X)))
    with pytest.raises(SpkidError, match="at least two speakers"):
        PLDA().learn(X, y * 0)


def test_cosine_needs_no_learning():
    X, y, *_ = planted(5, 8)
    directions = [normalize(X[y == k]).mean(axis=0) for k in range(5)]
    np.testing.assert_allclose(scores(Cosine(), X, y, X), cosine_similarity(X, directions))
    assert not scores(Cosine(), X, y, X * 0).any()


@pytest.mark.parametrize("make", [Cosine, PLDA])
class TestEveryBackend:
    def test_a_trial_stands_alone(self, make):
        X, y, *_ = planted(12, 8)
        model = make().learn(X, y)
        together = scores(model, X, y, X)
        for k in range(4):
            alone = scores(model, X[y == k], y[y == k] * 0, X[k : k + 1])
            assert alone.item() == pytest.approx(together[k, k])

    @pytest.mark.parametrize("speakers", [2, 5])
    def test_the_classifier_scores_the_same_trials(self, make, speakers):
        X, y, *_ = planted(speakers, 8)
        expected, names = scores(make().learn(X, y), X, y, X), np.array(list("abcde"))
        model = make().fit(X, names[y])
        np.testing.assert_array_equal(model.predict(X), names[expected.argmax(axis=1)])
        expected = expected[:, 1] - expected[:, 0] if speakers == 2 else expected
        np.testing.assert_allclose(model.decision_function(X), expected)

    @pytest.mark.parametrize(("speakers", "size"), [(1500, 100), (40, 600)])
    def test_threads_change_nothing(self, make, speakers, size):
        X, y, *_ = planted(speakers, size)
        X, found = X.astype(np.float32), []
        for threads in (1, 3):
            with threadpool_limits(threads):
                found.append(make().fit(X, y).decision_function(X[:300]))
        np.testing.assert_array_equal(*found)
