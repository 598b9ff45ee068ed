"""Cosine scoring: the usual baseline for embeddings."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.svm import Array, best_classes


class Cosine(ClassifierMixin, BaseEstimator):
    """Scores a vector by its cosine with the mean direction of each speaker's vectors.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    directions_ : ndarray of shape (n_classes, n_features)
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        members = csr_array((np.ones(len(labels), vectors.dtype), (labels, np.arange(len(labels)))))
        self.directions_ = normalize(members @ normalize(vectors))
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Cosines as (n_samples, n_classes); for two classes, the second's less the first's."""
        check_is_fitted(self)
        vectors = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        cosines = normalize(vectors) @ self.directions_.T
        return np.asarray(cosines[:, 1] - cosines[:, 0] if len(self.classes_) == 2 else cosines)

    def predict(self, X: ArrayLike) -> Array:
        return best_classes(self.decision_function(X), self.classes_)
