"""The paper's multiplicative updates, on the array API, and the devices that run them."""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import array_namespace, to_device

from spkid.compute import Array
from spkid.errors import SpkidError, unknown

LEAST = 1e-18  # an activation's floor, for windows of mean 1: denormal numbers are slow


def multiplicative_updates(dictionary: Any, windows: Any, sparsity: Any, iterations: int) -> Any:
    """(D, J), (D, W) and (J,) arrays of any one library give its (J, W) activations."""
    xp = array_namespace(dictionary, windows, sparsity)
    levels = xp.mean(windows, axis=0, keepdims=True)
    wanted = windows / xp.where(levels > 0, levels, xp.ones_like(levels))
    prices = (xp.sum(dictionary, axis=0) + sparsity)[:, None]
    prices = xp.where(prices > 0, prices, xp.ones_like(prices))
    found = xp.ones_like(prices) * xp.ones_like(levels)
    for _ in range(iterations):
        found *= dictionary.T @ (wanted / (dictionary @ found + LEAST))
        found /= prices
        found += LEAST
    return found * levels


class Device(NamedTuple):
    """An array library, and the place where it is to compute."""

    library: Any
    place: Any = None

    def put(self, array: Array) -> Any:
        return self.library.asarray(array, device=self.place)

    def get(self, array: Any) -> Array:
        return np.asarray(to_device(array, "cpu"))


def open_device(name: str) -> Device:
    """ "cpu" is NumPy. "cuda" is CuPy or else PyTorch, whichever finds a GPU."""
    if name == "cpu":
        return Device(np)
    if name != "cuda":
        raise SpkidError(unknown("device", name, ("cpu", "cuda")))
    reasons = []
    for module, place in (("cupy", None), ("torch", "cuda")):
        try:
            device = Device(import_module(f"array_api_compat.{module}"), place)
            device.put(np.ones(1, np.float32))
        except Exception as error:  # each library has errors of its own for a missing driver
            reasons.append(f"{module}: {' '.join(str(error).split())[:100]}")
        else:
            return device
    raise SpkidError(
        f"device cuda: no GPU can be used ({'; '.join(reasons)}). "
        "It needs an NVIDIA GPU with CuPy or PyTorch; without one, use the device cpu"
    )
