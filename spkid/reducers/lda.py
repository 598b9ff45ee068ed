"""The reducers that learn from speakers: WCCN, and LDA, which goes on from it."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.reducers.base import Reducer
from spkid.scatter import principal_axes, signed
from spkid.within import SHRINKAGE, within_speakers


class WCCN(Reducer):
    """Within-class covariance normalisation (Hatch, Kajarekar and Stolcke 2006).

    It centres, and whitens the covariance within speakers. Tensors are flattened, and constant
    columns are dropped.

    Parameters
    ----------
    shrinkage : float in [0, 1] or "auto"
        How far that covariance moves towards a multiple of the identity.

    Attributes
    ----------
    shrinkage_ : float
    mean_, n_components_
    """

    supervised = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {"shrinkage": SHRINKAGE}

    def __init__(self, *, shrinkage: float | str = "auto") -> None:
        self.shrinkage = shrinkage

    def _fit(self, X: Array, y: Any) -> None:
        means, counts, self.whitening_, self.shrinkage_ = within_speakers(
            X.reshape(len(X), -1), y, self.shrinkage, "WCCN"
        )
        self.mean_ = np.average(means, axis=0, weights=counts)
        self.n_components_ = int(self.whitening_.varies.sum())

    def _project(self, centred: Array) -> Array:
        return self.whitening_.apply(centred)


class LDA(Reducer):
    """Linear discriminant analysis: the directions in which speakers differ most for their spread.

    The outputs have unit variance within speakers. Tensors are flattened.

    Parameters
    ----------
    n_components : int or None
        None keeps them all: one less than the speakers, or the values that vary if they are fewer.
    shrinkage : float in [0, 1] or "auto"
        As in `WCCN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features)
    variance_kept_ : float
        The outputs' share of the whitened variance between speakers.
    shrinkage_ : float
    mean_, n_components_
    """

    supervised = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [Interval(Integral, 1, None, closed="left"), None],
        "shrinkage": SHRINKAGE,
    }

    def __init__(self, n_components: int | None = None, *, shrinkage: float | str = "auto") -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def _fit(self, X: Array, y: Any) -> None:
        means, counts, whitening, self.shrinkage_ = within_speakers(
            X.reshape(len(X), -1), y, self.shrinkage, "LDA"
        )
        if len(counts) < 2:
            raise SpkidError("LDA needs at least two speakers, but y holds only one class")
        size = int(whitening.varies.sum())
        most = min(len(counts) - 1, size)
        count = self.n_components_ = self.n_components or most
        if count > most:
            raise SpkidError(
                f"LDA cannot find {count} directions between {len(counts)} speakers in {size} "
                f"values that vary; set n_components to at most {most}"
            )
        self.mean_ = np.average(means, axis=0, weights=counts)
        between = whitening.apply(((means - self.mean_) * np.sqrt(counts)[:, None]).astype(X.dtype))
        values, axes = principal_axes(between, count)
        self.components_ = np.zeros((count, len(self.mean_)), X.dtype)  # speakers may span fewer
        self.components_[: len(axes)] = signed(whitening.pull_back(axes))
        total = np.square(between).sum(dtype=np.float64)
        self.variance_kept_ = float(min(values.sum() / total, 1.0)) if total > 0 else 1.0
