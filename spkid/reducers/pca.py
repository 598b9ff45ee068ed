"""Principal component analysis."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import scipy.linalg
from sklearn.utils._param_validation import Interval

from spkid.compute import Array, serial_blas
from spkid.errors import SpkidError
from spkid.reducers.base import Reducer
from spkid.scatter import eigenpairs, moments, principal_axes, signed


class PCA(Reducer):
    """Principal component analysis, exact at any size. Tensors are flattened.

    Parameters
    ----------
    n_components : int, float or None
        The number of outputs, or the share of the variance to keep. None keeps every direction,
        even those in which the samples do not vary, so it only centres and rotates.

    Attributes
    ----------
    components_ : ndarray of shape (n_axes, n_features)
        The axes, the widest first. With fewer samples than outputs there are fewer axes than
        outputs, and the other outputs are at right angles to all the samples.
    explained_variance_ : ndarray of shape (n_axes,)
    variance_kept_ : float
        The outputs' share of the total variance.
    mean_, n_components_
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [
            Interval(Integral, 1, None, closed="left"),
            Interval(Real, 0, 1, closed="right"),
            None,
        ]
    }

    def __init__(self, n_components: float | None = None) -> None:
        self.n_components = n_components

    def _fit(self, X: Array, y: Array | None) -> None:
        flat, wanted = X.reshape(len(X), -1), self.n_components
        samples, size = flat.shape
        count = int(wanted) if isinstance(wanted, Integral) else size
        if count > size:
            raise SpkidError(
                f"PCA cannot keep {count} of {size} values; set n_components to at most {size}"
            )
        if samples >= size:
            self.mean_, covariance = moments(flat)
            values, vectors = eigenpairs(covariance, count)
            values, axes, total = np.maximum(values, 0.0), vectors.T, covariance.trace()
        else:
            self.mean_ = flat.mean(axis=0, dtype=np.float64)
            centred = flat - self.mean_.astype(flat.dtype)
            values, axes = principal_axes(centred, min(count, samples - 1))
            values = values / samples
            total = np.einsum("ij,ij->i", centred, centred).sum(dtype=np.float64) / samples
        if wanted is not None and not isinstance(wanted, Integral) and wanted < 1:
            count = int(np.searchsorted(np.cumsum(values)[:-1], wanted * total)) + 1
        self.n_components_, self.components_ = count, signed(axes[:count])
        self.explained_variance_ = values[:count] * samples / (samples - 1)
        self.variance_kept_ = float(min(values[:count].sum() / total, 1.0)) if total > 0 else 1.0
        self.reflectors_ = _reflectors(self.components_) if len(axes) < count else None

    def _project(self, centred: Array) -> Array:
        if self.reflectors_ is None:
            return super()._project(centred)
        left, right, signs = (part.astype(centred.dtype, copy=False) for part in self.reflectors_)
        count = self.n_components_
        return np.asarray((centred[:, :count] - centred @ left @ right[:, :count]) * signs[:count])


def _reflectors(axes: Array) -> tuple[Array, Array, Array]:
    """A rotation (I − left right) diag(signs) whose first columns are the axes.

    It is Householder's QR in compact form, since a square matrix of this width may not fit.
    """
    count, signs = len(axes), np.ones(axes.shape[1])
    if not count:
        return axes.T, axes, signs
    with serial_blas():
        (factorise,) = scipy.linalg.get_lapack_funcs(["geqrt"], [axes])
        packed, mix, _ = factorise(count, axes.T)
        signs[:count] = np.sign(packed.diagonal())
        left = np.tril(packed, -1)
        np.fill_diagonal(left, 1.0)
        return left, np.triu(mix) @ left.T, signs
