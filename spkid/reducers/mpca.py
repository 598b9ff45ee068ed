"""Multilinear principal component analysis."""

import math
import warnings
from collections.abc import Callable
from functools import reduce
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import scipy.linalg
import tensorly
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval
from tensorly.tenalg import multi_mode_dot

from spkid.compute import Array, blocks, parallel_map, serial_blas
from spkid.errors import SpkidError
from spkid.reducers.base import Reducer
from spkid.scatter import moments, signed

BLOCK = 1 << 16  # values


class MPCA(Reducer):
    """Multilinear PCA (Lu, Plataniotis and Venetsanopoulos 2008).

    Each mode of the centred tensors is projected on the leading eigenvectors of its scatter, and
    the projections are refined in turn. Outputs are ordered by the root of the product of their
    modes' eigenvalues. X may hold tensors of any order. A flat vector is folded into a square, row
    by row, and padded with zeros.

    Parameters
    ----------
    n_components : float, tuple of int, or int
        The share of each mode's variance to keep; or each mode's rank; or the number of outputs.
    tol : float
        Refining stops when a round adds less than this share of the total variance.
    max_iter : int
        The most rounds of refining.

    Attributes
    ----------
    factors_ : list of ndarray of shape (mode size, rank)
        Each mode's orthonormal projection.
    order_ : ndarray of shape (n_components_,)
        Each output's flat index in the projected tensor.
    variance_kept_ : float
        The outputs' share of the total variance.
    mean_, n_components_, n_iter_
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [
            Interval(Integral, 1, None, closed="left"),
            Interval(Real, 0, 1, closed="right"),
            tuple,
            list,
        ],
        "tol": [Interval(Real, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        n_components: float | tuple[int, ...] = 0.97,
        *,
        tol: float = 1e-6,
        max_iter: int = 100,
    ) -> None:
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter

    def _fit(self, X: Array, y: Array | None) -> None:
        flat = X.reshape(len(X), -1)
        side = math.isqrt(flat.shape[1] - 1) + 1
        self.shape_ = X.shape[1:] if X.ndim > 2 else (side, side)
        self.mean_, root = _covariance_root(flat)
        with serial_blas(), tensorly.backend_context("numpy"):
            self._alternate(self._fold(root))

    def _fold(self, flat: Array) -> Array:
        if missing := math.prod(self.shape_) - flat.shape[1]:
            flat = np.pad(flat, ((0, 0), (0, missing)))
        return flat.reshape(-1, *self.shape_)

    def _alternate(self, tensors: Array) -> None:
        modes = range(1, tensors.ndim)
        spectra, vectors = map(
            list, zip(*(_scatter_eigenpairs(tensors, m) for m in modes), strict=True)
        )
        ranks = self._ranks(spectra)
        factors = [basis[:, :rank] for basis, rank in zip(vectors, ranks, strict=True)]
        total, kept = max(spectra[0].sum(), np.finfo(float).tiny), 0.0
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            for index, (mode, rank) in enumerate(zip(modes, ranks, strict=True)):
                values, basis = _scatter_eigenpairs(tensors, mode, factors)
                spectra[index], factors[index] = values[:rank], basis[:, :rank]
            before, kept = kept, spectra[-1].sum()
            if kept - before <= self.tol * total:
                break
        else:
            warnings.warn("MPCA stopped at max_iter; raise max_iter or tol", ConvergenceWarning, 4)
        count = self.n_components if isinstance(self.n_components, Integral) else None
        self.factors_, self.order_ = factors, _by_weight(spectra)[:count]
        self.n_components_ = len(self.order_)

        def energies(part: Array) -> Array:
            return np.asarray(
                np.square(multi_mode_dot(part, factors, modes, transpose=True)).sum(axis=0)
            )

        self.variance_kept_ = float(
            _sum_blocks(energies, tensors).ravel()[self.order_].sum() / total
        )

    def _ranks(self, spectra: list[Array]) -> list[int]:
        wanted: Any = self.n_components
        if isinstance(wanted, tuple | list):
            if len(wanted) != len(self.shape_) or not all(
                isinstance(rank, Integral) and 1 <= int(rank) <= size
                for rank, size in zip(wanted, self.shape_, strict=True)
            ):
                raise SpkidError(
                    f"MPCA cannot keep ranks {wanted} of tensors of shape {self.shape_}"
                )
            return list(wanted)
        if isinstance(wanted, Integral):
            if int(wanted) > len(self.mean_):
                raise SpkidError(f"MPCA cannot keep {wanted} of {len(self.mean_)} values")
            places = np.unravel_index(_by_weight(spectra)[: int(wanted)], self.shape_)
            return [int(place.max()) + 1 for place in places]
        shares = (np.cumsum(values) for values in spectra)
        return [int(np.searchsorted(share, wanted * share[-1])) + 1 for share in shares]

    def _project(self, centred: Array) -> Array:
        factors = [factor.astype(centred.dtype) for factor in self.factors_]
        with tensorly.backend_context("numpy", local_threadsafe=True):
            modes = range(1, len(factors) + 1)
            core = multi_mode_dot(self._fold(centred), factors, modes, transpose=True)
        return np.asarray(core.reshape(len(centred), -1)[:, self.order_])


def _covariance_root(X: Array) -> tuple[Array, Array]:
    """The mean, and the fewest rows whose scatter is X's covariance: all that MPCA depends on."""
    if len(X) <= 2 * X.shape[1]:
        mean = X.mean(axis=0, dtype=np.float64)
        return mean, (X - mean) / np.sqrt(len(X))
    mean, covariance = moments(X)
    with serial_blas():
        upper, pivots, rank, _ = scipy.linalg.lapack.dpstrf(covariance)  # pivoted Cholesky
    return mean, np.triu(upper)[: max(rank, 1), np.argsort(pivots)]


def _sum_blocks(function: Callable[[Array], Array], tensors: Array) -> Array:
    """Add up a function of blocks of the tensors that are small enough to stay in the cache."""
    parts = blocks(len(tensors), BLOCK // tensors[0].size)
    return np.asarray(sum(parallel_map(lambda part: function(tensors[part]), parts)))


def _scatter_eigenpairs(
    tensors: Array, mode: int, factors: list[Array] | None = None
) -> tuple[Array, Array]:
    """Of one mode, with the others projected if there are factors.

    They are in falling order, each vector signed so that its largest entry is positive.
    """

    def scatter(part: Array) -> Array:
        if factors is not None:
            part = multi_mode_dot(part, factors, range(1, part.ndim), skip=mode - 1, transpose=True)
        unfolded = tensorly.unfold(part, mode)
        return np.asarray(unfolded @ unfolded.T)

    values, vectors = np.linalg.eigh(_sum_blocks(scatter, tensors))
    return np.maximum(values[::-1], 0.0), signed(vectors.T).T[:, ::-1]


def _by_weight(spectra: list[Array]) -> Array:
    """The flat indices of the projected tensor, heaviest first (Rao and Rao's equation 13)."""
    return np.argsort(-reduce(np.multiply.outer, spectra).ravel(), kind="stable")
