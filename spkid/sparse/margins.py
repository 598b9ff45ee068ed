"""Large-margin classifiers with the Gaussian kernel: the SVM, and the passive-aggressive one."""

import numpy as np

from spkid.compute import Array, kernel, lean_kernel
from spkid.sparse.gaussian import similarities

TOLERANCE = 1e-3  # LIBSVM's
_LAST = np.int64(0xFFFFFFFF)


@lean_kernel
def _keyed(value: np.float32, place: int) -> np.int64:
    """A number that sorts as a value that is not negative does, and holds its place.

    The greatest of integers is found by vector instructions, and the place of a greatest is not.
    """
    return (np.int64(np.float32(value).view(np.int32)) << 32) | (_LAST - place)


@lean_kernel
def _row(
    columns: Array, n: int, gamma: float, cache: Array, slots: Array, owners: Array, spared: int
) -> int:
    """Where the cache has row n of the kernel matrix. If full, it drops its oldest but `spared`."""
    count, room = len(slots), len(owners) - 1
    if slots[n] < 0:
        slot = owners[room]  # which holds the next to fill
        slot = (slot + (owners[slot] == spared)) % room
        if owners[slot] >= 0:
            slots[owners[slot]] = -1
        slots[n], owners[slot], owners[room] = slot, n, (slot + 1) % room
        similarities(columns, 0, columns[:, n], gamma, cache[slot * count : (slot + 1) * count])
    return int(slots[n] * count)


@kernel
def support_vector_machine(
    columns: Array, positives: int, C: float, gamma: float, cache: Array
) -> tuple[Array, float]:
    """The coefficients y·alpha and the bias of an RBF C-SVM, whose first vectors are positive.

    It is SMO with second-order choice of pairs (Fan, Chen and Lin 2005). The vectors are the
    columns. `cache` is float32 room for kernel rows, at least two.
    """
    count, zero = columns.shape[1], np.float32(0)
    slots, owners = np.full(count, -1), np.full(min(len(cache) // count, count) + 1, -1)
    owners[-1] = 0
    coefficients, errors = np.zeros(count), np.empty(count, np.float32)  # y less the sum so far
    # 0 where a coefficient can rise, or fall; else so much that it is never chosen.
    rises, falls = np.empty(count, np.float32), np.empty(count, np.float32)
    for n in range(count):
        errors[n] = 1 if n < positives else -1
        rises[n], falls[n] = 1e30 * (n >= positives), 1e30 * (n < positives)
    top, bottom = np.float32(1), np.float32(-1)
    for _ in range(1000 * count):  # float32 may never resolve the tolerance if C is huge
        best, lift = np.int64(0), np.float32(4) - bottom
        for n in range(count):
            best = max(best, _keyed(max(errors[n] + lift - rises[n], zero), n))
        i = int(_LAST - (best & _LAST))
        top, best, widest = errors[i], np.int64(0), np.int32(0)
        row = cache[_row(columns, i, gamma, cache, slots, owners, i) :]
        for n in range(count):
            gap = max(top - errors[n] - falls[n], zero)
            widest = max(widest, np.float32(gap).view(np.int32))
            best = max(best, _keyed(gap * gap / max(np.float32(1) - row[n], np.float32(1e-7)), n))
        bottom = top - np.int32(widest).view(np.float32)
        if top - bottom < TOLERANCE:
            break
        j = int(_LAST - (best & _LAST))
        room = (C if i < positives else 0.0) - coefficients[i]
        depth = coefficients[j] + (0.0 if j < positives else C)
        step = min((top - errors[j]) / max(2.0 - 2.0 * row[j], 1e-12), room, depth)
        coefficients[i] += step
        coefficients[j] -= step
        rises[i], falls[i] = 1e30 * (step == room), 0
        rises[j], falls[j] = 0, 1e30 * (step == depth)
        other, change = cache[_row(columns, j, gamma, cache, slots, owners, i) :], np.float32(step)
        for n in range(count):
            errors[n] -= change * (row[n] - other[n])
    total, free = 0.0, 0
    for n in range(count):
        if rises[n] == 0 and falls[n] == 0:
            total, free = total + errors[n], free + 1
    return coefficients, total / free if free else float(top + bottom) / 2


@lean_kernel
def passive_aggressive(scores: Array, n: int, own: int, C: float) -> tuple[int, np.float32]:
    """Multiclass PA-I's update (Crammer et al. 2006) for vector n of `scores` (classes, vectors).

    The step, if positive, is added to its own class and taken from the rival that is returned.
    """
    rival, highest = 0, -np.inf
    for other in range(len(scores)):
        if other != own and scores[other, n] > highest:
            rival, highest = other, scores[other, n]
    return rival, np.float32(min(C, (1 - scores[own, n] + highest) / 2))


@lean_kernel
def shift(gains: Array, losses: Array, step: np.float32, row: Array) -> None:
    for n in range(len(row)):
        gains[n] += step * row[n]
    for n in range(len(row)):
        losses[n] -= step * row[n]


@kernel
def learn_online(gram: Array, labels: Array, scores: Array, C: float, added: Array) -> None:
    """One pass of PA-I, on from `scores`. `added` (vectors, classes) gets the coefficients."""
    for n in range(len(labels)):
        rival, step = passive_aggressive(scores, n, labels[n], C)
        if step > 0:
            added[n, labels[n]], added[n, rival] = step, -step
            shift(scores[labels[n]], scores[rival], step, gram[n])
