"""Maximum-likelihood factor analysis."""

import numpy as np
import scipy.optimize

from spkid.compute import Array
from spkid.reducers.eigen import LeadingEigenpairs
from spkid.reducers.factors import (
    FLOOR,
    FactorModel,
    Solution,
    first_communalities,
    largest_correlations,
)

WIDE = 1500  # variables, past which a better start costs more than it saves


class MLFA(FactorModel):
    """Maximum-likelihood factor analysis (Jöreskog 1967).

    For fixed uniquenesses the best loadings have a closed form. The uniquenesses' logarithms are
    found by L-BFGS with the analytic gradient. See `FactorModel` for the parameters and
    attributes.
    """

    def _solve(self, correlation: Array, factors: int, samples: int) -> Solution:
        scaled, leading = correlation.copy(), LeadingEigenpairs(len(correlation), factors, self.tol)

        def axes(log_psi: Array) -> tuple[Array, Array]:
            """Eigenpairs of psi^-1/2 R psi^-1/2. One under 1 makes no factor."""
            scale = np.exp(-0.5 * log_psi)
            np.multiply(correlation, scale, out=scaled)
            values, vectors = leading(np.multiply(scaled, scale[:, None], out=scaled))
            return np.maximum(values, 1.0), vectors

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
