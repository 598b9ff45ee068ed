"""SR-NBS, and the exemplar classifiers that its papers compare it with."""

from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError
from spkid.sparse.gaussian import gaussian
from spkid.sparse.local import by_pa, by_svm
from spkid.sparse.margins import learn_online
from spkid.sparse.neighbours import Neighbours
from spkid.sparse.pairs import Pairs
from spkid.sparse.selection import RULES, shortlist, support
from spkid.sparse.smoothed import Schedule
from spkid.within import speaker_means

MOST_NEIGHBOURS = 10_000  # their kernel matrix takes 400 MB
_AT_ONCE = 4096  # test vectors whose neighbours are held
_COUNT = Interval(Integral, 1, None, closed="left")
_POSITIVE = Interval(Real, 0, None, closed="neither")
_SEARCH = {
    "n_neighbors": [Interval(Integral, 1, MOST_NEIGHBOURS, closed="both")],
    "search": [StrOptions({"products", "kd-tree"})],
}


class Decision(NamedTuple):
    """For each test vector. Classes are places in `classes_`."""

    chosen: Array
    support: Array  #: of each class, before the second classifier; −inf for one with no neighbour


class _Exemplars(ClassifierMixin, BaseEstimator):
    """It computes with float32 vectors."""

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


class LocalClassifier(_Exemplars):
    """Classifies in two stages: `neighbours`, and then `decide`."""

    n_neighbors: int
    search: str

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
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


class SRNBSClassifier(LocalClassifier):
    """The sparse-representation N-best class selector (Saeb, Razzazi and Babaie-Zadeh).

    SL0 writes a test vector as a combination of its nearest training vectors, which ranks their
    classes. A kernel classifier, trained there and then on the neighbours of the best classes,
    decides. The defaults suit LDA's output: centred, with unit variance within classes.

    Parameters
    ----------
    n_neighbors : int
        The training vectors from which the second classifier takes its own.
    n_atoms : int
        The nearest of them, on which SL0 works.
    n_best : int
        The classes that go on. With 1, SL0 alone decides.
    rule : {"l1", "l2", "max", "residual"}
        A class ranks by that norm of its coefficients, by the largest of them, or by how little of
        the test vector they leave.
    second : {"svm", "pa", "pairs"}
        An RBF SVM, one against one, or the kernel passive-aggressive classifier PA-I, trained
        on the neighbours. "pairs" is not in the papers: `fit` trains an SVM for each pair of whole
        classes, in time that grows as the square of the vectors, and the best classes' SVMs vote.
    C, gamma : float
        The second classifier's. Its kernel is exp(−gamma |a − b|²).
    passes : int
        Of PA-I over the neighbours, from the farthest to the nearest.
    levels, shrink, steps, tolerance
        As in `sl0`.
    locality : float
        In SL0 an atom costs exp(locality · d² / D²), where d is its distance from the test vector
        and D the farthest atom's. 0 is the unweighted form.
    focus : float
        The search scales each feature by this power of the share of its variance that lies between
        classes. 0 is the papers' Euclidean distance.
    search : {"products", "kd-tree"}
        Both find the same neighbours. The tree is faster only in a few dimensions.

    Attributes
    ----------
    classes_ : ndarray
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **_SEARCH,
        **{name: [_COUNT] for name in ("n_atoms", "n_best", "passes", "steps")},
        "rule": [StrOptions(set(RULES))],
        "second": [StrOptions({"svm", "pa", "pairs"})],
        "C": [_POSITIVE],
        "gamma": [_POSITIVE],
        "levels": [Interval(Integral, 0, 1000, closed="both")],
        "shrink": [Interval(Real, 0, 1, closed="neither")],
        "tolerance": [Interval(Real, 0, 1e6, closed="both")],
        "locality": [Interval(Real, 0, 100, closed="both")],
        "focus": [Interval(Real, 0, 2, closed="both")],
    }

    def __init__(
        self,
        n_neighbors: int = 300,
        *,
        n_atoms: int = 100,
        n_best: int = 3,
        rule: str = "l1",
        second: str = "svm",
        C: float = 1.2,
        gamma: float = 0.035,
        passes: int = 3,
        levels: int = 1,
        shrink: float = 0.5,
        steps: int = 3,
        tolerance: float = 3.0,
        locality: float = 8.0,
        focus: float = 0.25,
        search: str = "products",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_atoms = n_atoms
        self.n_best = n_best
        self.rule = rule
        self.second = second
        self.C = C
        self.gamma = gamma
        self.passes = passes
        self.levels = levels
        self.shrink = shrink
        self.steps = steps
        self.tolerance = tolerance
        self.locality = locality
        self.focus = focus
        self.search = search

    def _learn(self, vectors: Array, labels: Array) -> Array:
        self.vectors_ = vectors.copy()
        if self.second == "pairs":
            self.pairs_ = Pairs.train(vectors, labels, float(self.C), float(self.gamma))
        means, counts = speaker_means(vectors, labels)
        centre = np.average(means, axis=0, weights=counts)
        total = sum(np.square(vectors[b] - centre).sum(axis=0) for b in blocks(len(labels), 2**14))
        share = counts @ np.square(means - centre) / np.maximum(total, 1e-300)
        return np.asarray(np.maximum(share, 1e-3) ** self.focus)

    def _decide(self, queries: Array, rows: Array) -> Decision:
        known = self.vectors_, self.labels_, len(self.classes_)
        sigmas = int(self.levels), float(self.shrink), int(self.steps)
        schedule, locality = Schedule(*sigmas, float(self.tolerance)), float(self.locality)

        def part(some: slice) -> tuple[Array, Array]:
            atoms = rows[some, : self.n_atoms]
            values = support(*known, queries[some], atoms, schedule, locality, self.rule)
            return self._choose(queries[some], rows[some], shortlist(values, self.n_best)), values

        chosen, values = zip(*parallel_map(part, blocks(len(rows), 64)), strict=True)
        return Decision(np.concatenate(chosen), np.concatenate(values))

    def _choose(self, queries: Array, rows: Array, best: Array) -> Array:
        if best.shape[1] == 1:
            return best[:, 0]
        if self.second == "pairs":
            return self.pairs_.choose(queries, best, float(self.gamma))
        problem = self.vectors_, self.labels_, queries, rows, best
        settings = float(self.C), float(self.gamma)
        if self.second == "svm":
            return by_svm(*problem, *settings)
        return by_pa(*problem, *settings, int(self.passes))


class KNNClassifier(LocalClassifier):
    """The class of most of the nearest training vectors, and of equals the one that is nearest.

    Parameters
    ----------
    n_neighbors : int
    search : {"products", "kd-tree"}
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = _SEARCH

    def __init__(self, n_neighbors: int = 22, *, search: str = "products") -> None:
        self.n_neighbors = n_neighbors
        self.search = search

    def _decide(self, queries: Array, rows: Array) -> Decision:
        (many, count), classes = rows.shape, len(self.classes_)
        cells = (np.arange(many)[:, None] * classes + self.labels_[rows]).ravel()
        nearness = np.zeros(many * classes)
        np.maximum.at(nearness, cells, np.tile(1 / np.arange(2, count + 2), many))
        votes = (np.bincount(cells, minlength=many * classes) + nearness).reshape(many, classes)
        return Decision(votes.argmax(axis=1), np.where(votes > 0, votes, -np.inf))


