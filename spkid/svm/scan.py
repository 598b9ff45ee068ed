"""One matrix product scores all vectors for many speakers; these kernels read it tile by tile."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spkid.compute import Array, blocks, kernel, lean_kernel
from spkid.svm.rows import dot, exact_dot
from spkid.svm.sets import Sets, hinge, keep_largest

TILE = 1024  # vectors a product: with a block of speakers, the scores stay in the L2 cache
STRIDE = 64  # scores tested at once


class Candidates(NamedTuple):
    """For a block of speakers, the highest-scoring vectors outside their sets."""

    start: Array  # (block + 1,) each speaker's range, with room for twice `wanted` and a stride
    wanted: Array  # (block,)
    score: Array
    row: Array


def speaker_blocks(count: int, work: int) -> list[slice]:
    """Blocks of speakers for the pool, given the multiplications that one speaker needs."""
    worth_a_thread = 4_000_000 // work + 1
    return blocks(
        count, min(192, max(worth_a_thread, -(-count // 2) if count < 256 else count // 8))
    )


@kernel
def _score_tile(W: Array, X: Array, first: int, buffer: Array) -> Array:
    """The scores of the tile of X that starts at `first`, as (speakers, vectors)."""
    tile = X[first : first + TILE]
    scores = buffer[: len(W) * len(tile)].reshape(len(W), len(tile))
    np.dot(W, tile.T, scores)
    return scores


@lean_kernel
def _flags(scores: Array, s: int, first: int, floor: np.float32) -> int:
    """One bit for each of the next `STRIDE` scores, set if it is above the floor."""
    found = 0
    base = np.uint64(first)
    if first + STRIDE <= scores.shape[1]:  # a fixed length and unsigned indices vectorise
        for i in range(STRIDE):
            found |= int(scores[s, base + np.uint64(i)] > floor) << i
    else:
        for i in range(scores.shape[1] - first):
            found |= int(scores[s, base + np.uint64(i)] > floor) << i
    return found


@lean_kernel
def retain(sets: Sets, speakers: Array, stays: Array, kept: Array) -> None:
    """Mark and count the entries that must stay: own vectors, violators and support vectors."""
    for k in speakers:
        kept[k] = 0
        for j in range(sets.start[k], sets.start[k + 1]):
            stays[j] = (
                sets.y[j] > 0.0 or sets.alpha[j] > 0.0 or dot(sets.X, sets.row[j], sets.W, k) > -1.0
            )
            kept[k] += stays[j]


@lean_kernel
def carry_over(old: Sets, new: Sets, stays: Array, rest_cost: Array) -> None:
    """Copy the entries that stay to the front of each new set, and leave the others empty."""
    for k in range(len(old.W)):
        to = new.start[k]
        for j in range(old.start[k], old.start[k + 1]):
            if stays[j]:
                new.row[to], new.y[to] = old.row[j], old.y[j]
                new.cost[to], new.alpha[to] = old.cost[j], old.alpha[j]
                to += 1
        for j in range(to, new.start[k + 1]):
            new.y[j], new.cost[j], new.alpha[j] = -1.0, rest_cost[k], 0.0


@kernel
def refill(
    sets: Sets, speakers: Array, W: Array, pool: Array, found: Candidates, losses: Array
) -> None:
    """Fill each set's empty entries from `pool`, the first rows of X, by their scores under `W`.

    `losses[k]` receives the loss of the kept entries, of the new ones, and of those left outside;
    the last two before their cost.
    """
    count = np.zeros(len(speakers), np.int64)
    floor = np.full(len(speakers), -np.inf, np.float32)  # the score that a candidate must beat
    inside = np.zeros((len(speakers), len(sets.X) // STRIDE + 1), np.int64)  # a bit a vector
    for s, k in enumerate(speakers):
        losses[k, 0] = losses[k, 1] = losses[k, 2] = 0.0
        if found.wanted[s] == 0:
            floor[s] = np.inf
        for j in range(sets.start[k], sets.start[k + 1] - found.wanted[s]):
            i = sets.row[j]
            inside[s, i // STRIDE] |= 1 << (i % STRIDE)
            losses[k, 0] += sets.cost[j] * hinge(sets.y[j] * dot(sets.X, i, W, s), sets.squared)

    buffer = np.empty(len(W) * TILE, np.float32)
    score, row = found.score, found.row
    for first in range(0, len(pool), TILE):
        scores = _score_tile(W, pool, first, buffer)
        for s, k in enumerate(speakers):
            base, wanted = found.start[s], found.wanted[s]
            end, loss = base + count[s], 0.0
            for offset in range(0, scores.shape[1], STRIDE):
                flags = _flags(scores, s, offset, min(floor[s], np.float32(-1.0)))
                flags &= ~inside[s, (first + offset) // STRIDE]
                while flags:
                    i = offset + trailing_zeros(flags)
                    flags &= flags - 1
                    loss += hinge(-scores[s, i], sets.squared)
                    score[end], row[end] = scores[s, i], first + i
                    end += scores[s, i] > floor[s]
                if end - base > 2 * wanted:
                    floor[s] = keep_largest(score, row, base, end, wanted)
                    end = base + wanted
            count[s] = end - base
            losses[k, 2] += loss

    for s, k in enumerate(speakers):
        base, wanted = found.start[s], found.wanted[s]
        if count[s] < wanted:  # scores that overflowed are never candidates
            losses[k, 0] = np.nan
            continue
        if wanted:
            keep_largest(score, row, base, base + count[s], wanted)
        for new in range(wanted):
            sets.row[sets.start[k + 1] - wanted + new] = row[base + new]
            losses[k, 1] += hinge(-score[base + new], sets.squared)
        losses[k, 2] = max(0.0, losses[k, 2] - losses[k, 1])


@kernel
def exact_losses(
    X: Array, pool: Array, labels: Array, W: Array, speaker: int, squared: bool
) -> Array:
    """The float64 loss on their own vectors and on the rest, for the speakers from `speaker` on.

    The float32 product only rules out vectors that are clearly beyond the margin.
    """
    losses = np.zeros((len(W), 2))
    for i in range(len(X)):
        if 0 <= labels[i] - speaker < len(W):
            s = labels[i] - speaker
            losses[s, 0] += hinge(exact_dot(X, i, W, s), squared)
    buffer = np.empty(len(W) * TILE, np.float32)
    for first in range(0, len(pool), TILE):
        scores = _score_tile(W, pool, first, buffer)
        for s in range(len(W)):
            for offset in range(0, scores.shape[1], STRIDE):
                flags = _flags(scores, s, offset, np.float32(-1.001))
                while flags:
                    i = first + offset + trailing_zeros(flags)
                    flags &= flags - 1
                    if labels[i] != speaker + s:
                        losses[s, 1] += hinge(-exact_dot(X, i, W, s), squared)
    return losses
