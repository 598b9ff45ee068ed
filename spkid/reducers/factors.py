"""What the two factor analyses share: the model R = L L' + diag(psi), its rotation and scores."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy.linalg
from factor_analyzer import Rotator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions

from spkid.compute import Array, serial_blas
from spkid.errors import SpkidError
from spkid.reducers.base import Reducer
from spkid.scatter import moments

FLOOR = 1e-4  # the least uniqueness
HEYWOOD = 1e-3  # below this, a uniqueness is on its way to the floor
DEFAULT_FACTORS = 40


class HeywoodWarning(UserWarning):
    """The factors explain a variable so fully that its uniqueness had to be bounded."""


class Correlations(NamedTuple):
    """Of the variables that vary."""

    matrix: Array
    samples: int
    root: (
        Array | None
    )  #: if the samples are fewer than the variables, Z such that Z'Z is the matrix


class Solution(NamedTuple):
    loadings: Array
    uniquenesses: Array
    iterations: int
    converged: bool


class FactorModel(Reducer):
    """Factor analysis of the correlation matrix. Tensors are flattened.

    Parameters
    ----------
    n_components : int, "auto" or None
        The number of factors. "auto" stops at the sharp drop in the eigenvalues. None takes 40,
        or half the variables or half the samples if that is fewer.
    rotation : "varimax" or None
    tol : float
        The change in the uniquenesses, or their gradient, at which fitting stops.
    max_iter : int

    Attributes
    ----------
    loadings_ : ndarray of shape (n_features, n_components_)
        Of the standardised variables; 0 for a constant one.
    uniquenesses_ : ndarray of shape (n_features,)
        Each variable's share of variance that is its own; 1 for a constant one.
    heywood_ : ndarray of bool, shape (n_features,)
        The variables whose uniqueness is about zero. Any raises a `HeywoodWarning`.
    components_ : ndarray of shape (n_components_, n_features)
        Maps centred vectors to their regression scores.
    variance_kept_ : float
        The mean communality.
    mean_, scale_, n_components_, n_iter_
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"}), None],
        "rotation": [StrOptions({"varimax"}), None],
        "tol": [Interval(Real, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        rotation: str | None = "varimax",
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.n_components = n_components
        self.rotation = rotation
        self.tol = tol
        self.max_iter = max_iter

    def _solve(self, correlations: Correlations, factors: int) -> Solution:
        raise NotImplementedError

    def _fit(self, X: Array, y: Array | None) -> None:
        name, flat = type(self).__name__, X.reshape(len(X), -1)
        self.mean_, covariance = moments(flat)
        deviation = np.sqrt(np.maximum(covariance.diagonal(), 0.0))
        varies = deviation > 4 * np.finfo(X.dtype).eps * np.abs(self.mean_)
        if not varies.any():
            raise SpkidError(
                f"{name} needs values that vary, but all {len(X)} samples are the same"
            )
        self.scale_ = np.where(varies, deviation, 1.0)
        correlation = covariance if varies.all() else covariance[np.ix_(varies, varies)]
        correlation /= deviation[varies]
        correlation /= deviation[varies, None]
        # After PCA only rounding is left to factor, and the factors would be arbitrary.
        if _uncorrelated(correlation, deviation[varies]):
            raise SpkidError(
                f"{name} explains correlations, but its inputs have none, "
                f"as after PCA; put {name} first, or use only one of the two"
            )
        root = None
        if len(X) < len(correlation):
            root = (flat[:, varies] - self.mean_[varies]) / (deviation[varies] * np.sqrt(len(X)))
        with serial_blas():
            self.n_components_ = self._count(correlation, len(X))
            solution = self._solve(Correlations(correlation, len(X), root), self.n_components_)
            loadings = self._rotate(solution.loadings)

        self.loadings_ = np.zeros((len(varies), self.n_components_))
        self.uniquenesses_ = np.ones(len(varies))
        self.loadings_[varies], self.uniquenesses_[varies] = loadings, solution.uniquenesses
        self.variance_kept_ = float(1.0 - solution.uniquenesses.mean())
        # L' (L L' + psi)^-1 by Woodbury's identity: unlike R, the model is never singular.
        weighted = self.loadings_.T / self.uniquenesses_
        precision = np.eye(self.n_components_) + weighted @ self.loadings_
        self.components_ = np.linalg.solve(precision, weighted) / self.scale_

        self.n_iter_, self.heywood_ = solution.iterations, self.uniquenesses_ < HEYWOOD
        if not solution.converged:
            message = f"{name} did not converge; raise max_iter or tol"
            warnings.warn(message, ConvergenceWarning, 3)
        if self.heywood_.any():
            message = (
                f"{name} met a Heywood case: {self.heywood_.sum()} of {len(varies)} variables "
                f"had almost no variance of their own; it is held above {FLOOR:g}"
            )
            warnings.warn(message, HeywoodWarning, 3)

    def _count(self, correlation: Array, samples: int) -> int:
        variables = len(correlation)
        if self.n_components is None:
            return max(1, min(DEFAULT_FACTORS, variables // 2, samples // 2))
        if self.n_components == "auto":
            return _sharp_drop(np.linalg.eigvalsh(correlation)[::-1])
        if int(self.n_components) > variables:
            raise SpkidError(
                f"{type(self).__name__} cannot find {self.n_components} factors in {variables} "
                f"values that vary; set n_components to at most {variables}"
            )
        return int(self.n_components)

    def _rotate(self, loadings: Array) -> Array:
        """Rotate, put the strongest factor first, and make each one's loadings sum above 0."""
        # Kaiser's normalisation divides by each row's length, and an empty factor must stay empty.
        part = np.ix_(np.abs(loadings).max(axis=1) > 1e-12, loadings.any(axis=0))
        if self.rotation is not None and min(loadings[part].shape) > 1:
            loadings[part] = Rotator(method=self.rotation).fit_transform(
                loadings[part].view(_Cubes)
            )
        loadings = loadings[:, np.argsort(-np.square(loadings).sum(axis=0), kind="stable")]
        return loadings * np.where(loadings.sum(axis=0) < 0, -1.0, 1.0)


def _uncorrelated(correlation: Array, deviation: Array) -> bool:
    """Whether values vary, and only rounding, which is worst in narrow ones, joins any."""
    width = deviation / deviation.max()
    rows = np.flatnonzero(width > 1e-3)
    return len(rows) > 1 and not any(
        np.delete(np.abs(correlation[row]) > 1e-3 + 1e-6 / (width[row] * width), row).any()
        for row in rows
    )


class _Cubes(np.ndarray):
    """Varimax cubes its loadings at every step, and NumPy's general power took most of its time."""

    def __pow__(self, power: Any, /) -> Any:  # type: ignore[override]
        return self * self * self if power == 3 else super().__pow__(power)


def inverse_diagonal(correlation: Array, samples: int) -> Array | None:
    """The diagonal of the inverse, or None if the matrix is singular."""
    if samples <= len(correlation):
        return None
    factor, failed = scipy.linalg.lapack.dpotrf(correlation)
    if failed or factor.diagonal().min() < 1e-3:
        return None
    return np.asarray(scipy.linalg.lapack.dpotri(factor)[0].diagonal())


def first_communalities(correlation: Array, samples: int) -> Array:
    """Squared multiple correlations or, where those are undefined, the largest correlations."""
    inverse = inverse_diagonal(correlation, samples)
    return largest_correlations(correlation) if inverse is None else 1.0 - 1.0 / inverse


def largest_correlations(correlation: Array) -> Array:
    sizes = np.abs(correlation)
    np.fill_diagonal(sizes, 0.0)
    return np.asarray(sizes.max(axis=1))


def _sharp_drop(eigenvalues: Array) -> int:
    """The count before the largest ratio of neighbours, among eigenvalues above the mean of 1."""
    above = max(1, min(int(np.sum(eigenvalues > 1.0)), len(eigenvalues) - 1))
    padded = np.maximum(np.append(eigenvalues, 0.0), 1e-12)
    return int(np.argmax(padded[:above] / padded[1 : above + 1])) + 1
