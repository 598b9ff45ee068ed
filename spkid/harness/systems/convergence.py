"""How near a solver came to its optimum."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from spkid.compute import Array
from spkid.harness.running.rows import Row
from spkid.harness.systems.optimum import LOOSE_GAP, Optimum, certify
from spkid.harness.systems.training import Point
from spkid.svm import Solver, objective


def curve_point(point: Point, run: int, names: Array, optima: dict[object, Optimum]) -> Row:
    """A curve's point, with the objective where there is one, and its gap where that is known.

    `optima` keeps those that were certified on the same vectors.
    """
    row: Row = {"run": run, "seconds": point.seconds, "passes": point.passes}
    problem = point.problem
    if problem is None or not hasattr(point.model, "coef_"):
        return row
    values = objective(problem, point.model.coef_, point.model.intercept_)
    name = f"{problem.loss.replace('_', ' ')}, {problem.penalty}, C = {point.model.C:g}"
    if point.model.class_weight is not None:
        weights = point.model.class_weight
        if isinstance(weights, dict):
            weights = {str(names[k]): value for k, value in weights.items() if value != 1}
        name += f", weights {weights}"
    row |= {"problem": name, "objective": values.mean(), "lower_bound": point.lower_bound}
    if problem.penalty == "l2":
        costs = problem.own_cost.tobytes(), problem.rest_cost.tobytes()
        key = (problem.loss, getattr(point.model, "centred", True), *costs)
        if key not in optima:
            optima[key] = certify(problem)
        lower, error = optima[key]
        row |= {
            "optimum": lower.mean(),
            "gap": np.mean(values / lower - 1),
            "gap_floor": 100 * error,
        }
    return row


def warn_if_short(solver: Solver, gap: float, floor: float) -> None:
    """For solvers that cannot tell. A peer's `tol` is no gap, so it is held to a loose one."""
    aim = solver.__dict__.get("tol", LOOSE_GAP) if solver.resumable else LOOSE_GAP
    if gap > max(aim, floor):
        warnings.warn(f"it ended at a gap of {gap:.2g}, above {aim:g}", ConvergenceWarning, 1)
