"""The folder that receives a run's files: all of them, or none."""

import itertools
import os
import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from spkid.errors import SpkidError, first_few


def check_folder(
    folder: Path, names: Collection[str], *, overwrite: bool, flag: str = "--out"
) -> None:
    """Refuse, before any work, a folder that the run could not or should not write to."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise SpkidError(f"cannot write to {folder}: {nearest} is not a folder")
    try:  # no permission, or a name that the file system refuses
        with tempfile.TemporaryDirectory(prefix=".spkid-", dir=nearest) as trial:
            for part in {*folder.absolute().parts[1:]} - {".."}:
                Path(trial, part).mkdir(exist_ok=True)
    except OSError as error:
        raise SpkidError(f"cannot write to {folder}: {error.strerror}") from error
    for inner in {(folder / name).parent for name in names}:
        if os.path.lexists(inner) and not inner.is_dir():
            raise SpkidError(f"cannot write to {folder}: {inner} is not a folder")
    taken = [name for name in names if os.path.lexists(folder / name)]
    if taken and not overwrite:
        raise SpkidError(
            f"{folder} already holds {first_few(taken)}; choose another {flag}, or pass --overwrite"
        )
    for name in taken:
        if (folder / name).is_dir():
            raise SpkidError(f"cannot write {folder / name}: it is a folder")


def file_stem(text: str) -> str:
    """Any text, as a short name that is safe in a path and in a shell."""
    return re.sub(r"[^\w.-]+", "-", text)[:60].strip(".-") or "study"


def fresh_folder(parent: Path, name: str) -> Path:
    """`parent/name`, or the first of `name-2`, `name-3`, … that does not exist."""
    stem = file_stem(name)
    paths = (parent / (stem if n == 1 else f"{stem}-{n}") for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def write_folder(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write every file aside first, then move them into place."""
    existed = folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".spkid-", dir=folder) as staging:
            for number, content in enumerate(files.values()):
                data = (
                    content.encode("utf-8", "backslashreplace")
                    if isinstance(content, str)
                    else content
                )
                Path(staging, str(number)).write_bytes(data)
            for number, name in enumerate(files):
                (folder / name).parent.mkdir(exist_ok=True)
                Path(staging, str(number)).replace(folder / name)
    except OSError as error:
        raise SpkidError(f"cannot write to {folder}: {error.strerror}") from error
    finally:
        if not existed and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
