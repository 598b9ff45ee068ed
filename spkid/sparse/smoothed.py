"""SL0, the smoothed l0 algorithm (Mohimani, Babaie-Zadeh and Jutten 2009)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, kernel, lean_kernel, parallel_map
from spkid.errors import SpkidError
from spkid.sparse.gaussian import decay

STEP = 2.0  # the paper's mu
_LEAST = 1e-150  # sigma
_RIDGE = 1e-11  # the least tolerance, which lets atoms that span too little give least squares


class Schedule(NamedTuple):
    levels: int  #: values of sigma, from twice the largest coefficient down
    shrink: float  #: from one to the next
    steps: int  #: at each
    tolerance: float


def sl0(
    atoms: ArrayLike,
    targets: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    tolerance: float = 0.0,
    levels: int = 80,
    shrink: float = 0.8,
    steps: int = 3,
) -> Array:
    """Write each target as a combination of few atoms.

    Parameters
    ----------
    atoms : array of shape (n_atoms, n_features) or (n_targets, n_atoms, n_features)
        One dictionary, or one for each target.
    targets : array of shape (n_targets, n_features)
    weights : array of shape (n_atoms,) or (n_targets, n_atoms), optional
        What it costs to use each atom. Only their ratios matter.
    tolerance : float
        Above 0, the targets are only approached: the projection's XXᵀ gains this multiple of its
        mean eigenvalue on the diagonal.
    levels, shrink, steps
        Sigma takes `levels` values, each `shrink` times the last, with `steps` steps at each.

    Returns
    -------
    ndarray of shape (n_targets, n_atoms)

    References
    ----------
    Mohimani, Babaie-Zadeh and Jutten (2009), "A fast approach for overcomplete sparse
    decomposition based on smoothed l0 norm".
    """
    if any(np.asarray(given).dtype.kind == "c" for given in (atoms, targets, weights)):
        raise SpkidError("sl0: atoms, targets and weights must be real")
    goals, books = np.array(targets, float, order="C"), np.asarray(atoms, float)
    costs = np.asarray(1.0 if weights is None else weights, float)
    try:
        (many, size), count = goals.shape, books.shape[-2]
        books = np.broadcast_to(books, (many, *books.shape[-2:]))
        costs, fits = np.broadcast_to(costs, (many, count)), books.shape[-1] == size
    except (ValueError, IndexError):
        fits = False
    if not fits:
        raise SpkidError(
            f"sl0: atoms of shape {np.shape(atoms)}, targets of {goals.shape} and weights of "
            f"{costs.shape} do not fit; give (atoms, features), (targets, features) and (atoms,)"
        )
    if not all(np.isfinite(array).all() for array in (goals, books, costs)) or (costs <= 0).any():
        raise SpkidError("sl0: atoms and targets must be finite, and weights finite and positive")
    if not (0 <= tolerance < np.inf and 0 < shrink < 1 and levels >= 0 and steps >= 1):
        raise SpkidError(
            "sl0: tolerance must be finite and at least 0, shrink between 0 and 1, "
            "levels at least 0 and steps at least 1"
        )
    schedule = Schedule(int(levels), float(shrink), int(steps), float(tolerance))
    out = np.zeros((many, count))

    is_shared = np.ndim(atoms) == 2 and np.ndim(weights) < 2  # type: ignore[arg-type]

    def part(rows: slice) -> None:
        for n in range(rows.start, rows.stop):
            out[n] = solve(books[n].copy(), goals[n], costs[n] / costs[n].min(), schedule)

    def together(rows: slice) -> None:
        out[rows] = _solve_together(books[0], goals[rows], costs[0] / costs[0].min(), schedule)

    parallel_map(
        together if is_shared else part, blocks(many * bool(books.size), 64 if is_shared else 16)
    )
    return out


def _solve_together(atoms: Array, targets: Array, weights: Array, schedule: Schedule) -> Array:
    """As `solve`, for targets that share their atoms, so that a projection is two products."""
    eased = atoms / weights[:, None]
    gram, found = eased.T @ atoms, np.zeros((len(targets), len(atoms)))
    if not (mean := gram.trace() / len(gram)) > 0:
        return found
    gram.flat[:: len(gram) + 1] += max(schedule.tolerance, _RIDGE) * mean
    back = np.linalg.solve(gram, eased.T)
    found += targets @ back
    sigmas, bells = 2 * np.abs(found).max(axis=1), np.empty(len(atoms), np.float32)
    for _ in range(schedule.levels):
        for _ in range(schedule.steps):
            _step_each(found, np.maximum(sigmas, _LEAST), bells)
            found -= (found @ atoms - targets) @ back
        sigmas *= schedule.shrink
    return found


@lean_kernel
def _step_each(found: Array, sigmas: Array, bells: Array) -> None:
    for row in range(len(found)):
        _step(found[row], sigmas[row], bells)


@lean_kernel
def _step(found: Array, sigma: float, bells: Array) -> None:
    """Up the smoothed count of zeros: coefficients that are small beside sigma shrink."""
    for n in range(len(found)):
        bells[n] = min((found[n] / sigma) ** 2, 200.0)
    decay(bells, 0.5)
    for n in range(len(found)):
        found[n] -= STEP * found[n] * bells[n]


@kernel
def solve(atoms: Array, target: Array, weights: Array, schedule: Schedule) -> Array:
    """One target's coefficients. With weights, steps and projections are in their metric."""
    count, size = atoms.shape
    eased, mean = np.empty((count, size)), 0.0
    for n in range(count):
        for d in range(size):
            eased[n, d] = atoms[n, d] / weights[n]
            mean += eased[n, d] * atoms[n, d] / size
    gram, found = np.dot(eased.T, atoms), np.zeros(count)
    if not mean > 0:
        return found
    for n in range(size):
        gram[n, n] += max(schedule.tolerance, _RIDGE) * mean
    _cholesky(gram)
    error = np.empty(size)
    _project(atoms, eased, gram, target, found, error)
    sigma, bells = 0.0, np.empty(count, np.float32)
    for value in found:
        sigma = max(sigma, 2 * abs(value))
    for _ in range(schedule.levels):
        if sigma < _LEAST:
            break
        for _ in range(schedule.steps):
            _step(found, sigma, bells)
            _project(atoms, eased, gram, target, found, error)
        sigma *= schedule.shrink
    return found


@lean_kernel
def _cholesky(matrix: Array) -> None:
    """In place, in the lower triangle. At these sizes LAPACK's call costs more than its work."""
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(i + 1):
            total, other = row[j], matrix[j]
            for k in range(j):
                total -= row[k] * other[k]
            row[j] = total / other[j] if j < i else np.sqrt(total)


@lean_kernel
def _project(
    atoms: Array, eased: Array, factor: Array, target: Array, found: Array, error: Array
) -> None:
    """Move the coefficients to the nearest that give the target. `factor` is Cholesky's."""
    for d in range(len(error)):
        error[d] = -target[d]
    for n in range(len(found)):
        atom, share = atoms[n], found[n]
        for d in range(len(error)):
            error[d] += share * atom[d]
    for i in range(len(error)):
        total = error[i]
        for j in range(i):
            total -= factor[i, j] * error[j]
        error[i] = total / factor[i, i]
    for i in range(len(error) - 1, -1, -1):
        error[i] = solved = error[i] / factor[i, i]
        for j in range(i):
            error[j] -= factor[i, j] * solved
    for n in range(len(found)):
        atom, total = eased[n], 0.0
        for d in range(len(error)):
            total += atom[d] * error[d]
        found[n] -= total
