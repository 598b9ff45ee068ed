"""Second moments of many vectors, and their principal axes, the same for any number of threads."""

from collections.abc import Callable
from functools import reduce
from operator import iadd

import numpy as np
import scipy.linalg

from spkid.compute import Array, blocks, parallel_map, serial_blas

ROWS = 2048  # utterances summed in their own precision, before the sums are added in float64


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
    origin = X[:: -(-len(X) // 256)].mean(axis=0, dtype=np.float64).astype(X.dtype)
    first, covariance = sums(lambda rows: X[rows] - origin, *X.shape)
    shift = first / len(X)
    covariance /= len(X)
    covariance -= np.outer(shift, shift)
    return origin + shift, covariance


def gram(X: Array) -> Array:
    """X X' in float64."""
    return sums(lambda columns: X[:, columns].T, X.shape[1], len(X))[1]


def product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in the precision of the rows."""
    out = np.empty((len(rows), matrix.shape[1]), rows.dtype)
    matrix = matrix.astype(rows.dtype, copy=False)
    parts = blocks(len(rows), min(ROWS, max(64, -(-len(rows) // 4))))
    parallel_map(lambda part: np.matmul(rows[part], matrix, out=out[part]), parts)
    return out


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
    if len(X) >= X.shape[1]:
        values, vectors = eigenpairs(gram(X.T), count)
        return np.maximum(values, 0.0), vectors.T
    values, vectors = eigenpairs(gram(X), count)
    real = values > max(np.finfo(X.dtype).eps, 1e-14) * values[0]
    mix = vectors[:, real] / np.sqrt(values[real])
    return values[real], product(mix.T.astype(X.dtype), X)


def signed(axes: Array) -> Array:
    """The rows, each with the sign that makes its largest entry positive."""
    largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
    return np.asarray(axes * np.sign(largest)[:, None])
