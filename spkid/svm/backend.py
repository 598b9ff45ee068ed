"""The base class for scorers of pairs: an enrolled model against a test utterance."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.compute import Array
from spkid.scatter import product
from spkid.svm.solver import best_classes


class Backend(ClassifierMixin, BaseEstimator):
    """A scorer whose score for a trial is the inner product of a model's and a test's vector.

    A plugin writes `learn`, `model_vectors` and `test_vectors`. They get finite float arrays X of
    shape (n_samples, n_features), which they leave unchanged, and integers y that count from 0.
    As a classifier, it learns from the speakers that it enrols.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    models_ : ndarray of shape (n_classes, k)
    """

    #: False if it needs no background speakers. Its vectors then come without `learn`.
    learns: ClassVar[bool] = True

    #: False if a study should scale its vectors to unit length without centring them first.
    centred: ClassVar[bool] = True

    _parameter_constraints: ClassVar[dict[str, Any]] = {}

    def learn(self, X: Array, y: Array) -> Self:
        """Learn from the vectors X of background speakers y."""
        if self.learns:
            raise NotImplementedError(f"{type(self).__name__} must define learn")
        return self

    def model_vectors(self, X: Array, y: Array) -> Array:
        """Enrol model m from the rows where y is m, and from no others: (n_models, k)."""
        raise NotImplementedError(f"{type(self).__name__} must define model_vectors")

    def test_vectors(self, X: Array) -> Array:
        """Each row's side of a trial: (n_samples, k)."""
        raise NotImplementedError(f"{type(self).__name__} must define test_vectors")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from vectors X (n_samples, n_features) of speakers y, and enrol those speakers."""
        self._validate_params()
        vectors, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.learn(vectors, labels)
        self.models_ = self.model_vectors(vectors, labels)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Scores as (n_samples, n_classes); for two classes, the second's less the first's."""
        check_is_fitted(self, "models_")
        vectors = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        scores = product(np.asarray(self.test_vectors(vectors), vectors.dtype), self.models_.T)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        """The best-scoring class of each vector."""
        return best_classes(self.decision_function(X), self.classes_)
