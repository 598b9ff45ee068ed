"""What Pegasos and FOBOS share: epochs, subgradients, averaging, and a certificate of the gap.

Time is counted in epochs, so a batch that holds a share s of the vectors advances it by s. With
lambda = 1/(nC), the papers' step 1/(lambda t) on the mean loss is 1/time on the summed loss.
"""

from typing import NamedTuple

from spkid.compute import Array, lean_kernel
from spkid.svm.rows import dot, update
from spkid.svm.sets import Sets, expand, half_square, set_loss, settle, shuffle

AVERAGING = 4.0  # the iterate at time t weighs t ** (AVERAGING - 1) in the model
DUAL_AVERAGING = 3.0  # and the same for the dual weights
FORGOTTEN = 1e-3  # a dual weight below this share of its cost, and of the heaviest, is dropped


class Descent(NamedTuple):
    """Each speaker's iterate and latest descent direction, as rows like those of `Sets.W`."""

    iterate: Array
    direction: Array
    batch_size: int


@lean_kernel
def begin_epoch(sets: Sets, k: int, descent: Descent) -> int:
    """Shuffle speaker k's vectors and return the batch size.

    Batches grow with the epochs: while the steps are long, a large batch overshoots.
    """
    shuffle(sets.order, sets.start[k], sets.start[k + 1], sets.random, k)
    return min(descent.batch_size, 1 + sets.iterations[k] // 2)


@lean_kernel
def subgradient(
    sets: Sets, k: int, descent: Descent, first: int, size: int
) -> tuple[float, float, float]:
    """Set the direction to the sum of cost·y·x over a batch's margin violators.

    Returns the batch's share of the epoch, the time at its end, and its loss. The share of recent
    epochs in which a vector violated, times its cost, is its dual weight: that is always feasible.
    """
    last = min(first + size, sets.start[k + 1])
    weight = DUAL_AVERAGING / (sets.iterations[k] + DUAL_AVERAGING)
    update(descent.direction, k, -1.0, 0.0, descent.iterate, k)
    loss = 0.0
    for place in range(first, last):
        j = sets.order[place]
        pull, margin = 0.0, sets.y[j] * dot(sets.X, sets.row[j], descent.iterate, k)
        if margin < 1.0:
            pull = sets.cost[j]
            loss += pull * (1.0 - margin)
            update(descent.direction, k, 0.0, pull * sets.y[j], sets.X, sets.row[j])
        sets.alpha[j] += weight * (pull - sets.alpha[j])
    count = sets.start[k + 1] - sets.start[k]
    return (last - first) / count, sets.iterations[k] + (last - sets.start[k]) / count, loss


@lean_kernel
def average(sets: Sets, k: int, descent: Descent, share: float, time: float) -> None:
    """Move the model towards the iterate (polynomial-decay averaging, Shamir and Zhang 2013)."""
    weight = AVERAGING * share / (time + (AVERAGING - 1.0) * share)
    update(sets.W, k, -weight, weight, descent.iterate, k)


@lean_kernel
def dual_weights(sets: Sets, k: int, descent: Descent) -> float:
    """Drop the faded dual weights, set the direction to sum(alpha y x), and return sum(alpha)."""
    heaviest = 0.0
    for j in range(sets.start[k], sets.start[k + 1]):
        heaviest = max(heaviest, sets.alpha[j])
    for j in range(sets.start[k], sets.start[k + 1]):
        if sets.alpha[j] < FORGOTTEN * min(heaviest, sets.cost[j]):
            sets.alpha[j] = 0.0
    return expand(sets, k, descent.direction)


@lean_kernel
def end_epoch(sets: Sets, k: int, descent: Descent) -> bool:
    """Count the epoch, bound the gap now and then, and say whether the set is solved."""
    sets.iterations[k] += 1
    sets.visits[k] += sets.start[k + 1] - sets.start[k]
    if sets.iterations[k] % (4 + sets.iterations[k] // 32):
        return False
    lower = dual_weights(sets, k, descent) - half_square(descent.direction, k)
    return settle(sets, k, half_square(sets.W, k) + set_loss(sets, k), lower)