class KernelPAClassifier(_Exemplars):
    """Multiclass PA-I with an RBF kernel (Crammer et al. 2006): one pass, in a random order.

    Parameters
    ----------
    C, gamma : float
    random_state : int or None

    Attributes
    ----------
    support_vectors_ : ndarray of shape (n_support, n_features), less `mean_`
    dual_coef_ : ndarray of shape (n_support, n_classes)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [_POSITIVE],
        "gamma": [_POSITIVE],
        "random_state": ["random_state"],
    }

    def __init__(self, C: float = 0.7, gamma: float = 0.02, random_state: Any = None) -> None:
        self.C = C
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, labels = self._training(X, y)
        order = check_random_state(self.random_state).permutation(len(labels))
        self.mean_, kept = vectors.mean(axis=0, dtype=np.float64).astype(np.float32), 0
        held = np.empty_like(vectors)
        coefficients = np.empty((len(labels), len(self.classes_)), np.float32)
        for part in blocks(len(order), 512):
            some, own = vectors[order[part]] - self.mean_, labels[order[part]].astype(np.int64)
            scores = self._sums(some, held[:kept], coefficients[:kept]).T.copy()
            gram = gaussian(some, some, self.gamma)
            added = np.zeros(scores.shape[::-1], np.float32)
            learn_online(gram, own, scores, float(self.C), added)
            is_kept = added.any(axis=1)
            new = slice(kept, kept := kept + int(is_kept.sum()))
            held[new], coefficients[new] = some[is_kept], added[is_kept]
        self.support_vectors_, self.dual_coef_ = held[:kept].copy(), coefficients[:kept].copy()
        return self

    def _sums(self, centred: Array, held: Array, coefficients: Array) -> Array:
        sums = np.zeros((len(centred), coefficients.shape[1]), np.float32)

        def part(rows: slice) -> None:
            for tile in blocks(len(held), 1024):
                sums[rows] += gaussian(centred[rows], held[tile], self.gamma) @ coefficients[tile]

        parallel_map(part, blocks(len(centred), 128))
        return sums

    def _scores(self, queries: Array) -> Array:
        return self._sums(queries - self.mean_, self.support_vectors_, self.dual_coef_)
