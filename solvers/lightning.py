"""Three solvers from lightning (Blondel and Pedregosa 2016), an optional extra."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from spkid import SpkidError, svm


class Lightning(svm.Peer):
    """The bias is a feature, so that the objective is ours."""

    def unavailable(self) -> str | None:
        # The name alone is no proof: PyPI's `lightning` is another package.
        if find_spec("lightning") and find_spec("lightning.impl"):
            return None
        return "lightning is not installed; on Python 3.11, run `make lightning` in a checkout"

    def estimator(self, classification: Any, n: int, C: float) -> Any:
        raise NotImplementedError

    def solve_group(self, problem: svm.Problem, max_iter: int) -> svm.Array:
        from lightning import classification

        if np.any(problem.own_cost != problem.rest_cost):
            raise SpkidError("lightning's solvers take no class_weight")
        X = problem.with_bias(np.float64)
        model = self.estimator(classification, len(X), problem.rest_cost[0])
        model.max_iter, model.random_state = max_iter, problem.seed
        signs = map(problem.signs, range(problem.n_speakers))
        return np.array([model.fit(X, y).coef_[0] for y in signs])


@svm.with_parameters()
class LightningPegasos(Lightning):
    """Pegasos, a vector at a time and without averaging, for `max_iter` epochs."""

    max_iter: int = 20

    def estimator(self, classification: Any, n: int, C: float) -> Any:
        return classification.SGDClassifier(alpha=1 / (n * C), fit_intercept=False)


@svm.with_parameters()
class LightningSDCA(Lightning):
    """Stochastic dual coordinate ascent. `tol` is its own, on the size of an epoch's updates."""

    max_iter: int = 100

    def estimator(self, classification: Any, n: int, C: float) -> Any:
        return classification.SDCAClassifier(alpha=1 / (n * C), tol=self.tol)


@svm.with_parameters()
class LightningDualCD(Lightning):
    """Dual coordinate descent with shrinking. `tol` is its own, on the gradient."""

    tol: float = 0.1

    def estimator(self, classification: Any, n: int, C: float) -> Any:
        return classification.LinearSVC(C=C, tol=self.tol)
