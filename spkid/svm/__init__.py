"""The solver plugin API: the base classes, the objective, and the machinery that solvers share."""

from spkid.compute import Array, blocks, kernel, lean_kernel, parallel_map
from spkid.scatter import principal_axes, product
from spkid.svm.backend import Backend
from spkid.svm.clock import Checkpoint, Model
from spkid.svm.objective import constant_objective, objective, penalty
from spkid.svm.peer import Peer
from spkid.svm.problem import Problem, Progress
from spkid.svm.rbf import RBFModel, rbf
from spkid.svm.rows import dot, exact_dot, padded_zeros, update
from spkid.svm.screening import ScreenedSolver, Screening
from spkid.svm.sets import (
    Sets,
    allowance,
    expand,
    half_square,
    hinge,
    keep_largest,
    settle,
    shuffle,
)
from spkid.svm.solver import COUNT, LOSSES, POSITIVE, Solver, best_classes, one_of, with_parameters
from spkid.svm.stochastic import Descent, average, begin_epoch, dual_weights, end_epoch, subgradient
from spkid.within import SHRINKAGE, speaker_means, within_speakers

__all__ = [
    "COUNT",
    "LOSSES",
    "POSITIVE",
    "SHRINKAGE",
    "Array",
    "Backend",
    "Checkpoint",
    "Descent",
    "Model",
    "Peer",
    "Problem",
    "Progress",
    "RBFModel",
    "ScreenedSolver",
    "Screening",
    "Sets",
    "Solver",
    "allowance",
    "average",
    "begin_epoch",
    "best_classes",
    "blocks",
    "constant_objective",
    "dot",
    "dual_weights",
    "end_epoch",
    "exact_dot",
    "expand",
    "half_square",
    "hinge",
    "keep_largest",
    "kernel",
    "lean_kernel",
    "objective",
    "one_of",
    "padded_zeros",
    "parallel_map",
    "penalty",
    "principal_axes",
    "product",
    "rbf",
    "settle",
    "shuffle",
    "speaker_means",
    "subgradient",
    "update",
    "with_parameters",
    "within_speakers",
]
