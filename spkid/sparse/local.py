"""SR-NBS's last step: a classifier trained on the neighbours of a test vector's best classes.

In `best`, each query's classes are in order of rank, and then −1 if there are too few.
"""

import numpy as np

from spkid.compute import Array, kernel, lean_kernel
from spkid.sparse.gaussian import similarities
from spkid.sparse.margins import passive_aggressive, shift, support_vector_machine


@lean_kernel
def _members(labels: Array, near: Array, label: int, rows: Array, count: int) -> int:
    """Append the neighbours of one class to the first `count` of `rows`."""
    for row in near:
        rows[count] = row
        count += labels[row] == label
    return count


@kernel
def _columns(vectors: Array, rows: Array) -> Array:
    columns = np.empty((vectors.shape[1], len(rows)), np.float32)
    for n in range(len(rows)):
        for d in range(len(columns)):
            columns[d, n] = vectors[rows[n], d]
    return columns


@kernel
def by_svm(
    vectors: Array, labels: Array, queries: Array, near: Array, best: Array, C: float, gamma: float
) -> Array:
    """The class that wins most pairs, one against one, and of equals the first.

    Pairs that cannot change the winner are not trained.
    """
    (many, most), count = best.shape, near.shape[1]
    chosen, rows = np.empty(many, np.int64), np.empty(count + 1, np.int32)
    cache, similar = np.empty(count * count, np.float32), np.empty(count, np.float32)
    for q in range(many):
        losses, is_played = np.zeros(most, np.int64), np.zeros((most, most), np.bool_)
        while True:
            a, b = 0, -1  # the class with the fewest losses, and the best that it has yet to meet
            for c in range(most):
                if best[q, c] >= 0 and losses[c] < losses[a]:
                    a = c
            for c in range(most):
                is_open = best[q, c] >= 0 and c != a and not is_played[a, c]
                if is_open and (b < 0 or losses[c] < losses[b]):
                    b = c
            if b < 0:
                break
            positives = _members(labels, near[q], best[q, a], rows, 0)
            both = _members(labels, near[q], best[q, b], rows, positives)
            columns = _columns(vectors, rows[:both])
            coefficients, score = support_vector_machine(columns, positives, C, gamma, cache)
            similarities(columns, 0, queries[q], gamma, similar[:both])
            for n in range(both):
                score += coefficients[n] * similar[n]
            losses[b if score > 0 or (score == 0 and a < b) else a] += 1
            is_played[a, b] = is_played[b, a] = True
        chosen[q] = best[q, a]
    return chosen


@kernel
def by_pa(
    vectors: Array,
    labels: Array,
    queries: Array,
    near: Array,
    best: Array,
    C: float,
    gamma: float,
    passes: int,
) -> Array:
    """The class that PA-I scores highest. It meets the nearest last, so that they count most."""
    (many, most), count = best.shape, near.shape[1]
    chosen = np.empty(many, np.int64)
    rows, places = np.empty(count, np.int32), np.empty(count, np.int64)
    for q in range(many):
        held = classes = 0
        for c in range(most):
            classes += best[q, c] >= 0
        for n in range(count - 1, -1, -1):
            for c in range(classes):
                if labels[near[q, n]] == best[q, c]:
                    rows[held], places[held] = near[q, n], c
                    held += 1
        columns, row = _columns(vectors, rows[:held]), np.empty(held, np.float32)
        similar = np.empty(held, np.float32)
        similarities(columns, 0, queries[q], gamma, similar)
        scores, totals = np.zeros((classes, held), np.float32), np.zeros(classes)
        for turn in range(passes * held):
            n = turn % held
            rival, step = passive_aggressive(scores, n, places[n], C)
            if step > 0:
                similarities(columns, 0, vectors[rows[n]], gamma, row)
                shift(scores[places[n]], scores[rival], step, row)
                totals[places[n]] += step * similar[n]
                totals[rival] -= step * similar[n]
        winner = 0
        for c in range(classes):
            if totals[c] > totals[winner]:
                winner = c
        chosen[q] = best[q, winner]
    return chosen
