"""The nearest training vectors, by a KD-tree or by blocked matrix products. Both are exact."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from scipy.spatial import KDTree

from spkid.compute import Array, blocks, kernel, lean_kernel, parallel_map

QUERIES, TILE = 128, 512  # the sides of one product, whose result stays in the cache
_LANES = 32  # scores that one vector comparison looks at


class Neighbours:
    """An index of float32 vectors. Distances are float64, and of equals the earlier is nearer."""

    def __init__(self, vectors: Array, method: str) -> None:
        self.vectors = vectors
        self._tree = KDTree(vectors) if method == "kd-tree" else None
        if self._tree is None:
            self._centre = vectors.mean(axis=0, dtype=np.float64)
            self._tiles, self._radius = _tiled(vectors, self._centre)

    def find(self, queries: Array, count: int) -> Array:
        """The rows of each query's `count` nearest vectors, the nearest first."""
        count = min(count, len(self.vectors))
        found = np.empty((len(queries), count), np.int32)
        search = self._by_products if self._tree is None else self._by_tree
        parallel_map(lambda rows: search(queries[rows], found[rows]), blocks(len(queries), QUERIES))
        return found

    def _by_products(self, queries: Array, found: Array) -> None:
        centred, count = queries - self._centre, found.shape[1]
        lifted = np.hstack([centred, np.ones((len(queries), 1))], dtype=np.float32)
        lengths = np.einsum("ij,ij->i", centred, centred)
        error = (lifted.shape[1] + 3) * 2.0**-23 * self._radius * (np.sqrt(lengths) + self._radius)
        ceilings = np.where(error < 1e30, lengths / 2 - error - 1e-35, -np.inf)
        squares, rows = _scan(self._tiles, lifted, ceilings, self.vectors, queries, count)
        order = np.argsort(squares[:, :count], axis=1, kind="stable")
        found[:] = np.take_along_axis(rows, order, axis=1)

    def _by_tree(self, queries: Array, found: Array) -> None:
        assert self._tree is not None
        distances, rows = self._tree.query(queries, found.shape[1] + 1)
        for query, own, near, out in zip(queries, distances, rows, found, strict=True):
            reach = own[-2] * (1 + 1e-9)
            # The tree breaks a tie for the last place in a way of its own.
            tied = self._tree.query_ball_point(query, reach) if own[-1] <= reach else near[:-1]
            squares = _measure(self.vectors, query, tied := np.sort(tied))
            out[:] = tied[np.argsort(squares, kind="stable")[: len(out)]]


@kernel
def _tiled(vectors: Array, centre: Array) -> tuple[Array, float]:
    """Centred vectors as columns, over −|x|²/2; and the greatest length.

    Their product with (q, 1) is (|q|² − |q − x|²)/2, which is greatest for the nearest.
    """
    count, size = vectors.shape
    tiles, longest = np.zeros((-(-count // TILE), size + 1, TILE), np.float32), 0.0
    for row in range(count):
        tile, square = tiles[row // TILE], 0.0
        for n in range(size):
            value = vectors[row, n] - centre[n]
            tile[n, row % TILE] = value
            square += value * value
        tile[size, row % TILE] = -square / 2
        longest = max(longest, square)
    return tiles, np.sqrt(longest)


@lean_kernel
def squared_distance(vectors: Array, row: int, query: Array) -> float:
    total = 0.0
    for n in range(len(query)):
        total += (np.float64(vectors[row, n]) - np.float64(query[n])) ** 2
    return total


@kernel
def _measure(vectors: Array, query: Array, rows: Array) -> Array:
    squares = np.empty(len(rows))
    for n in range(len(rows)):
        squares[n] = squared_distance(vectors, rows[n], query)
    return squares


@lean_kernel
def _select(values: Array, length: int, rank: int) -> float:
    """The value of a rank, by a quickselect with no branches to mispredict. It reorders them."""
    low, high = 0, length
    while True:
        a, b, c = values[low], values[(low + high) // 2], values[high - 1]
        pivot, below = max(min(a, b), min(max(a, b), c)), low
        for n in range(low, high):
            value = values[n]
            values[n], values[below] = values[below], value
            below += value < pivot
        if rank < below:
            high = below
            continue
        low = below
        for n in range(below, high):
            value = values[n]
            values[n], values[low] = values[low], value
            low += value == pivot
        if rank < low:
            return float(pivot)


@lean_kernel
def _thin(squares: Array, rows: Array, length: int, count: int, spare: Array) -> float:
    """Move the `count` nearest to the front, in their order, and give the farthest's distance."""
    for n in range(length):
        spare[n] = squares[n]
    limit, ties, kept = _select(spare, length, count - 1), count, 0
    for n in range(length):
        ties -= squares[n] < limit
    for n in range(length):
        square = squares[n]
        squares[kept], rows[kept] = square, rows[n]
        ties -= square == limit
        kept += (square < limit) | ((square == limit) & (ties >= 0))
    return limit


@lean_kernel
def _passing(scores: Array, floor: np.float32, width: int, places: Array) -> int:
    """List the scores that are not below the floor. A score that overflowed passes."""
    length = 0
    for first in range(0, width, _LANES):
        part, bits = scores[first : first + _LANES], np.uint32(0)
        for n in range(len(part)):
            bits |= np.uint32(not part[n] < floor) << np.uint32(n)
        while bits:
            places[length] = first + trailing_zeros(bits)
            length += places[length] < width
            bits &= bits - np.uint32(1)
    return length


@kernel
def _scan(
    tiles: Array, lifted: Array, ceilings: Array, vectors: Array, queries: Array, count: int
) -> tuple[Array, Array]:
    """Squared distances and rows, of which each query's first `count` are its nearest.

    The float32 products only rule vectors out, and those that pass are measured exactly. A ceiling
    is the product at distance 0, less all that rounding can take from a product.
    """
    many = len(queries)
    room = 2 * count + TILE
    squares, rows = np.empty((many, room)), np.empty((many, room), np.int32)
    held, floors = np.zeros(many, np.int64), np.full(many, -np.inf, np.float32)
    scores, places = np.empty((many, TILE), np.float32), np.empty(TILE + 1, np.int64)
    spare = np.empty(room)
    for tile in range(len(tiles)):
        np.dot(lifted, tiles[tile], scores)
        width = min(TILE, len(vectors) - tile * TILE)
        for q in range(many):
            query, at = queries[q], held[q]
            held[q] += _passing(scores[q], floors[q], width, places)
            for n in range(held[q] - at):
                row = tile * TILE + places[n]
                squares[q, at + n], rows[q, at + n] = squared_distance(vectors, row, query), row
            if held[q] >= 2 * count:
                limit, held[q] = _thin(squares[q], rows[q], held[q], count, spare), count
                floors[q] = ceilings[q] - limit * (1 + 1e-6) / 2
    for q in range(many):
        _thin(squares[q], rows[q], held[q], count, spare)
    return squares, rows
