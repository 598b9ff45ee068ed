"""Audio from a command in a wav.scp, for those who ask that a shell run it."""

import io
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, cast

from spkid.corpus.audio import Clip, named, open_source
from spkid.corpus.sound import Piece, Sound, Span
from spkid.errors import SpkidError

_LOOKING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Command(Sound):
    """A stretch of what a command prints. The clip's path is the folder that it runs in."""

    text: str
    clip: Clip
    reading: str  #: marks one reading of the list: another may find the command's files changed

    def identity(self) -> None:
        return None

    def files(self) -> tuple[Path, ...]:
        return ()

    def span(self) -> Span:
        return self.clip.span()._replace(recording=self.text)

    def decode(self) -> Iterator[Piece]:
        with _LOOKING:
            output = _output_of((self.text, self.clip.path, self.reading))
        with named(f"the command '{self.text}'"):
            output.run(self.text, self.clip.path)
            with closing(open_source(cast(BinaryIO, _Reader(output)), output.stamp)) as source:
                yield from self.clip.pieces_of(source)


class _Output:
    """In a file with no name, which the system removes however this process ends."""

    def __init__(self) -> None:
        self.file, self.lock, self.stamp = tempfile.TemporaryFile(), threading.Lock(), object()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self._done: subprocess.CompletedProcess[bytes] | None = None

    def run(self, text: str, folder: Path) -> None:
        with self.lock:
            self._done = done = self._done or subprocess.run(
                text,
                shell=True,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=self.file,
                stderr=subprocess.PIPE,
            )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise SpkidError(
                f"failed with status {done.returncode}: {said or 'it printed no reason'}"
            )


@lru_cache(maxsize=32)
def _output_of(key: object) -> _Output:
    """A recording's segments share one run."""
    return _Output()


class _Reader(io.RawIOBase):
    """One thread's place in an output."""

    def __init__(self, output: _Output) -> None:
        self._output, self._place = output, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._output.lock:
            start = (0, self._place, self._output.file.seek(0, io.SEEK_END))[whence]
        self._place = max(start + offset, 0)
        return self._place

    def readinto(self, buffer: Any) -> int:
        with self._output.lock:
            self._output.file.seek(self._place)
            count = self._output.file.readinto(buffer)
        self._place += count
        return count
