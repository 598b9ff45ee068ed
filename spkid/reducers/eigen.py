"""The leading eigenpairs of a symmetric matrix that changes a little between calls."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy.linalg

from spkid.compute import Array, blocks, parallel_map
from spkid.scatter import eigenpairs

SPARE = 8  # vectors carried beyond those wanted, which speed up the last of them


class LeadingEigenpairs:
    """Call it with a matrix for its `count` largest eigenvalues, falling, and their vectors.

    A small matrix is decomposed directly. For a large one, that costs more than all else in a
    factor analysis, so the last call's vectors start an iteration instead.
    """

    def __init__(self, size: int, count: int, tol: float) -> None:
        # A residual r moves one variable's communality by about r / (size × the relative gap).
        self._count, self._residual = count, 0.003 * size * tol
        self._basis: Array | None = None
        if size > 12 * (count + SPARE):
            self._basis = np.random.default_rng(0).standard_normal((size, count + SPARE))

    def __call__(self, matrix: Array) -> tuple[Array, Array]:
        if self._basis is not None:
            affordable = len(matrix) // self._basis.shape[1]  # steps that cost a direct solution
            for values, self._basis, residuals in islice(_steps(matrix, self._basis), affordable):  # noqa: B020
                if residuals[: self._count].max() <= self._residual:
                    return values[: self._count], self._basis[:, : self._count]
            self._basis = None  # these eigenvalues lie too close together
        return eigenpairs(matrix, self._count)


def _steps(matrix: Array, start: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Ever better eigenvalues and vectors, with their residuals' lengths (Knyazev's LOBPCG)."""

    def times(block: Array) -> Array:
        return np.vstack(parallel_map(lambda rows: matrix[rows] @ block, blocks(len(matrix), 512)))

    count, basis = start.shape[1], _orthonormal(start)
    images = times(basis)
    while True:
        values, mix = eigenpairs(basis.T @ images, count)
        # Search next in these vectors, the step that led to them, and their residuals.
        stride = np.vstack([np.zeros((count, count)), mix[count:]])
        kept = _orthonormal(np.hstack([mix, stride]))
        vectors = basis @ mix
        residuals = images @ mix - vectors * values
        yield values, vectors, np.linalg.norm(residuals, axis=0)
        basis, images = basis @ kept, images @ kept
        for _ in range(2):  # twice: a converged vector's residual is mostly rounding
            residuals = _orthonormal(residuals - basis @ (basis.T @ residuals))
        basis, images = np.hstack([basis, residuals]), np.hstack([images, times(residuals)])


def _orthonormal(block: Array) -> Array:
    return np.asarray(scipy.linalg.qr(block, mode="economic", check_finite=False)[0])
