"""Find what a list's name refers to, however it spells the path."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from spkid.corpus.source import SUFFIXES


def _plain(name: str) -> str:
    path = posixpath.normpath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    return re.sub(r"^(\.\./)+", "", path)


def _bare(path: str) -> str:
    stem, dot, suffix = path.rpartition(".")
    return stem if dot + suffix.lower() in SUFFIXES else path


def _tail(path: str, parts: int) -> str:
    return "/".join(path.rsplit("/", parts)[-parts:])


class Names:
    """Rows by name. Each row has one; an empty name is never found."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._paths = cache(lambda: [name and _plain(name) for name in names])
        self._indices: dict[object, dict[str, list[int]]] = {}

    def exact(self, name: str) -> list[int]:
        return self._index("exact", lambda: self._names).get(name, [])

    def find(self, name: str) -> list[int]:
        """The rows that match most closely: several if the name is ambiguous."""
        return self.exact(name) or self._find(_plain(name))

    def _find(self, path: str) -> list[int]:
        parts = path.count("/") + 1
        for spell in (str, _bare):
            if rows := self._ending(spell, parts).get(spell(path)):
                depths = [self._paths()[row].count("/") for row in rows]
                # From the corpus's own folder, a/1.wav is not also x/a/1.wav.
                is_whole = len(rows) > 1 and min(depths) == self._root_depth + parts - 1
                whole = [
                    row for row, depth in zip(rows, depths, strict=True) if depth == min(depths)
                ]
                return whole if is_whole else rows
        # Kaldi's recipes call id10270/x6uYqmx31kE/00001.wav id10270-x6uYqmx31kE-00001.
        for depth in (1, 2, 3):
            if rows := self._ending(_dashed, depth).get(_dashed(path)):
                return rows
        return []

    @cached_property
    def _root_depth(self) -> int:
        paths = [path for path in self._paths() if path]
        return posixpath.commonprefix([min(paths), max(paths)]).count("/")

    def _ending(self, spell: Callable[[str], str], parts: int) -> dict[str, list[int]]:
        return self._index((spell, parts), lambda: [spell(_tail(p, parts)) for p in self._paths()])

    def _index(self, kind: object, keys: Callable[[], Sequence[str]]) -> dict[str, list[int]]:
        if kind not in self._indices:
            index = self._indices[kind] = defaultdict(list)
            for row, key in enumerate(keys()):
                if key:
                    index[key].append(row)
        return self._indices[kind]


def _dashed(path: str) -> str:
    return _bare(path).replace("/", "-")
