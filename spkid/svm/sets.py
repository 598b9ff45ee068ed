"""Every speaker's working set, and the steps that solvers' kernels take on one."""

from typing import NamedTuple

import numpy as np

from spkid.compute import Array, lean_kernel
from spkid.svm.rows import dot, exact_dot, update

#: The share of the distance from the best constant model to the optimum that may stay open.
OPEN_SHARE = 0.1


class Sets(NamedTuple):
    """The state that a kernel works on. Speaker k's entries are `start[k]` to `start[k + 1]`."""

    X: Array  # (n_samples, width) the padded vectors
    norms: Array  # (n_samples,) their squared lengths
    W: Array  # (n_speakers, width) each speaker's model, bias included
    start: Array  # (n_speakers + 1,)
    row: Array  # (entries,) an entry's row of X
    y: Array  # (entries,) +1 or −1
    cost: Array  # (entries,) C times the class weight
    alpha: Array  # (entries,) the solver's dual weight; a row stays while it has one
    order: Array  # (entries,) the entries, for the solver to reorder within a speaker's range
    scratch: Array  # (entries,) for the solver, until the next screening
    upper: Array  # (n_speakers,) the objective of W on the working set
    lower: Array  # (n_speakers,) the best lower bound on the optimum
    constant: Array  # (n_speakers,) the objective of the best constant model
    rough: Array  # (n_speakers,) the gap below which this set is not worth solving
    settled: Array  # (n_speakers,) whether the set is solved and awaits screening
    iterations: Array  # (n_speakers,) the solver's iterations so far
    visits: Array  # (n_speakers,) vectors looked at so far
    random: Array  # (n_speakers,) the state of each speaker's random numbers
    squared: bool  # whether the hinge is squared
    tol: float


@lean_kernel
def allowance(tol: float, lower: float, constant: float) -> float:
    """How far above the lower bound an objective may end.

    A small gap can hide a model no better than a constant, so the distance from that must be
    mostly closed too, down to a tenth of the tolerance.
    """
    return min(tol * lower, max(OPEN_SHARE * (constant - lower), 0.1 * tol * lower))


@lean_kernel
def settle(sets: Sets, k: int, upper: float, lower: float) -> bool:
    """Record bounds on speaker k's optimum over the set, and say whether the set is solved."""
    sets.upper[k] = upper
    lower = sets.lower[k] = max(sets.lower[k], lower)
    # Aim under the allowance, since the next screening may still find a few violators.
    aim = 0.7 * allowance(sets.tol, lower, sets.constant[k])
    solved = upper - lower <= max(aim, min(sets.rough[k], 0.05 * lower))
    sets.settled[k] = solved
    return solved


@lean_kernel
def hinge(margin: float, squared: bool) -> float:
    """The loss at a margin."""
    shortfall = max(0.0, 1.0 - margin)
    return shortfall * shortfall if squared else shortfall


@lean_kernel
def set_loss(sets: Sets, k: int) -> float:
    """The summed loss of speaker k's model on their working set."""
    total = 0.0
    for j in range(sets.start[k], sets.start[k + 1]):
        total += sets.cost[j] * hinge(sets.y[j] * dot(sets.X, sets.row[j], sets.W, k), sets.squared)
    sets.visits[k] += sets.start[k + 1] - sets.start[k]
    return total


@lean_kernel
def expand(sets: Sets, k: int, out: Array) -> float:
    """Write sum(alpha y x) into `out[k]`, and return the dual's terms that are not quadratic in it.

    The l2 dual objective, a lower bound on the optimum, is that value less |out[k]|² / 2.
    """
    update(out, k, -1.0, 0.0, out, k)
    total = 0.0
    for j in range(sets.start[k], sets.start[k + 1]):
        alpha = sets.alpha[j]
        if alpha > 0.0:
            update(out, k, 0.0, alpha * sets.y[j], sets.X, sets.row[j])
            total += alpha - (alpha * alpha / (4.0 * sets.cost[j]) if sets.squared else 0.0)
    return total


@lean_kernel
def half_square(W: Array, k: int) -> float:
    """|W[k]|² / 2."""
    return 0.5 * exact_dot(W, k, W, k)


@lean_kernel
def shuffle(order: Array, first: int, last: int, random: Array, k: int) -> None:
    """Shuffle `order[first:last]` with speaker k's own generator (Knuth's 64-bit congruence)."""
    state = random[k]
    for top in range(last - 1, first, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        draw = ((state >> np.uint64(32)) * np.uint64(top - first + 1)) >> np.uint64(32)
        other = first + np.int64(draw)
        order[top], order[other] = order[other], order[top]
    random[k] = state


@lean_kernel
def keep_largest(values: Array, items: Array, first: int, last: int, count: int) -> float:
    """Move the `count` largest of `values[first:last]` to the front, with their items.

    Returns the least of them. Hoare's selection, in place.
    """
    wanted = first + count - 1
    low, high = first, last - 1
    while low < high:
        pivot = values[wanted]
        left, right = low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                items[left], items[right] = items[right], items[left]
                left += 1
                right -= 1
        if right < wanted:
            low = left
        if wanted < left:
            high = right
    return values[wanted] + 0.0  # type: ignore[no-any-return]
