"""The two stages of a feature."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.compute import Array


class Feature(TransformerMixin, BaseEstimator):
    """Turns an utterance into an array of fixed shape.

    `extract` sees one utterance and keeps no state. `fit` and `transform` then work on the stacked
    arrays, and `fit` sees only enrolment speech. By default they centre each value, and divide
    it by its deviation within speakers, so that the steadier values weigh more.

    Attributes
    ----------
    mean_, scale_ : ndarray, shaped like one utterance's array
    """

    #: True if `extract` gives any number of frames. `fit` and `transform` then get lists of them.
    frames: ClassVar[bool] = False

    def extract(self, samples: Array, rate: int) -> Array:
        """Describe mono float32 samples in [−1, 1]. It is called from several threads at once."""
        raise NotImplementedError(f"{type(self).__name__} must define extract")

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from stacked arrays X (n_utterances, ...) and their speakers y."""
        values = validate_data(self, X, dtype=[np.float64, np.float32], allow_nd=True)
        self.mean_ = values.mean(axis=0, dtype=np.float64)
        spread = self.spread(values, None if y is None else np.asarray(y))
        self.scale_ = np.where(spread > 1e-6 * np.abs(self.mean_), spread, 1.0)
        return self

    def spread(self, X: Array, y: Array | None) -> Array:
        """What each value is divided by, once centred."""
        total = X.var(axis=0, dtype=np.float64)
        if y is None:
            return np.asarray(np.sqrt(total))
        _, speaker, counts = np.unique(y, return_inverse=True, return_counts=True)
        averaging = csr_array((1.0 / counts[speaker], (speaker, np.arange(len(X)))))
        means = (averaging @ X.reshape(len(X), -1)).reshape(-1, *X.shape[1:])
        within = np.square(X - means.astype(X.dtype)[speaker]).sum(axis=0, dtype=np.float64)
        # The total variance counts as one more observation, for speakers with one utterance each.
        return np.asarray(np.sqrt((within + total) / (len(X) - len(counts) + 1)))

    def transform(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=[np.float64, np.float32], allow_nd=True, reset=False)
        centred = values - self.mean_.astype(values.dtype)
        centred /= self.scale_.astype(values.dtype)
        return np.asarray(centred)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Embeddings(Feature):
    """A corpus's ready embeddings, as they are."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        shape = validate_data(self, X, dtype=[np.float64, np.float32], allow_nd=True).shape[1:]
        self.mean_, self.scale_ = np.zeros(shape), np.ones(shape)
        return self
