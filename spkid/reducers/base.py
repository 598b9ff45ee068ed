"""What reducers share: one pass over the data for its moments, and the projection."""

from functools import reduce
from operator import iadd
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError

ROWS = 2048  # utterances summed in their own precision, before the sums are added in float64


def moments(X: Array) -> tuple[Array, Array]:
    """The mean and the covariance (divided by n) of the rows of X, in float64."""
    # Any point near the mean will do as the origin, and saves a pass over the data.
    origin = X[:: -(-len(X) // 256)].mean(axis=0, dtype=np.float64).astype(X.dtype)

    def sums(part: slice) -> tuple[Array, Array]:
        first, second = np.zeros(X.shape[1]), np.zeros((X.shape[1], X.shape[1]))
        for block in blocks(part.stop - part.start, max(ROWS, X.shape[1])):
            rows = X[part][block] - origin
            first += np.ones(len(rows), X.dtype) @ rows
            second += rows.T @ rows
        return first, second

    count = 2 * min(4, max(1, len(X) // (2 * ROWS))) if X.size > 1 << 18 else 1
    firsts, seconds = zip(*parallel_map(sums, blocks(len(X), -(-len(X) // count))), strict=True)
    shift, covariance = np.sum(firsts, axis=0) / len(X), reduce(iadd, seconds)
    covariance /= len(X)
    covariance -= np.outer(shift, shift)
    return origin + shift, covariance


class Reducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A centring and a linear map, from vectors or tensors to vectors."""

    def _fit(self, X: Array) -> None:
        """Set `mean_`, flat, and `n_components_`, from X of shape (n_samples, ...)."""
        raise NotImplementedError

    def _project(self, centred: Array) -> Array:
        """Map flat, centred rows to the output."""
        raise NotImplementedError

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
        """Learn the map from X of shape (n_samples, ...). y is ignored."""
        self._validate_params()
        self._fit(self._validated(X, reset=True))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The reduced vectors, of shape (n_samples, n_components_)."""
        check_is_fitted(self)
        values = self._validated(X, reset=False)
        flat, mean = values.reshape(len(values), -1), self.mean_.astype(values.dtype)
        parts = parallel_map(lambda rows: self._project(flat[rows] - mean), blocks(len(flat), ROWS))
        return np.concatenate(parts)

    @property
    def _n_features_out(self) -> int:
        return int(self.n_components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class NoReduction(Reducer):
    """Flattens tensors, and changes no value."""

    def _fit(self, X: Array) -> None:
        self.n_components_ = X[0].size
        self.mean_ = np.zeros(self.n_components_)

    def _project(self, centred: Array) -> Array:
        return centred

    def _validate_params(self) -> None:
        """There are none."""
