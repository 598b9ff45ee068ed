"""Whether data suits factor analysis."""

import warnings
from typing import NamedTuple

import numpy as np
from factor_analyzer import calculate_bartlett_sphericity, calculate_kmo

from spkid.compute import Array
from spkid.reducers.factors import inverse_diagonal


class Adequacy(NamedTuple):
    """Both are NaN if the correlation matrix is singular."""

    kmo: float  #: Kaiser-Meyer-Olkin; under 0.6 is usually held inadequate
    bartlett_p: float  #: the p-value of "the variables are uncorrelated"


def adequacy(X: Array) -> Adequacy:
    """The KMO measure and Bartlett's test, on the columns of X (n_samples, ...) that vary."""
    values = X.reshape(len(X), -1).astype(np.float64)
    values = values[:, np.ptp(values, axis=0) > 0]
    if (
        not 1 < values.shape[1] < len(X)
        or inverse_diagonal(np.atleast_2d(np.corrcoef(values.T)), len(X)) is None
    ):
        return Adequacy(np.nan, np.nan)
    # With many variables the determinant underflows, which rightly gives p = 0.
    with warnings.catch_warnings(action="ignore"):
        values /= values.std(axis=0)
        return Adequacy(
            float(calculate_kmo(values)[1]), float(calculate_bartlett_sphericity(values)[1])
        )
