"""Principal factor analysis."""

import numpy as np

from spkid.compute import Array
from spkid.reducers.eigen import LeadingEigenpairs
from spkid.reducers.factors import FLOOR, Correlations, FactorModel, Solution, first_communalities


class PFA(FactorModel):
    """Iterated principal-axis factoring (Rao and Rao's equations 25 to 31).

    The loadings are the leading principal axes of the correlation matrix with the communalities
    on its diagonal, and give the next communalities. See `FactorModel` for the parameters and
    attributes.
    """

    def _solve(self, correlations: Correlations, factors: int) -> Solution:
        correlation, samples, _ = correlations
        reduced = correlation.copy()
        leading = LeadingEigenpairs(len(correlation), factors, self.tol)

        def refine(diagonal: Array) -> tuple[Array, Array]:
            np.fill_diagonal(reduced, diagonal)
            values, vectors = leading(reduced)
            loadings = vectors * np.sqrt(np.maximum(values, 0.0))
            return loadings, np.minimum(np.square(loadings).sum(axis=1), 1.0 - FLOOR)

        history = [first_communalities(correlation, samples)]
        for iteration in range(1, self.max_iter + 1):  # noqa: B007
            loadings, communalities = refine(history[-1])
            if converged := bool(np.abs(communalities - history[-1]).max() <= self.tol):
                break
            history.append(communalities)
            if len(history) == 3:
                history = [_extrapolate(*history)]
        return Solution(loadings, 1.0 - communalities, iteration, converged)


def _extrapolate(first: Array, second: Array, third: Array) -> Array:
    """Leap along a slow iteration's path, to the same fixed point (Varadhan and Roland 2008)."""
    step, bend = second - first, third - 2.0 * second + first
    length = np.clip(np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-300), 1.0, 32.0)
    return np.asarray(np.clip(first + 2.0 * length * step + length**2 * bend, 0.0, 1.0 - FLOOR))
