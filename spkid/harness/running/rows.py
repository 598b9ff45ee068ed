"""Rows by table, as cells give them and as the cache keeps them."""

import io
import json
from typing import Any, TypeAlias

import numpy as np

Row: TypeAlias = dict[str, Any]
Tables: TypeAlias = dict[str, list[Row]]


def pack(tables: Tables) -> bytes:
    """A line of JSON, and then its arrays in NumPy's format. No pickle: a cache may be shared."""
    arrays = io.BytesIO()

    def store(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item()
        np.save(arrays, value, allow_pickle=False)
        return {"": "array"}

    return json.dumps(tables, default=store).encode() + b"\n" + arrays.getvalue()


def unpack(packed: bytes) -> Tables:
    file = io.BytesIO(packed)
    tables: Tables = json.loads(
        file.readline(), object_hook=lambda found: np.load(file) if "" in found else found
    )
    return tables
