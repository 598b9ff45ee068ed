"""Maximum-likelihood factor analysis."""

from collections.abc import Callable

import numpy as np
import scipy.optimize

from spkid.compute import Array
from spkid.reducers.eigen import SPARE, LeadingEigenpairs
from spkid.reducers.factors import (
    FLOOR,
    Correlations,
    FactorModel,
    Solution,
    first_communalities,
    largest_correlations,
)
from spkid.scatter import gram, product

WIDE = 1500  # variables, past which a better start costs more than it saves
#: From log psi to the leading eigenpairs of psi^-1/2 R psi^-1/2. A value under 1 makes no factor,
#: and is raised to 1.
Axes = Callable[[Array], tuple[Array, Array]]


class MLFA(FactorModel):
    """Maximum-likelihood factor analysis (Jöreskog 1967).

    For fixed uniquenesses the best loadings have a closed form. The uniquenesses' logarithms are
    found by L-BFGS with the analytic gradient. See `FactorModel` for the parameters and
    attributes.
    """

    def _solve(self, correlations: Correlations, factors: int) -> Solution:
        correlation, samples, root = correlations
        # A Gram matrix is made anew at each step, and a few factors may be iterated for less.
        if root is not None and samples**2 < 20 * len(correlation) * (factors + SPARE):
            axes = _from_samples(root, factors, self.tol)
        else:
            axes = _from_variables(correlation, factors, self.tol)

        def cost(log_psi: Array) -> tuple[float, Array]:
            """log|Sigma| + trace(Sigma^-1 R): equation 34 without log|R|, which may not exist."""
            values, vectors = axes(log_psi)
            inverse = np.exp(-log_psi)
            value = np.sum(log_psi + inverse) + np.sum(np.log(values) - values + 1.0)
            return value, 1.0 - inverse + np.square(vectors) @ (values - 1.0)

        wide = len(correlation) > WIDE
        communalities = (
            largest_correlations(correlation) if wide else first_communalities(correlation, samples)
        )
        start = (1.0 - 0.5 * factors / len(correlation)) * (1.0 - communalities)
        found = scipy.optimize.minimize(
            cost,
            np.log(np.clip(start, 0.01, 1.0)),
            jac=True,
            method="L-BFGS-B",
            bounds=scipy.optimize.Bounds(np.log(FLOOR), 0.0),
            options={"maxiter": self.max_iter, "gtol": self.tol, "ftol": 1e-12, "maxcor": 20},
        )
        values, vectors = axes(found.x)
        loadings = np.exp(0.5 * found.x)[:, None] * vectors * np.sqrt(values - 1.0)
        # A line search can also fail because rounding hides the last of the descent.
        slope = found.x - np.clip(found.x - found.jac, np.log(FLOOR), 0.0)
        converged = found.success or (found.status == 2 and np.abs(slope).max() <= 100 * self.tol)
        return Solution(loadings, np.exp(found.x), max(1, found.nit), bool(converged))


def _from_variables(correlation: Array, factors: int, tol: float) -> Axes:
    scaled, leading = correlation.copy(), LeadingEigenpairs(len(correlation), factors, tol)

    def axes(log_psi: Array) -> tuple[Array, Array]:
        scale = np.exp(-0.5 * log_psi)
        np.multiply(correlation, scale, out=scaled)
        values, vectors = leading(np.multiply(scaled, scale[:, None], out=scaled))
        return np.maximum(values, 1.0), vectors

    return axes


def _from_samples(root: Array, factors: int, tol: float) -> Axes:
    """The samples' Gram matrix is the smaller, and has the same eigenvalues but for zeros."""
    count = min(factors, len(root))
    leading, empty = LeadingEigenpairs(len(root), count, tol), (0, factors - count)

    def axes(log_psi: Array) -> tuple[Array, Array]:
        scaled = root * np.exp(-0.5 * log_psi)
        values, mix = leading(gram(scaled))
        values = np.maximum(values, 1.0)
        vectors = product(scaled.T, mix / np.sqrt(values))
        return np.pad(values, empty, constant_values=1.0), np.pad(vectors, ((0, 0), empty))

    return axes
