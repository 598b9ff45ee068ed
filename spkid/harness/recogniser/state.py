"""What an estimator has learned, as JSON and arrays. Reading it back runs no code of the file's."""

import re
from typing import Any

import numpy as np

from spkid.compute import Array
from spkid.errors import SpkidError
from spkid.features.mixture import Mixture
from spkid.whitening import Triangle, Whitening

_LEARNED = re.compile(r"[a-zA-Z]\w*_")
_TUPLES: dict[str, Any] = {"Mixture": Mixture, "Triangle": Triangle}


def state_of(estimator: Any) -> dict[str, Any]:
    """Its `get_state()`, or else its attributes that end in an underscore."""
    if hasattr(estimator, "get_state"):
        return dict(estimator.get_state())
    return {name: value for name, value in vars(estimator).items() if _LEARNED.fullmatch(name)}


def restore(estimator: Any, state: dict[str, Any]) -> Any:
    if hasattr(estimator, "get_state"):
        estimator.set_state(state)
    else:
        vars(estimator).update({name: state[name] for name in filter(_LEARNED.fullmatch, state)})
    return estimator


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """As JSON's types. An array is put in `arrays` once, however often it occurs."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        name = next((name for name, known in arrays.items() if known is value), str(len(arrays)))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Whitening) or (isinstance(value, dict) and all(map(_is_text, value))):
        kind, items = ("dict", value) if isinstance(value, dict) else ("Whitening", vars(value))
        return {kind: {name: encode(item, arrays) for name, item in items.items()}}
    if type(value) in (list, tuple, *_TUPLES.values()):
        return {type(value).__name__: [encode(item, arrays) for item in value]}
    raise SpkidError(f"it holds a {type(value).__name__}, which is neither JSON nor an array")


def _is_text(key: object) -> bool:
    return isinstance(key, str)


def decode(value: Any, arrays: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return arrays[content]
    if kind in ("dict", "Whitening"):
        items = {name: decode(item, arrays) for name, item in content.items()}
        if kind == "dict":
            return items
        whitening = object.__new__(Whitening)
        vars(whitening).update(items)
        return whitening
    parts = [decode(item, arrays) for item in content]
    return parts if kind == "list" else tuple(parts) if kind == "tuple" else _TUPLES[kind](*parts)
