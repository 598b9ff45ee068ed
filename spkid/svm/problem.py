"""What a solver is asked to solve."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spkid.compute import Array
from spkid.svm.rows import padded_zeros


@dataclass
class Progress:
    """What a solver may say of its own run. It sets these before a yield; all are optional."""

    #: Passes over the data so far. Left as None, each yield counts as one.
    passes: float | None = None
    #: For each speaker, a proven lower bound on the optimal objective.
    lower_bound: Array | None = None
    #: The certified gap, averaged over speakers.
    gap: float | None = None
    #: False if the solver ran out of iterations before it reached its tolerance.
    converged: bool = True

    def finish(self, objective: Array, converged: bool) -> None:
        """State the final gap, from each speaker's objective and `lower_bound`."""
        assert self.lower_bound is not None
        with np.errstate(divide="ignore"):
            self.gap = float(np.mean(objective / self.lower_bound - 1.0))
        self.converged = converged


@dataclass(frozen=True)
class Problem:
    """One SVM for each speaker against the rest, all on the same vectors.

    Speaker k's objective is ``penalty(w, b) + sum_i cost_ik * loss(y_ik * (w @ x_i + b))``, where
    y_ik is +1 if ``labels[i] == k`` and −1 otherwise. The bias is penalised like a weight.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
        The vectors: float32, C-ordered and read-only.
    labels : ndarray of shape (n_samples,)
        Each vector's speaker, from 0. Two classes make one speaker, with −1 for the other class.
    own_cost, rest_cost : ndarray of shape (n_speakers,)
        C times the class weight, for a speaker's own vectors and for everyone else's.
    loss, penalty : str
        As the solver declares them.
    seed : int
        The source of all the solver's randomness.
    progress : Progress
        The solver's own account of its run.
    background : int, optional
        If given, only this many first vectors are anyone's negatives, and the speakers' own come
        after them. Only a `ScreenedSolver` is given such a problem.
    """

    X: Array
    labels: Array
    own_cost: Array
    rest_cost: Array
    loss: str
    penalty: str
    seed: int
    progress: Progress
    background: int | None = None

    @property
    def n_speakers(self) -> int:
        return len(self.own_cost)

    @cached_property
    def counts(self) -> Array:
        """The number of each speaker's own vectors."""
        return np.bincount(self.labels[self.labels >= 0], minlength=self.n_speakers)

    @cached_property
    def sizes(self) -> Array:
        """The number of vectors in each speaker's SVM."""
        if self.background is None:
            return np.full(self.n_speakers, len(self.X))
        return self.counts + self.background

    @cached_property
    def side_costs(self) -> tuple[Array, Array]:
        """For each speaker, the summed cost of their own vectors, and of the rest."""
        return self.own_cost * self.counts, self.rest_cost * (self.sizes - self.counts)

    @cached_property
    def padded(self) -> Array:
        """X with the bias's constant 1 appended, laid out for `spkid.svm.rows`."""
        return self.pack(self.X, np.ones(1))

    def with_bias(self, dtype: type[np.floating]) -> Array:
        """A copy of X with a last column of ones."""
        return np.column_stack([self.X, np.ones(len(self.X), np.float32)]).astype(dtype, copy=False)

    def of_speakers(self, some: slice) -> "Problem":
        """The same vectors, with SVMs for only a range of the speakers."""
        inside = (some.start <= self.labels) & (self.labels < some.stop)
        return replace(
            self,
            labels=np.where(inside, self.labels - some.start, -1),
            own_cost=self.own_cost[some],
            rest_cost=self.rest_cost[some],
            progress=Progress(),
        )

    def signs(self, speaker: int) -> Array:
        """+1 for the speaker's own vectors and −1 for the rest."""
        return np.where(self.labels == speaker, 1.0, -1.0)

    def pack(self, W: Array, b: Array) -> Array:
        """Weights and biases as the rows of one matrix, laid out like `padded`."""
        features = self.X.shape[1]
        packed = padded_zeros(len(W), features + 1)
        packed[:, :features], packed[:, features] = W, b
        return packed

    def unpack(self, packed: Array) -> tuple[Array, Array]:
        """Views of the weights and the biases in a packed matrix."""
        features = self.X.shape[1]
        return packed[:, :features], packed[:, features]
