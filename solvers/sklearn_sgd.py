"""scikit-learn's stochastic gradient descent."""

import numpy as np
from sklearn import config_context
from sklearn.linear_model import SGDClassifier

from spkid import svm


@svm.with_parameters(average=["boolean"])
class SklearnSGD(svm.Peer):
    """`SGDClassifier` with alpha = 1/(nC) and the bias as a feature, for `max_iter` epochs.

    Parameters
    ----------
    average : bool
        Whether the model is the mean of the iterates in the last three quarters of the run.
    """

    max_iter: int = 20
    average: bool = True

    def solve_group(self, problem: svm.Problem, max_iter: int) -> svm.Array:
        X, C = problem.with_bias(np.float32), problem.rest_cost[0]
        models = []
        for speaker, cost in enumerate(problem.own_cost):
            model = SGDClassifier(
                alpha=1 / (len(X) * C),
                fit_intercept=False,
                max_iter=max_iter,
                tol=None,
                average=self.average and max_iter * len(X) // 4 + 1,
                class_weight={1: cost / C},
                random_state=problem.seed,
            )
            with config_context(assume_finite=True):
                models.append(model.fit(X, problem.signs(speaker)).coef_[0])
        return np.array(models)
