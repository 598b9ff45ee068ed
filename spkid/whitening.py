"""Whitening by a Cholesky factor, in blocks: in place, parallel, and the same for any threads."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from spkid.compute import Array, blocks, serial_blas
from spkid.scatter import by_rows, product

SIDE = 256


class Triangle(NamedTuple):
    """A lower triangular matrix T: what lies below its diagonal blocks, and their inverses."""

    below: Array
    inverses: list[Array]

    def divide(self, rows: Array, *, transposed: bool = False) -> Array:
        """`rows @ inverse(T)`, or that of T's transpose, by substitution."""
        out = np.empty_like(rows)
        steps = list(zip(blocks(len(self.below), SIDE), self.inverses, strict=True))
        for part, inverse in steps if transposed else reversed(steps):
            known = slice(part.start) if transposed else slice(part.stop, len(self.below))
            links = self.below[part, known].T if transposed else self.below[known, part]
            rest = rows[:, part]
            if links.size:
                rest = rest - out[:, known] @ links.astype(rows.dtype, copy=False)
            out[:, part] = rest @ (inverse.T if transposed else inverse).astype(rows.dtype)
        return out

    def plus_identity(self) -> "Triangle":
        """T + I, which shares T's memory."""
        corners = (self.below[part, part] for part in blocks(len(self.below), SIDE))
        return Triangle(self.below, [_inverse(block + np.eye(len(block))) for block in corners])


def _inverse(lower: Array) -> Array:
    with serial_blas():
        return np.asarray(scipy.linalg.lapack.dtrtri(lower, lower=True)[0])


def cholesky(matrix: Array) -> Triangle:
    """The T whose T T' is a positive definite matrix, which it overwrites."""
    inverses = []
    for part in blocks(len(matrix), SIDE):
        done = slice(part.start)
        column = matrix[part.start :, part]
        if part.start:
            column -= product(matrix[part.start :, done], matrix[part, done].T)
        with serial_blas():
            matrix[part, part] = np.linalg.cholesky(matrix[part, part])
        inverses.append(_inverse(matrix[part, part]))
        matrix[part.stop :, part] = product(matrix[part.stop :, part], inverses[-1].T)
    return Triangle(matrix, inverses)


class Whitening:
    """A matrix C whose C C' is the inverse of a covariance. Constant columns are left out.

    With no `residuals`, the covariance is `matrix`. With residuals R, which are fewer than the
    columns, it is (I + R'R) / scale², and `matrix` is I + R R' = T T'. Then C is
    scale × (I − R' inverse(T)' inverse(T + I) R), and nothing is as large as the covariance.
    """

    def __init__(
        self, varies: Array, matrix: Array, residuals: Array | None = None, scale: float = 1.0
    ) -> None:
        self.varies, self.residuals, self.scale = varies, residuals, scale
        self.factor = cholesky(matrix)
        self.shifted = self.factor if residuals is None else self.factor.plus_identity()

    def apply(self, rows: Array) -> Array:
        """`rows @ C`, of shape (n, columns that vary)."""
        return self._times(rows if self.varies.all() else rows[:, self.varies], transposed=False)

    def pull_back(self, axes: Array) -> Array:
        """`axes @ C'`: the rows that project vectors as `axes` project whitened ones."""
        rows = np.zeros((len(axes), len(self.varies)), axes.dtype)
        rows[:, self.varies] = self._times(axes, transposed=True)
        return rows

    def _times(self, rows: Array, *, transposed: bool) -> Array:
        if self.residuals is None:
            return by_rows(
                lambda part: self.factor.divide(part, transposed=not transposed),
                rows,
                rows.shape[1],
            )
        residuals = self.residuals.astype(rows.dtype, copy=False)
        first, second = (self.shifted, self.factor) if transposed else (self.factor, self.shifted)

        def whiten(part: Array) -> Array:
            mix = second.divide(first.divide(part @ residuals.T, transposed=True))
            return np.asarray((part - mix @ residuals) * self.scale)

        return by_rows(whiten, rows, rows.shape[1])
