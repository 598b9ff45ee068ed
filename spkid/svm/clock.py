"""Time a solver's generator, and pick the yields that become points on its curve."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Protocol, TypeAlias

import numpy as np

from spkid.compute import Array, parallel_map
from spkid.errors import SpkidError
from spkid.svm.problem import Problem, Progress


class Scorer(Protocol):
    def decision_function(self, X: Array) -> Array: ...


Model: TypeAlias = tuple[Array, Any] | Scorer


@dataclass(frozen=True)
class Checkpoint:
    """A solver's state at one of its yields."""

    model: Model
    step: int  #: yields so far
    seconds: float  #: spent inside the solver so far
    passes: float  #: over the data so far
    lower_bound: float | None = None  #: on the optimal objective, averaged over speakers
    out_of_time: bool = False


def timed(
    solve: Callable[[], Iterator[Model]], progress: Progress, max_seconds: float | None
) -> Iterator[Checkpoint]:
    """Pass on yields at counts that grow geometrically, and the last. The clock stops at each."""
    seconds, due, held = 0.0, 1, None
    step = 0
    began = perf_counter()
    for step, model in enumerate(solve(), 1):
        seconds += perf_counter() - began
        if isinstance(model, list | tuple):  # the solver may go on to change its arrays
            model = (np.array(model[0]), np.array(model[1]))
        held = Checkpoint(
            model,
            step,
            seconds,
            step if progress.passes is None else progress.passes,
            None if progress.lower_bound is None else float(np.mean(progress.lower_bound)),
            # A solver that has stated its final gap has finished, however late.
            out_of_time=max_seconds is not None and seconds > max_seconds and progress.gap is None,
        )
        if held.out_of_time:
            break
        if step == due:
            yield held
            due, held = due + 1 + due // 8, None
        began = perf_counter()
    if step == 0:
        raise SpkidError("the solver yielded no model")
    if held is not None:
        yield held


def line_up(
    solve_binary: Callable[..., Iterator[Any]],
    problem: Problem,
    max_seconds: float | None,
    threaded: bool,
) -> Iterator[Checkpoint]:
    """Solve speaker after speaker, then pass on the checkpoints as if all had run in step.

    Only one speaker's generator is alive on a thread, so their states never fill the memory.
    """
    takes_cost = "cost" in inspect.signature(solve_binary).parameters
    if not takes_cost and np.any(problem.own_cost != problem.rest_cost):
        raise SpkidError("to support class_weight, solve_binary needs a third argument, cost")
    share = None if max_seconds is None else max_seconds / problem.n_speakers

    def solve(speaker: int) -> list[Checkpoint]:
        y = problem.signs(speaker)
        cost = np.where(y > 0, problem.own_cost[speaker], problem.rest_cost[speaker])
        extra = {"cost": cost} if takes_cost else {}
        return list(timed(lambda: solve_binary(problem.X, y, **extra), Progress(), share))

    speakers = range(problem.n_speakers)
    began = perf_counter()
    runs = parallel_map(solve, speakers) if threaded else [solve(k) for k in speakers]
    # Threads overlap, so their summed seconds are scaled to the wall clock.
    overlap = max(1.0, sum(run[-1].seconds for run in runs) / (perf_counter() - began))
    for index in range(max(map(len, runs))):
        points = [run[min(index, len(run) - 1)] for run in runs]
        models: list[Any] = [point.model for point in points]
        yield replace(
            max(points, key=lambda point: point.step),
            model=(np.array([w for w, _ in models]), np.ravel([b for _, b in models])),
            seconds=sum(point.seconds for point in points) / overlap,
            passes=float(np.mean([point.passes for point in points])),
            out_of_time=any(point.out_of_time for point in points),
        )
