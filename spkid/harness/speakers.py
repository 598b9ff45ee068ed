"""The speaker task's cell: one system, enrolled and tested on one subset of a corpus."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from spkid.compute import Array, derive_seed, thread_count
from spkid.errors import SpkidError
from spkid.harness.extraction import Extracted
from spkid.harness.optimum import LOOSE_GAP, Optimum, certify
from spkid.harness.runner import Row, Tables
from spkid.harness.subsets import Subset
from spkid.harness.system import FrontEnd, System
from spkid.harness.training import Point, train
from spkid.metrics import closed_set
from spkid.reducers import FactorModel, adequacy
from spkid.svm import Solver, objective

_CELL = ["system", "features", "reducer", "solver", "params", "norm", "protocol", "experiment"]
_CELL += ["population", "samples", "repeat"]
_METRICS = ["accuracy", "eer", "min_dcf10"]
COLUMNS = {
    "results": [
        *_CELL,
        *("status", *_METRICS, "train_seconds", "fit_seconds", "gap", "dimensions"),
        *("enrolled", "tests", "split", "note", "threads", "machine"),
    ],
    "curves": [
        *_CELL,
        *("run", "seconds", "passes", *_METRICS),
        *("problem", "objective", "lower_bound", "optimum", "gap", "gap_floor"),
    ],
    "reducers": [
        *("front_end", "inputs", "outputs", "variance_kept", "iterations", "heywood"),
        *("kmo", "bartlett_p", "seconds"),
    ],
}


@dataclass(frozen=True)
class SpeakerCell:
    """Only a cell on the whole corpus has curves: `runs` of them, with different seeds."""

    system: System
    subset: Subset
    features: Extracted
    labels: Path
    seed: int
    runs: int

    def describe(self) -> Row:
        identity = zip(_CELL[-4:], self.subset.identity, strict=True)
        return {**self.system.describe(), "protocol": "closed-set", **dict(identity)}

    def evaluate(self) -> Tables:
        solver = self.system.solver.build()
        if isinstance(solver, Solver) and (reason := solver.unavailable()):
            return {"results": [{"status": "skipped", "note": reason}]}
        data = _prepare(self.system.front_end, self.subset, self.features, self.labels, self.seed)
        is_main = self.subset.experiment == "main"
        curves = []
        with _collect_warnings() as caught:
            for point in self._train(data, 0):
                if is_main:
                    measured = self._measure(point.model, data)
                    curves.append(_convergence(point, data, 0) | measured)
            if not is_main:
                measured = self._measure(point.model, data)
            gap = curves[-1].get("gap") if curves else None
            if gap is not None and not caught:
                _warn_if_short(point.model, gap, curves[-1]["gap_floor"])
        result = measured | {
            "status": _status(point.model, caught),
            "train_seconds": point.seconds,
            "fit_seconds": point.seconds + data.seconds,
            "gap": getattr(point.model, "gap_", None) if gap is None else gap,
            "dimensions": data.train.shape[1],
            "enrolled": len(data.train),
            "tests": len(data.test),
            "note": "; ".join(dict.fromkeys(data.warnings + [str(w.message) for w in caught])),
            "threads": thread_count(),
        }
        with _collect_warnings():
            for run in range(1, self.runs if gap is not None else 0):
                curves += [_convergence(point, data, run) for point in self._train(data, run)]
        return {"results": [result], "curves": curves, "reducers": data.diagnostics}

    def _train(self, data: "Vectors", run: int) -> Iterator[Point]:
        """The norm is left out of the seed, so that norms are compared on the same model."""
        system, is_main = self.system, self.subset.experiment == "main"
        names = (*system.front_end.labels, system.solver.label)
        seed = derive_seed(self.seed, *names, *self.subset.identity, run)
        return train(system.solver, data.train, data.speakers, data.names, seed, curve=is_main)

    def _measure(self, model: Any, data: "Vectors") -> Row:
        def score(rows: slice) -> Array:
            scores = self.system.score(model, data.test[rows])
            if scores.shape != (expected := (len(data.test[rows]), len(data.names))):
                raise SpkidError(f"the solver gave scores of shape {scores.shape}, not {expected}")
            return scores

        return closed_set(score, data.truth, self.subset.population)._asdict()


@dataclass(frozen=True)
class Vectors:
    """A subset as a front end leaves it, with what the solvers that share it have in common."""

    train: Array
    speakers: Array
    names: Array
    test: Array
    truth: Array
    seconds: float
    warnings: list[str]
    diagnostics: list[Row]
    optima: dict[object, Optimum] = field(default_factory=dict)


@lru_cache(maxsize=1)
def _prepare(
    front_end: FrontEnd, subset: Subset, features: Extracted, labels: Path, seed: int
) -> Vectors:
    with np.load(labels) as archive:
        extracted, speakers, names = features.load(), archive["labels"], archive["names"]
    gallery, y = np.unique(speakers[subset.train], return_inverse=True)
    X = extracted[subset.train]
    with _collect_warnings() as caught:
        began = perf_counter()
        fitted, vectors = front_end.fit(X, y, derive_seed(seed, *subset.identity))
        seconds = perf_counter() - began
        tests = fitted.transform(extracted[subset.test])
    for array in (vectors, y, tests):
        array.flags.writeable = False
    diagnostics = []
    if subset.experiment == "main":
        last = fitted.stages[-1]
        row = {
            "front_end": " / ".join(front_end.labels),
            "inputs": X[0].size,
            "outputs": vectors.shape[1],
            "variance_kept": getattr(last, "variance_kept_", None),
            "iterations": getattr(last, "n_iter_", None),
            "seconds": seconds,
        }
        if isinstance(last, FactorModel):
            row["heywood"] = int(last.heywood_.sum())
            if len(front_end.reducers) == 1:
                row |= adequacy(fitted.stages[0].transform(X))._asdict()
        diagnostics.append(row)
    truth = np.searchsorted(gallery, speakers[subset.test])
    return Vectors(
        vectors,
        y,
        names[gallery],
        tests,
        truth,
        seconds,
        [str(w.message) for w in caught],
        diagnostics,
    )


def _convergence(point: Point, data: Vectors, run: int) -> Row:
    """A curve's point, with the objective where there is one, and its gap where that is known."""
    row: Row = {"run": run, "seconds": point.seconds, "passes": point.passes}
    problem = point.problem
    if problem is None or not hasattr(point.model, "coef_"):
        return row
    values = objective(problem, point.model.coef_, point.model.intercept_)
    name = f"{problem.loss.replace('_', ' ')}, {problem.penalty}, C = {point.model.C:g}"
    if point.model.class_weight is not None:
        weights = point.model.class_weight
        if isinstance(weights, dict):
            weights = {str(data.names[k]): value for k, value in weights.items() if value != 1}
        name += f", weights {weights}"
    row |= {"problem": name, "objective": values.mean(), "lower_bound": point.lower_bound}
    if problem.penalty == "l2":
        key = (problem.loss, problem.own_cost.tobytes(), problem.rest_cost.tobytes())
        if key not in data.optima:
            data.optima[key] = certify(problem)
        lower, error = data.optima[key]
        row |= {
            "optimum": lower.mean(),
            "gap": np.mean(values / lower - 1),
            "gap_floor": 100 * error,
        }
    return row


def _warn_if_short(solver: Solver, gap: float, floor: float) -> None:
    """For solvers that cannot tell. A peer's `tol` is no gap, so it is held to a loose one."""
    aim = solver.__dict__.get("tol", LOOSE_GAP) if solver.resumable else LOOSE_GAP
    if gap > max(aim, floor):
        warnings.warn(f"it ended at a gap of {gap:.2g}, above {aim:g}", ConvergenceWarning, 1)


def _status(model: Any, caught: list[warnings.WarningMessage]) -> str:
    stopped = getattr(model, "status_", "converged")
    if stopped in ("max_iter", "max_seconds"):
        return f"stopped at {stopped}"
    return (
        "unconverged" if any(issubclass(w.category, ConvergenceWarning) for w in caught) else "ok"
    )


@contextmanager
def _collect_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)
        yield caught
