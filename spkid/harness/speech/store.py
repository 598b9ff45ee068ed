"""One feature's arrays for all of a run's utterances, in a file that cells map."""

import math
import os
from pathlib import Path

import numpy as np

from spkid.compute import Array
from spkid.errors import SpkidError


class Store:
    """Float32 arrays by row, or why there are none. With `frames`, `shape` is that of one frame."""

    def __init__(self, path: Path, rows: int, frames: bool) -> None:
        self.path, self.rows = path, rows
        self.shape: tuple[int, ...] | None = None
        self.failure: str | None = None
        self._spans = np.zeros((rows, 2), np.int64) if frames else None

    def write(self, row: int, values: Array) -> None:
        """Not through a memory map, where a full disk would kill the process."""
        each = 4 * math.prod(self.shape or ())
        with self.path.open("r+b") as file:
            if self._spans is None:
                file.seek(row * each)
            else:
                first = file.seek(0, os.SEEK_END) // each
                self._spans[row] = first, first + len(values)
            file.write(np.ascontiguousarray(values, np.float32).data)

    def take(self, rows: Array) -> Array | list[Array]:
        """Frames stay in the file, and are read-only."""
        if self.failure is not None or self.shape is None:
            raise SpkidError(self.failure)
        whole = np.asarray(np.memmap(self.path, np.float32, "r")).reshape(-1, *self.shape)
        if self._spans is None:
            return np.asarray(whole[rows])
        return [whole[first:last] for first, last in self._spans[rows].tolist()]
