"""What reducers share: the checks of their input, and the projection."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.scatter import by_rows


class Reducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A centring and a linear map, from vectors or tensors to vectors."""

    #: True if `fit` needs the speakers. Otherwise `_fit` gets None for them.
    supervised: ClassVar[bool] = False

    def _fit(self, X: Array, y: Array | None) -> None:
        """Set `mean_`, flat, and `n_components_`, from X of shape (n_samples, ...)."""
        raise NotImplementedError

    def _project(self, centred: Array) -> Array:
        """Map flat, centred rows to the output."""
        return np.asarray(centred @ self.components_.T.astype(centred.dtype, copy=False))

    def _validated(self, X: ArrayLike, *, reset: bool) -> Array:
        values: Array = validate_data(
            self,
            X,
            dtype=[np.float64, np.float32],
            allow_nd=True,
            reset=reset,
            ensure_min_samples=2 if reset else 1,
        )
        if reset:
            self.shape_in_ = values.shape[1:]
        elif values.shape[1:] != self.shape_in_:
            raise SpkidError(f"fitted on samples of shape {self.shape_in_}, not {values.shape[1:]}")
        return values

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the map from X of shape (n_samples, ...), and their speakers y if it needs them."""
        self._validate_params()
        speakers = validate_data(self, y=y) if self.supervised else None
        values = self._validated(X, reset=True)
        check_consistent_length(values, speakers)
        self._fit(values, speakers)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The reduced vectors, of shape (n_samples, n_components_)."""
        check_is_fitted(self)
        values = self._validated(X, reset=False)
        flat, mean = values.reshape(len(values), -1), self.mean_.astype(values.dtype)
        return by_rows(lambda rows: self._project(rows - mean), flat, self.n_components_)

    @property
    def _n_features_out(self) -> int:
        return int(self.n_components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class NoReduction(Reducer):
    """Flattens tensors, and changes no value."""

    learns = False

    def _fit(self, X: Array, y: Array | None) -> None:
        self.n_components_ = X[0].size
        self.mean_ = np.zeros(self.n_components_)

    def _project(self, centred: Array) -> Array:
        return centred

    def _validate_params(self) -> None:
        """There are none."""
