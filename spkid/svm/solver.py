"""The base class that makes a solver's generator a scikit-learn classifier."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.svm.clock import Checkpoint, Model, line_up, timed
from spkid.svm.problem import Problem, Progress

LARGEST = 1e12  # solvers multiply sums of squares
POSITIVE = Interval(Real, 0, None, closed="neither")
COUNT = Interval(Integral, 1, None, closed="left")
Class = TypeVar("Class", bound=type)


def one_of(*words: str) -> Any:
    """A constraint for `with_parameters`."""
    return StrOptions(set(words))


LOSSES = one_of("hinge", "squared_hinge")


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_parameters(**constraints: list[Any]) -> Callable[[Class], Class]:
    """Make a solver's annotated attributes its keyword parameters, beside those it inherits.

    Each keyword lists what that parameter may be: types, `POSITIVE`, `COUNT`, `one_of(...)`, None.
    """

    def decorate(cls: Any) -> Any:
        cls._parameter_constraints = {**cls._parameter_constraints, **constraints}
        return dataclass(eq=False, repr=False, kw_only=True)(cls)

    return decorate


@dataclass(eq=False, repr=False)
class Solver(ClassifierMixin, BaseEstimator):
    """A trainer of one SVM for each speaker against the rest.

    A plugin declares its `loss`, `penalty` and `kernel`, and writes one generator: `solve` for
    all speakers at once, or `solve_binary` for one. Each yield is a usable model; the last is the
    result.

    Parameters
    ----------
    C : float
        The weight of the summed loss against the penalty.
    tol : float
        The relative gap (P − P*) / P* to aim for.
    max_iter : int
        The most iterations for any one speaker.
    max_seconds : float, optional
        A time budget. Training ends at the first yield past it.
    class_weight : dict or "balanced", optional
        Multiplies C for a speaker's own vectors in that speaker's SVM, as in LIBLINEAR.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (n_classes, n_features), or (1, n_features) for two classes
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
    n_iter_ : int
        The yields that the solver made.
    gap_ : float or None
        The gap that the solver certified, averaged over speakers.
    status_ : str
        "converged", or what stopped it short: "max_iter" or "max_seconds". These two warn.
    """

    loss = "hinge"  #: "hinge" or "squared_hinge"
    penalty = "l2"  #: "l2", "l1" or "l1/l2"
    kernel = "linear"
    #: Set this if `solve_binary` may run for several speakers at once, and releases the GIL.
    threaded: ClassVar[bool] = False

    #: False if it cannot yield on its way. Its curve then comes from refits with a lower max_iter.
    resumable: ClassVar[bool] = True

    C: float = 1.0
    _: KW_ONLY
    tol: float = 1e-3
    max_iter: int = 1000
    max_seconds: float | None = None
    class_weight: dict[Any, float] | str | None = None
    random_state: Any = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [POSITIVE],
        "tol": [POSITIVE],
        "max_iter": [COUNT],
        "max_seconds": [POSITIVE, None],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "random_state": ["random_state"],
    }

    def unavailable(self) -> str | None:
        """Why this solver cannot run here, and the remedy. A study then skips its cells."""
        return None

    def solve(self, problem: Problem) -> Iterator[Model]:
        """Yield `(W, b)` of shapes (n_speakers, n_features) and (n_speakers,) as they improve.

        A kernel solver yields an object whose `decision_function(X)` is (n_samples, n_speakers).
        """
        raise NotImplementedError(f"{type(self).__name__} must define solve or solve_binary")

    def solve_binary(self, X: Array, y: Array) -> Iterator[tuple[Array, float]]:
        """Yield `(w, b)` for one speaker, whose vectors have y = +1 against −1 for the rest.

        To support `class_weight`, take a third argument, `cost`: each vector's own C.
        """
        raise NotImplementedError

    def pose(self, X: ArrayLike, y: ArrayLike) -> Problem:
        """Check the parameters and the data, and state the problem that `fit` would solve."""
        self._validate_params()
        if reason := self.unavailable():
            raise SpkidError(reason)
        vectors, y = validate_data(self, X, y, dtype=np.float32, order="C")
        if max(vectors.max(), -vectors.min()) > LARGEST:
            raise SpkidError(f"X holds values beyond ±{LARGEST:g}, too large for float32; scale it")
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise SpkidError("an SVM needs at least two classes, but y holds only one class")
        costs = self.C * compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        if not np.all(np.isfinite(costs) & (costs > 0)):
            raise SpkidError("every class_weight must be a positive number")
        if len(costs) == 2:
            labels, own, rest = labels - 1, costs[1:], costs[:1]
        else:
            own, rest = costs, np.full(len(costs), float(self.C))
        vectors = vectors.view()
        vectors.flags.writeable = False
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        return Problem(vectors, labels, own, rest, self.loss, self.penalty, seed, Progress())

    def train(self, problem: Problem) -> Iterator[Checkpoint]:
        """Solve a posed problem, pausing the clock at checkpoints, where `self` can predict."""
        if type(self).solve_binary is not Solver.solve_binary and type(self).solve is Solver.solve:
            checkpoints = line_up(self.solve_binary, problem, self.max_seconds, self.threaded)
        else:
            checkpoints = timed(lambda: self.solve(problem), problem.progress, self.max_seconds)
        for checkpoint in checkpoints:
            self._adopt(checkpoint.model, problem)
            self.n_iter_ = checkpoint.step
            yield checkpoint
        self.gap_ = problem.progress.gap
        # A solver that certifies nothing, and used every iteration, has not shown that it is done.
        limit = self.__dict__.get("max_iter") if self.resumable and self.gap_ is None else None
        spent = limit is not None and checkpoint.step >= limit
        self.status_ = "converged" if problem.progress.converged and not spent else "max_iter"
        if checkpoint.out_of_time:
            self.status_ = "max_seconds"
        if self.status_ != "converged":
            reached = "" if self.gap_ is None else f", with a gap of at most {self.gap_:.2g}"
            message = f"{type(self).__name__} stopped at {self.status_}{reached}"
            warnings.warn(f"{message}; raise {self.status_} or tol", ConvergenceWarning, 2)

    def _adopt(self, model: Model, problem: Problem) -> None:
        """Take a copy of a yielded model, or refuse it."""
        for stale in ("coef_", "intercept_", "model_"):
            self.__dict__.pop(stale, None)
        if not isinstance(model, tuple):
            if not hasattr(model, "decision_function"):
                raise SpkidError(
                    f"{type(self).__name__} must yield (W, b), not {type(model).__name__}"
                )
            self.model_ = model
            return
        W, b = (np.array(part, np.float64) for part in model)
        expected = (problem.n_speakers, problem.X.shape[1])
        if (W.shape, b.shape) != (expected, expected[:1]):
            raise SpkidError(
                f"{type(self).__name__} yielded shapes {W.shape} and {b.shape}, "
                f"not {expected} and {expected[:1]}"
            )
        if not (np.isfinite(W).all() and np.isfinite(b).all()):
            raise SpkidError(f"{type(self).__name__} yielded weights that are NaN or infinite")
        self.coef_, self.intercept_ = W, b

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on vectors X (n_samples, n_features) with speakers y (n_samples,)."""
        for _ in self.train(self.pose(X, y)):
            pass
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Scores of shape (n_samples, n_classes); for two classes, (n_samples,) for the second."""
        check_is_fitted(self, "n_iter_")
        vectors = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        if hasattr(self, "model_"):
            scores = np.asarray(self.model_.decision_function(vectors))
        else:
            scores = vectors @ self.coef_.T.astype(vectors.dtype)
            scores += self.intercept_.astype(vectors.dtype)
        return scores.reshape(len(vectors)) if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        """The best-scoring class of each vector."""
        return best_classes(self.decision_function(X), self.classes_)


def best_classes(scores: Array, classes: Array) -> Array:
    """The class that each row of a scikit-learn decision function picks."""
    return np.asarray(
        classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
    )
