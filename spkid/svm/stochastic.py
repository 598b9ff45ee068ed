"""What Pegasos and FOBOS share: epochs, subgradients, averaging, and a certificate of the gap.

Time is counted in epochs, so a batch that holds a share s of the vectors advances it by s. With
lambda = 1/(nC), the papers' step 1/(lambda t) on the mean loss is 1/time on the summed loss.
"""

from typing import NamedTuple

from spkid.compute import Array, kernel
from spkid.svm.rows import dot, update
from spkid.svm.sets import Sets, expand, half_square, set_loss, settle, shuffle

import os
T = eval(os.environ.get("T", "{}"))
AVERAGING = T.get("av", 4.0)  # the iterate at time t weighs t ** (AVERAGING - 1) in the model
DUAL_AVERAGING = T.get("dv", 3.0)
BG = T.get("bg", 2)
FORGOTTEN = 1e-3  # a dual weight below this share of its cost is dropped


class Descent(NamedTuple):
    """Each speaker's iterate and latest descent direction, as rows like those of `Sets.W`."""

    iterate: Array
    direction: Array
    batch_size: int


@kernel
def begin_epoch(sets: Sets, k: int, descent: Descent) -> int:
    """Shuffle speaker k's vectors and return the batch size.

    Batches grow with the epochs: while the steps are long, a large batch overshoots.
    """
    shuffle(sets.order, sets.start[k], sets.start[k + 1], sets.random, k)
    return min(descent.batch_size, 1 + sets.iterations[k] // BG)  # type: ignore[no-any-return]


@kernel
def subgradient(sets: Sets, k: int, descent: Descent, first: int, size: int) -> tuple[float, float]:
    """Set the direction to the sum of cost·y·x over a batch's margin violators.

    Returns the batch's share of the epoch, and the time at its end. The share of recent epochs in
    which a vector violated, times its cost, is kept as its dual weight: that is always feasible.
    """
    last = min(first + size, sets.start[k + 1])
    weight = DUAL_AVERAGING / (sets.iterations[k] + DUAL_AVERAGING)
    update(descent.direction, k, -1.0, 0.0, descent.iterate, k)
    for place in range(first, last):
        j = sets.order[place]
        pull = 0.0
        if sets.y[j] * dot(sets.X, sets.row[j], descent.iterate, k) < 1.0:
            pull = sets.cost[j]
            update(descent.direction, k, 0.0, pull * sets.y[j], sets.X, sets.row[j])
        sets.alpha[j] += weight * (pull - sets.alpha[j])
    count = sets.start[k + 1] - sets.start[k]
    return (last - first) / count, sets.iterations[k] + (last - sets.start[k]) / count


@kernel
def average(sets: Sets, k: int, descent: Descent, share: float, time: float) -> None:
    """Move the model towards the iterate (polynomial-decay averaging, Shamir and Zhang 2013)."""
    weight = AVERAGING * share / (time + (AVERAGING - 1.0) * share)
    update(sets.W, k, -weight, weight, descent.iterate, k)


@kernel
def end_epoch(sets: Sets, k: int, descent: Descent) -> bool:
    """Count the epoch, bound the gap now and then, and say whether the set is solved."""
    sets.iterations[k] += 1
    sets.visits[k] += sets.start[k + 1] - sets.start[k]
    if sets.iterations[k] % (4 + sets.iterations[k] // 32):
        return False
    for j in range(sets.start[k], sets.start[k + 1]):
        if sets.alpha[j] < FORGOTTEN * sets.cost[j]:
            sets.alpha[j] = 0.0
    lower = expand(sets, k, descent.direction) - half_square(descent.direction, k)
    return settle(sets, k, half_square(sets.W, k) + set_loss(sets, k), lower)
