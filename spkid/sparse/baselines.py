"""The classifiers that the papers on SR-NBS compare it with."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from spkid.compute import Array, blocks, parallel_map
from spkid.sparse.base import (
    GAMMA,
    POSITIVE,
    SEARCH,
    Decision,
    ExemplarClassifier,
    LocalClassifier,
    Spread,
)
from spkid.sparse.gaussian import gaussian
from spkid.sparse.margins import learn_online


class KNNClassifier(LocalClassifier):
    """The class of most of the nearest training vectors, and of equals the one that is nearest.

    Parameters
    ----------
    n_neighbors : int
    search : {"products", "kd-tree"}
        Both find the same neighbours. The tree is faster only in a few dimensions.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = SEARCH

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


class KernelPAClassifier(ExemplarClassifier):
    """Multiclass PA-I with an RBF kernel (Crammer et al. 2006): one pass, in a random order.

    Parameters
    ----------
    C : float
        The longest step.
    gamma : float or "scale"
        The kernel is exp(−gamma |a − b|²). "scale" is 0.8 over the features' summed variance within
        classes: the papers' 0.02 for their 40 outputs of LDA.
    random_state : int or None

    Attributes
    ----------
    support_vectors_ : ndarray of shape (n_support, n_features), less `mean_`
    dual_coef_ : ndarray of shape (n_support, n_classes)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [POSITIVE],
        "gamma": GAMMA,
        "random_state": ["random_state"],
    }

    def __init__(
        self, C: float = 0.7, gamma: float | str = "scale", random_state: Any = None
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, labels = self._training(X, y)
        self.gamma_ = Spread.of(vectors, labels).gamma(self.gamma, 0.8)
        order = check_random_state(self.random_state).permutation(len(labels))
        self.mean_, kept = vectors.mean(axis=0, dtype=np.float64).astype(np.float32), 0
        held = np.empty_like(vectors)
        coefficients = np.empty((len(labels), len(self.classes_)), np.float32)
        for part in blocks(len(order), 512):
            some, own = vectors[order[part]] - self.mean_, labels[order[part]].astype(np.int64)
            scores = self._sums(some, held[:kept], coefficients[:kept]).T.copy()
            gram = gaussian(some, some, self.gamma_)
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
                sums[rows] += gaussian(centred[rows], held[tile], self.gamma_) @ coefficients[tile]

        parallel_map(part, blocks(len(centred), 128))
        return sums

    def _scores(self, queries: Array) -> Array:
        return self._sums(queries - self.mean_, self.support_vectors_, self.dual_coef_)
