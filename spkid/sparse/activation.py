"""Explain windows of a spectrogram as sparse, non-negative sums of exemplars."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from spkid.compute import Array, blocks, parallel_map
from spkid.errors import SpkidError
from spkid.sparse.newton import Atoms
from spkid.sparse.updates import multiplicative_updates, open_device

ITERATIONS = 200  # the paper's
TOL = 3e-4
BATCH = {"cpu": 128, "cuda": 4096}  # windows that are solved together
Result = TypeVar("Result")


@dataclass(frozen=True)
class Method:
    """How activations are found; `activations` describes the fields."""

    iterations: int | None = None
    device: str = "cpu"
    tol: float = TOL

    def prepare(self, dictionary: Array, sparsity: Array) -> Callable[[Array], Array]:
        """A function from (W, D) windows to their (W, J) activations."""
        device = open_device(self.device)
        if self.iterations is None and self.device == "cpu":
            atoms = Atoms.of(dictionary, sparsity)
            return lambda windows: atoms.solve(windows, self.tol)
        held, penalties = device.put(dictionary), device.put(sparsity)
        count = self.iterations or ITERATIONS
        return lambda windows: (
            device.get(multiplicative_updates(held, device.put(windows.T), penalties, count)).T
        )

    def in_batches(self, work: Callable[[slice], Result], windows: int) -> list[Result]:
        """All cores take batches at once; a GPU takes them in turn."""
        batches = blocks(windows, BATCH[self.device])
        return parallel_map(work, batches) if self.device == "cpu" else [*map(work, batches)]


def activations(
    dictionary: ArrayLike,
    windows: ArrayLike,
    sparsity: ArrayLike,
    *,
    iterations: int | None = None,
    device: str = "cpu",
    tol: float = TOL,
) -> Array:
    """For each window y, the x ≥ 0 that minimises `KL(y, dictionary @ x) + sparsity @ x`.

    KL is the generalised Kullback-Leibler divergence (Gemmeke et al. 2011, equation 5).

    Parameters
    ----------
    dictionary : array of shape (D, J)
        An exemplar in each column. The work is in float64 if this is, and else in float32.
    windows : array of shape (D, W)
    sparsity : array of shape (J,), or a number
        The penalty on each exemplar's activation.
    iterations : int, optional
        Run so many of the paper's multiplicative updates, and not the fast solver.
    device : {"cpu", "cuda"}
        "cuda" runs the multiplicative updates, by default 200, with CuPy or PyTorch.
    tol : float
        The fast solver leaves a window when a round lowers its cost by less than this share.

    Returns
    -------
    ndarray of shape (J, W)

    Raises
    ------
    SpkidError
        If the shapes disagree, a value is negative or not finite, or there is no such device.
    """
    if any(map(np.iscomplexobj, (dictionary, windows, sparsity))):
        raise SpkidError("the dictionary and the windows must be real: take a spectrum's abs()")
    dtype = np.float64 if np.asarray(dictionary).dtype == np.float64 else np.float32
    A, Y, penalties = (np.asarray(given, dtype) for given in (dictionary, windows, sparsity))
    if not (A.ndim == Y.ndim == 2 and A.size and len(A) == len(Y)):
        raise SpkidError(
            f"the dictionary must be (D, J) and the windows (D, W), not {A.shape} and {Y.shape}"
        )
    if penalties.shape not in ((), A.shape[1:]):
        raise SpkidError(f"{A.shape[1]} exemplars need as many sparsities, not {penalties.shape}")
    for name, values in (("dictionary", A), ("windows", Y), ("sparsity", penalties)):
        if values.size and not 0 <= values.min() <= values.max() < np.inf:
            raise SpkidError(f"the {name} must be finite and not negative: magnitudes, not logs")
    if (
        not (iterations is None or (isinstance(iterations, Integral) and iterations >= 1))
        or not tol >= 0
    ):
        raise SpkidError("iterations must be whole and at least 1, and tol at least 0")
    method = Method(iterations, device, tol)
    solve = method.prepare(A, np.full(A.shape[1], penalties, dtype))
    found = np.empty((Y.shape[1], A.shape[1]), dtype)

    def work(batch: slice) -> None:
        found[batch] = solve(np.ascontiguousarray(Y[:, batch].T))

    method.in_batches(work, len(found))
    return found.T
