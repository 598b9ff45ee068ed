"""SR-NBS's second step: rank the classes of a test vector's neighbours by SL0."""

import numpy as np

from spkid.compute import Array, kernel
from spkid.sparse.neighbours import squared_distance
from spkid.sparse.smoothed import Schedule, solve

RULES = ("l1", "l2", "max", "residual")


def support(
    vectors: Array,
    labels: Array,
    classes: int,
    queries: Array,
    rows: Array,
    schedule: Schedule,
    locality: float,
    rule: str,
) -> Array:
    """Each class's support, for queries and the rows of their atoms: −inf if it has none."""
    rows = np.ascontiguousarray(rows)
    found, many = _represent(vectors, queries, rows, schedule, locality), len(rows)
    cells = np.arange(many)[:, None] * classes + labels[rows]
    values = np.full(many * classes, -np.inf)
    if rule == "max":
        np.maximum.at(values, cells.ravel(), found.ravel())
        return values.reshape(many, classes)
    if rule == "residual":
        parts = (found * column[rows] for column in vectors.T)
        sums = np.stack([np.bincount(cells.ravel(), p.ravel(), len(values)) for p in parts], axis=1)
        totals = -np.linalg.norm(sums - queries.repeat(classes, axis=0), axis=1)
    else:
        power = 1 if rule == "l1" else 2
        totals = np.bincount(cells.ravel(), np.abs(found).ravel() ** power) ** (1 / power)
    values[cells] = totals[cells]
    return values.reshape(many, classes)


def shortlist(support: Array, count: int) -> Array:
    """Each row's best classes, in order, with −1 in the place of those that have no support."""
    best = np.argsort(-support, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(support, best, axis=1) > -np.inf, best, -1)


@kernel
def _represent(
    vectors: Array, queries: Array, rows: Array, schedule: Schedule, locality: float
) -> Array:
    (many, count), size = rows.shape, vectors.shape[1]
    found, atoms = np.empty((many, count)), np.empty((count, size))
    weights, target = np.empty(count), np.empty(size)
    for q in range(many):
        query, farthest = queries[q], 1e-300
        for n in range(count):
            vector, atom = vectors[rows[q, n]], atoms[n]
            for d in range(size):
                atom[d] = vector[d]
            weights[n] = squared_distance(vectors, rows[q, n], query)
            farthest = max(farthest, weights[n])
        for n in range(count):
            weights[n] = np.exp(locality * weights[n] / farthest)
        for d in range(size):
            target[d] = query[d]
        for n, value in enumerate(solve(atoms, target, weights, schedule)):
            found[q, n] = value
    return found
