"""Second moments of many vectors, and their principal axes, the same for any number of threads."""

from collections.abc import Callable
from functools import reduce
from itertools import combinations
from operator import iadd

import numpy as np
import scipy.linalg

from spkid.compute import Array, blocks, parallel_map, serial_blas

ROWS = 2048  # utterances summed in their own precision, before the sums are added in float64
TILE = 512  # the side of the pieces of a large Gram matrix


def sums(rows_of: Callable[[slice], Array], count: int, width: int) -> tuple[Array, Array]:
    """The sum of `count` rows and of their outer products, in float64, from a block at a time."""

    def add(part: slice) -> tuple[Array, Array]:
        first, second = np.zeros(width), np.zeros((width, width))
        for block in blocks(part.stop - part.start, max(ROWS, width)):
            rows = rows_of(slice(part.start + block.start, part.start + block.stop))
            first += np.ones(len(rows), rows.dtype) @ rows
            second += rows.T @ rows
        return first, second

    parts = 2 * min(4, max(1, count // (2 * ROWS))) if count * width > 1 << 18 else 1
    firsts, seconds = zip(*parallel_map(add, blocks(count, -(-count // parts))), strict=True)
    return np.sum(firsts, axis=0), reduce(iadd, seconds)


def moments(X: Array) -> tuple[Array, Array]:
    """The mean and the covariance (divided by n) of the rows of X, in float64."""
    # Any point near the mean will do as the origin, and saves a pass over the data.
    sample = X[:: -(-len(X) // 256)]
    origin = sample.mean(axis=0, dtype=np.float64).astype(X.dtype)
    if X.flags.c_contiguous and np.all(np.abs(origin) < sample.std(axis=0)):  # so will zero
        origin[:] = 0
    first, covariance = sums(lambda rows: X[rows] - origin if origin.any() else X[rows], *X.shape)
    shift = first / len(X)
    covariance /= len(X)
    covariance -= np.outer(shift, shift)
    return origin + shift, covariance


def gram(X: Array) -> Array:
    """X X' in the precision of X. A large one is made in tiles, and needs no other memory."""
    if len(X) <= TILE:
        return sums(lambda columns: X[:, columns].T, X.shape[1], len(X))[1].astype(X.dtype)
    out, parts = np.empty((len(X), len(X)), X.dtype), blocks(len(X), TILE)

    def fill(pair: tuple[slice, slice]) -> None:
        tile = X[pair[0]] @ X[pair[1]].T
        out[pair], out[pair[::-1]] = tile, tile.T

    parallel_map(fill, [*combinations(parts, 2), *zip(parts, parts, strict=True)])
    return out


def by_rows(function: Callable[[Array], Array], rows: Array, width: int) -> Array:
    """A function that gives `width` values for each row, applied to blocks of them in parallel."""
    out = np.empty((len(rows), width), rows.dtype)

    def fill(part: slice) -> None:
        out[part] = function(rows[part])

    parallel_map(fill, blocks(len(rows), min(ROWS, max(256, -(-len(rows) // 16)))))
    return out


def product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in the precision of the rows."""
    matrix = matrix.astype(rows.dtype, copy=False)
    return by_rows(lambda part: part @ matrix, rows, matrix.shape[1])


def eigenpairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """A symmetric matrix's `count` largest eigenvalues, falling, and their vectors as columns."""
    size = len(matrix)
    with serial_blas():
        if count * 10 > size:
            values, vectors = np.linalg.eigh(matrix)
        else:
            wanted = (size - count, size - 1)
            values, vectors = scipy.linalg.eigh(matrix, subset_by_index=wanted, check_finite=False)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def principal_axes(X: Array, count: int) -> tuple[Array, Array]:
    """Up to `count` eigenvalues of X'X, falling, and their vectors as rows.

    With fewer rows than columns, the eigenproblem is the rows', and null axes are left out.
    """
    tall = len(X) >= X.shape[1]
    values, vectors = eigenpairs(gram(X.T if tall else X), count)
    if X.dtype == np.float32 and values[-1] < 1e-4 * values[0]:  # the last are mostly rounding
        values, axes = principal_axes(X.astype(np.float64), count)
        return values, axes.astype(X.dtype)
    values = np.maximum(values, 0.0, dtype=np.float64)
    if tall:
        return values, vectors.T
    real = values > 1e-14 * values[0]
    mix = vectors[:, real] / np.sqrt(values[real])
    return values[real], product(mix.T.astype(X.dtype), X)


def signed(axes: Array) -> Array:
    """The rows, each with the sign that makes its largest entry positive."""
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return np.asarray(axes * np.sign(largest)[:, None])
