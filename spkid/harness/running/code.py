"""Digests for the cache's keys, above all of code: what other code computed is never reused."""

import ast
import hashlib
import importlib.util
import os
import site
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

_NUMERIC = ("numpy", "scipy", "numba", "scikit-learn", "tensorly", "factor-analyzer")
_DECODERS = ("soundfile", "soxr", "av")
_NO_FIGURES = {"report", "cli"}


def digest(*parts: object) -> str:
    """Of the parts' text."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def file_digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def array_digest(array: Any) -> str:
    content = hashlib.sha256(array.ravel().data).hexdigest()
    return digest(array.dtype.str, array.shape, content)


def versions() -> dict[str, str]:
    python = ".".join(map(str, sys.version_info[:3]))
    return {"python": python} | {name: version(name) for name in ("spkid", *_NUMERIC)}


@cache
def own_digest() -> str:
    """Of spkid's source, its solvers', and the versions of the libraries that they compute with."""
    package, solvers = (_sources(name) for name in ("spkid", "spkid.solvers"))
    files = {file for file in package + solvers if file.parent.name not in _NO_FIGURES}
    return digest(sorted(map(file_digest, files)), versions(), [*map(version, _DECODERS)])


def plugin_digest(factory: Any, params: Mapping[str, Any]) -> str:
    """Of a plugin's package and all that it imports, and of any file that a parameter names."""
    return digest(_module_digest(factory.__module__), [*map(file_digest, named_files(params))])


def named_files(params: Mapping[str, Any]) -> list[str]:
    """With an ONNX model go the files beside it that it names: they hold its weights."""
    paths = (Path(value) for value in params.values() if isinstance(value, str))
    files = [path for path in paths if path.is_absolute() and os.path.isfile(path)]  # noqa: PTH113
    for model in [file for file in files if file.suffix.lower() == ".onnx"]:
        graph = model.read_bytes()
        beside = (file for file in sorted(model.parent.iterdir()) if file.is_file())
        # Protocol buffers store a text after its length.
        names = ((file, os.fsencode(file.name)) for file in beside)
        files += [file for file, name in names if b"location\x12%c%b" % (len(name), name) in graph]
    return list(map(str, files))


@cache
def _module_digest(module: str) -> str:
    """Imports are read from the source, so those inside functions count too."""
    root = module.partition(".")[0]
    waiting, seen, parts = [root], {root, "spkid"}, [own_digest()]
    while waiting and root != "spkid":
        for file in _sources(waiting.pop()):
            if not _is_installed(file):
                parts.append(file_digest(file))
                found = set(_imports(file)) - seen - sys.stdlib_module_names
                seen |= found
                waiting += found
            else:  # libraries are large, and an upgrade writes their files anew
                status = file.stat()
                parts.append(digest(file.name, status.st_size, status.st_mtime_ns))
    return digest(sorted(parts))


def _sources(name: str) -> list[Path]:
    """A module's file, or all of a package's."""
    found = importlib.util.find_spec(name) if name != "__main__" else None
    if found is None:
        return []
    folders = found.submodule_search_locations or ()
    files = [file for folder in folders for file in Path(folder).rglob("*.py")]
    return files or [Path(found.origin)] * found.has_location  # type: ignore[arg-type]


def _is_installed(file: Path) -> bool:
    return str(file).startswith((*site.getsitepackages(), site.getusersitepackages()))


def _imports(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # a compiled module, or one that is never imported
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
