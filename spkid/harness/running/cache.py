"""Features and finished cells by key, in one SQLite file that several runs may share."""

import os
import shutil
import sqlite3
import tempfile
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import filelock
import platformdirs
from pydantic import ByteSize, TypeAdapter, ValidationError

from spkid.errors import SpkidError

SIZE = "10GB"
_LARGEST = 900_000_000  # bytes in one entry; SQLite holds no more than a billion
_DAY = 86_400  # seconds: an entry's last use is written no more often
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL, crc INTEGER, value BLOB);
    CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
# Faults of the disk. Any other means that the file is damaged.
_DISK = {"FULL", "IOERR", "CANTOPEN", "READONLY", "BUSY", "LOCKED", "PERM", "NOMEM"}
Result = TypeVar("Result")


class Usage(NamedTuple):
    folder: Path
    entries: int
    size: int  #: bytes
    limit: int


class Cache:
    """Bytes by key. A damaged entry is a missing one, and a damaged file an empty cache.

    SPKID_CACHE names the folder, and SPKID_CACHE_SIZE the size that it is cut to on closing.
    With `fresh`, nothing is read, and what is written replaces what was there.
    """

    def __init__(self, fresh: bool = False) -> None:
        folder = os.environ.get("SPKID_CACHE") or platformdirs.user_cache_dir("spkid")
        self.folder, self._fresh = Path(folder).expanduser().absolute(), fresh
        self._file = self.folder / "spkid-cache-1.sqlite"
        self._database: sqlite3.Connection | None = None
        size = os.environ.get("SPKID_CACHE_SIZE") or SIZE
        try:
            self.limit = int(TypeAdapter(ByteSize).validate_python(size))
        except ValidationError:
            raise SpkidError(f"SPKID_CACHE_SIZE is '{size}'; write a size such as 500MB") from None

    def get(self, keys: Collection[str]) -> dict[str, bytes]:
        """The entries that there are of these, up to a few thousand."""

        def read(database: sqlite3.Connection) -> dict[str, bytes]:
            marks, now = ",".join("?" * len(keys)), time.time()
            query = (
                f"SELECT key, used < {now - _DAY}, crc, value FROM entries WHERE key IN ({marks})"
            )
            rows = database.execute(query, list(keys)).fetchall()
            if old := [(now, key) for key, is_old, _, _ in rows if is_old]:
                database.executemany("UPDATE entries SET used = ? WHERE key = ?", old)
            return {
                key: value
                for key, _, crc, value in rows
                if key in keys and isinstance(value, bytes) and crc == _crc(key, value)
            }

        return {} if self._fresh or not keys else self._transact(read)

    def put(self, entries: Mapping[str, bytes]) -> None:
        """Store all of these, or none."""
        rows = [(k, time.time(), _crc(k, v), v) for k, v in entries.items() if len(v) < _LARGEST]
        if rows:
            self._transact(lambda db: db.executemany("REPLACE INTO entries VALUES (?,?,?,?)", rows))

    def usage(self) -> Usage:
        (count,) = self._transact(lambda db: db.execute("SELECT count(*) FROM entries").fetchone())
        return Usage(self.folder, count, self._file.stat().st_size, self.limit)

    def shrink(self, size: int) -> None:
        """Drop the entries that were used longest ago, until the file fits."""

        def drop(database: sqlite3.Connection) -> bool:
            excess, doomed = self._file.stat().st_size - size, []
            for row, length in database.execute(
                "SELECT rowid, length(value) FROM entries ORDER BY used"
            ):
                if excess <= 0:
                    break
                doomed.append((row,))
                excess -= length + 128  # with its key and its place in the indexes
            database.executemany("DELETE FROM entries WHERE rowid = ?", doomed)
            return bool(doomed)

        while self._transact(drop):
            pass

    def clear(self) -> None:
        """Drop every entry, and the files of runs that were killed. It needs no free space."""
        self._discard()
        self._sweep()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for one run's arrays, where a cluster's workers can read them too."""
        with self.writing():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / "spkid-cache.lock"):
                self._sweep()
                folder = Path(tempfile.mkdtemp(prefix="spkid-run-", dir=self.folder))
                alive = filelock.FileLock(folder / "alive.lock")
                alive.acquire()
        try:
            yield folder
        finally:
            alive.release()
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Word the disk's refusals."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise SpkidError(
                f"cannot write to the cache in {self.folder}: "
                f"{getattr(error, 'strerror', None) or error}. Free some space, or set SPKID_CACHE "
                "to another folder; the same command goes on from the cells in its cache"
            ) from error

    def _sweep(self) -> None:
        """A killed run leaves its folder, but not its lock on it."""
        for lock in self.folder.glob("spkid-run-*/alive.lock"):
            with suppress(OSError), filelock.FileLock(lock, blocking=False):
                shutil.rmtree(lock.parent, ignore_errors=True)

    def _transact(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        with self.writing():
            try:
                with self._open() as database:
                    return work(database)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
                if name == "SQLITE_READONLY_DBMOVED":  # it was cleared meanwhile
                    self._close()
                elif name.split("_")[1] in _DISK:
                    raise
                else:
                    self._discard()
            with self._open() as database:
                return work(database)

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._file, timeout=600)
            fresh = not self._database.execute("SELECT 1 FROM sqlite_master").fetchone()
            self._database.executescript(_SCHEMA if fresh else "PRAGMA synchronous = NORMAL")
        return self._database

    def _close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _discard(self) -> None:
        self._close()
        with self.writing():
            for file in (Path(f"{self._file}-journal"), self._file):
                file.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(SpkidError, OSError):  # the run's results matter more than the cache's size
            if self._file.stat().st_size > self.limit:
                self.shrink(self.limit)
        self._close()


def _crc(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
