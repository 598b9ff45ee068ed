"""Arrays in a run's scratch folder, which a cell names and does not carry."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from spkid.compute import Array
from spkid.harness.running.code import array_digest, digest
from spkid.harness.running.workshop import Workshop


@dataclass(frozen=True)
class Stored:
    """It prints as a digest of the arrays, wherever they lie."""

    key: str
    _path: Path = field(repr=False)

    @classmethod
    def save(cls, arrays: Sequence[Array], shop: Workshop) -> Self:
        key = digest(*map(array_digest, arrays))
        path = shop.scratch / f"{key}.npz"
        with shop.cache.writing():
            np.savez(path, *arrays)
        return cls(key, path)

    def load(self) -> list[Array]:
        return _load(self._path)


@lru_cache(maxsize=8)
def _load(path: Path) -> list[Array]:
    with np.load(path) as archive:
        return list(archive.values())
