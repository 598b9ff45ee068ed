"""What the classifiers that keep their training vectors share."""

from numbers import Integral, Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.compute import Array, blocks
from spkid.errors import SpkidError
from spkid.sparse.neighbours import Neighbours
from spkid.within import speaker_means

MOST_NEIGHBOURS = 10_000  # their kernel matrix takes 400 MB
_AT_ONCE = 4096  # test vectors whose neighbours are held
COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
GAMMA = [POSITIVE, StrOptions({"scale"})]
SEARCH = {
    "n_neighbors": [Interval(Integral, 1, MOST_NEIGHBOURS, closed="both")],
    "search": [StrOptions({"products", "kd-tree"})],
}


class Decision(NamedTuple):
    """For each test vector. Classes are places in `classes_`."""

    chosen: Array
    support: Array  #: of each class, before the second classifier; −inf for one with no neighbour


class Spread(NamedTuple):
    """Each feature's variance, within classes and between them."""

    within: Array
    between: Array

    @classmethod
    def of(cls, vectors: Array, labels: Array) -> Self:
        means, counts = speaker_means(vectors, labels)
        parts = (np.square(vectors[b] - means[labels[b]]) for b in blocks(len(labels), 2**14))
        within = sum(part.sum(axis=0, dtype=np.float64) for part in parts)
        between = counts @ np.square(means - np.average(means, axis=0, weights=counts))
        return cls(np.asarray(within) / len(labels), between / len(labels))

    def gamma(self, given: float | str, width: float) -> float:
        """For "scale", `width` over a vector's mean squared distance from its class's mean."""
        if not isinstance(given, str):
            return float(given)
        within, between = float(self.within.sum()), float(self.between.sum())
        return width / (within if within > 1e-9 * between else between or 1.0)


class ExemplarClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that scores each class from float32 vectors."""

    def _training(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        self._validate_params()
        vectors, names = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(names)
        self.classes_, labels = np.unique(names, return_inverse=True)
        return vectors, labels.astype(np.int32)

    def _queries(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        return np.array(queries)  # a read-only one would have Numba compile everything again

    def _scores(self, queries: Array) -> Array:
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> Array:
        """A score for each class, highest for the predicted one; of two classes, the second's."""
        scores = self._scores(self._queries(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        queries = self._queries(X)
        best = [self._scores(queries[part]).argmax(axis=1) for part in blocks(len(queries), 2**16)]
        return np.asarray(self.classes_[np.concatenate(best)])


class LocalClassifier(ExemplarClassifier):
    """Classifies in two stages: `neighbours`, and then `decide`."""

    n_neighbors: int
    search: str

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the vectors X (n_samples, n_features) of classes y (n_samples,), and index them."""
        vectors, self.labels_ = self._training(X, y)
        self.scale_ = self._learn(vectors, self.labels_).astype(np.float32)
        self.index_ = Neighbours(vectors * self.scale_, self.search)
        return self

    def _learn(self, vectors: Array, labels: Array) -> Array:
        """Keep what `_decide` needs, and give each feature's scale in the search."""
        return np.ones(vectors.shape[1])

    def neighbours(self, X: ArrayLike) -> Array:
        """The rows of each vector's nearest training vectors, the nearest first."""
        queries = self._queries(X)
        return self.index_.find(queries * self.scale_, self.n_neighbors)

    def decide(self, X: ArrayLike, neighbours: ArrayLike) -> Decision:
        """Classify each vector from the rows that `neighbours` gave for it."""
        queries, rows = self._queries(X), np.array(neighbours, np.int32, order="C")
        is_shaped = rows.ndim == 2 and len(rows) == len(queries) and rows.size
        if not is_shaped or rows.min() < 0 or rows.max() >= len(self.labels_):
            raise SpkidError("neighbours must list training rows for each vector of X")
        return self._decide(queries, rows)

    def _decide(self, queries: Array, rows: Array) -> Decision:
        raise NotImplementedError

    def _scores(self, queries: Array) -> Array:
        """1 for the chosen class, and less than that for the others, by their support."""
        scores = np.empty((len(queries), len(self.classes_)))
        for part in blocks(len(queries), _AT_ONCE):
            some = queries[part]
            chosen, values = self._decide(
                some, self.index_.find(some * self.scale_, self.n_neighbors)
            )
            scores[part] = np.arctan(values) / 2
            scores[part][np.arange(len(some)), chosen] = 1
        return scores
