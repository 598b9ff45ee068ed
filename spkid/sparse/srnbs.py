"""SR-NBS: SL0 shortlists the classes, and a small kernel classifier decides."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from spkid.compute import Array, blocks, parallel_map
from spkid.sparse.base import COUNT, GAMMA, POSITIVE, SEARCH, Decision, LocalClassifier, Spread
from spkid.sparse.local import by_pa, by_svm
from spkid.sparse.pairs import Pairs
from spkid.sparse.selection import RULES, shortlist, support
from spkid.sparse.smoothed import Schedule


class SRNBSClassifier(LocalClassifier):
    """The sparse-representation N-best class selector (Saeb, Razzazi and Babaie-Zadeh).

    SL0 writes a test vector as a combination of its nearest training vectors, which ranks their
    classes. A kernel classifier, trained there and then on the neighbours of the best classes,
    decides. The defaults suit LDA's output: centred, with unit variance within classes.

    Parameters
    ----------
    n_neighbors : int
        The training vectors from which the second classifier takes its own.
    n_atoms : int
        The nearest of them, on which SL0 works.
    n_best : int
        The classes that go on. With 1, SL0 alone decides.
    rule : {"l1", "l2", "max", "residual"}
        A class ranks by that norm of its coefficients, by the largest of them, or by how little of
        the test vector they leave.
    second : {"svm", "pa", "pairs"}
        An RBF SVM, one against one, or the kernel passive-aggressive classifier PA-I, trained
        on the neighbours. "pairs" is not in the papers: `fit` trains an SVM for each pair of whole
        classes, in time that grows as the square of the vectors, and the best classes' SVMs vote.
    C : float
        The second classifier's.
    gamma : float or "scale"
        Its kernel is exp(−gamma |a − b|²). "scale" is 1.365 over the features' summed variance
        within classes: 0.035 for the 39 outputs of LDA on phones.
    passes : int
        Of PA-I over the neighbours, from the farthest to the nearest.
    levels, shrink, steps, tolerance
        As in `sl0`.
    locality : float
        In SL0 an atom costs exp(locality · d² / D²), where d is its distance from the test vector
        and D the farthest atom's. 0 is the unweighted form.
    focus : float
        The search scales each feature by this power of the share of its variance that lies between
        classes. 0 is the papers' Euclidean distance.
    search : {"products", "kd-tree"}
        Both find the same neighbours. The tree is faster only in a few dimensions.

    Attributes
    ----------
    classes_ : ndarray
    gamma_ : float
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SEARCH,
        **{name: [COUNT] for name in ("n_atoms", "n_best", "passes", "steps")},
        "rule": [StrOptions(set(RULES))],
        "second": [StrOptions({"svm", "pa", "pairs"})],
        "C": [POSITIVE],
        "gamma": GAMMA,
        "levels": [Interval(Integral, 0, 1000, closed="both")],
        "shrink": [Interval(Real, 0, 1, closed="neither")],
        "tolerance": [Interval(Real, 0, 1e6, closed="both")],
        "locality": [Interval(Real, 0, 100, closed="both")],
        "focus": [Interval(Real, 0, 2, closed="both")],
    }

    def __init__(
        self,
        n_neighbors: int = 300,
        *,
        n_atoms: int = 100,
        n_best: int = 3,
        rule: str = "l1",
        second: str = "svm",
        C: float = 1.2,
        gamma: float | str = "scale",
        passes: int = 3,
        levels: int = 1,
        shrink: float = 0.5,
        steps: int = 3,
        tolerance: float = 3.0,
        locality: float = 8.0,
        focus: float = 0.25,
        search: str = "products",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_atoms = n_atoms
        self.n_best = n_best
        self.rule = rule
        self.second = second
        self.C = C
        self.gamma = gamma
        self.passes = passes
        self.levels = levels
        self.shrink = shrink
        self.steps = steps
        self.tolerance = tolerance
        self.locality = locality
        self.focus = focus
        self.search = search

    def _learn(self, vectors: Array, labels: Array) -> Array:
        self.vectors_ = vectors.copy()
        spread = Spread.of(vectors, labels)
        self.gamma_ = spread.gamma(self.gamma, 1.365)
        if self.second == "pairs":
            self.pairs_ = Pairs.train(vectors, labels, float(self.C), self.gamma_)
        share = spread.between / np.maximum(spread.between + spread.within, 1e-300)
        return np.asarray(np.maximum(share, 1e-3) ** self.focus)

    def _decide(self, queries: Array, rows: Array) -> Decision:
        known = self.vectors_, self.labels_, len(self.classes_)
        sigmas = int(self.levels), float(self.shrink), int(self.steps)
        schedule, locality = Schedule(*sigmas, float(self.tolerance)), float(self.locality)

        def part(some: slice) -> tuple[Array, Array]:
            atoms = rows[some, : self.n_atoms]
            values = support(*known, queries[some], atoms, schedule, locality, self.rule)
            return self._choose(queries[some], rows[some], shortlist(values, self.n_best)), values

        chosen, values = zip(*parallel_map(part, blocks(len(rows), 64)), strict=True)
        return Decision(np.concatenate(chosen), np.concatenate(values))

    def _choose(self, queries: Array, rows: Array, best: Array) -> Array:
        if best.shape[1] == 1:
            return best[:, 0]
        if self.second == "pairs":
            return self.pairs_.choose(queries, best, self.gamma_)
        problem = self.vectors_, self.labels_, queries, rows, best
        settings = float(self.C), self.gamma_
        if self.second == "svm":
            return by_svm(*problem, *settings)
        return by_pa(*problem, *settings, int(self.passes))
