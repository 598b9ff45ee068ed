"""The Gaussian kernel in float32, in loops that the compiler turns into vector instructions."""

import numpy as np

from spkid.compute import Array, lean_kernel

_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_LN2 = float(np.log(2))


@lean_kernel
def decay(values: Array, rate: float) -> None:
    """exp(−rate · x) in place, to about 3e-7. The C library's takes a value at a time."""
    for n in range(len(values)):
        # Not below e⁻⁶⁰, so that no product is subnormal, which would be slow.
        x = -min(max(np.float32(rate) * values[n], np.float32(0)), np.float32(60))
        power = np.floor(x * np.float32(1 / _LN2) + np.float32(0.5))
        x, series = np.float32(np.float64(x) - np.float64(power) * _LN2), np.float32(0)
        for term in _TAYLOR:
            series = series * x + term
        values[n] = series * np.int32((np.int32(power) + np.int32(127)) << 23).view(np.float32)


@lean_kernel
def similarities(columns: Array, first: int, point: Array, gamma: float, out: Array) -> None:
    """The kernel of a point with as many vectors as `out` holds, from column `first` on."""
    for n in range(len(out)):
        out[n] = 0
    whole = len(point) // 4 * 4
    for d in range(0, whole, 4):  # four at once, to load and store the sums less often
        a, b = columns[d][first:], columns[d + 1][first:]
        c, e = columns[d + 2][first:], columns[d + 3][first:]
        p, q, r, s = point[d], point[d + 1], point[d + 2], point[d + 3]
        for n in range(len(out)):
            t, u, v, w = a[n] - p, b[n] - q, c[n] - r, e[n] - s
            out[n] += t * t + u * u + v * v + w * w
    for d in range(whole, len(point)):
        a, p = columns[d][first:], point[d]
        for n in range(len(out)):
            out[n] += (a[n] - p) * (a[n] - p)
    decay(out, gamma)


def gaussian(one: Array, other: Array, gamma: float) -> Array:
    """The kernel matrix of many rows with many, by a matrix product. They should be centred."""
    squares = (-2 * one) @ other.T
    squares += np.einsum("ij,ij->i", one, one)[:, None]
    squares += np.einsum("ij,ij->i", other, other)
    decay(squares.reshape(-1), float(gamma))
    return np.asarray(squares)
