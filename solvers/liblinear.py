"""LIBLINEAR, as scikit-learn ships it."""

import numpy as np
from sklearn.svm import LinearSVC

from spkid import SpkidError, svm


@svm.with_parameters(loss=[svm.LOSSES], dual=["boolean"])
class Liblinear(svm.Peer):
    """LIBLINEAR (Fan, Chang, Hsieh, Wang and Lin 2008), whose objective and C are ours.

    Parameters
    ----------
    tol : float
        Its own tolerance, on the gradient. 0.1 is its default for the dual.
    loss : {"hinge", "squared_hinge"}
    dual : bool
        Coordinate descent on the dual; or else Newton's method, for the squared hinge only.
    """

    tol: float = 0.1
    loss: str = "hinge"
    dual: bool = True

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.loss == "hinge" and not self.dual:
            raise SpkidError("LIBLINEAR has dual=False only for loss=squared_hinge")

    def solve_group(self, problem: svm.Problem, max_iter: int) -> svm.Array:
        # One call converts the data once. The vectors of other groups' speakers form a class
        # whose own SVM, given no weight, is over almost at once.
        C = problem.rest_cost[0]
        weights = dict(enumerate(problem.own_cost / C))
        if (problem.labels < 0).any():
            weights[-1] = 1.0 if problem.n_speakers == 1 else 1e-12
        model = LinearSVC(
            C=C,
            loss=self.loss,
            dual=self.dual,
            tol=self.tol,
            max_iter=max_iter,
            class_weight=weights,
            random_state=problem.seed,
        ).fit(problem.X, problem.labels)
        return np.column_stack([model.coef_, model.intercept_])[-problem.n_speakers :]
