"""The solver plugin API: the base class, the objective, and the machinery that solvers share."""

from spkid.compute import Array, kernel
from spkid.svm.clock import Checkpoint, Model
from spkid.svm.objective import constant_objective, objective
from spkid.svm.problem import Problem, Progress
from spkid.svm.rows import dot, exact_dot, update
from spkid.svm.screening import Screening
from spkid.svm.sets import Sets, expand, half_square, hinge, keep_largest, set_loss, settle, shuffle
from spkid.svm.solver import COUNT, POSITIVE, Solver, best_classes
from spkid.svm.stochastic import Descent, average, begin_epoch, end_epoch, subgradient
