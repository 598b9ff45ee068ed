"""Keys that depend on what audio files hold, and not on where they are."""

import time
from collections.abc import Sequence
from pathlib import Path

from spkid.compute import blocks, parallel_map
from spkid.corpus.sound import Sound
from spkid.harness.running.cache import Cache
from spkid.harness.running.code import digest, file_digest

SETTLED = 2e9  # nanoseconds: a file changed more lately could change again under the same stamp


def sound_keys(sounds: Sequence[Sound], cache: Cache) -> list[str | None]:
    """None for a sound that cannot be cached, or whose file cannot be read."""
    files = list(dict.fromkeys(file for sound in sounds for file in sound.files()))
    contents: dict[Path, str | None] = {}
    for some in blocks(len(files), 512):
        contents |= _contents(files[some], cache)
    parts = ([sound.identity(), *(contents[file] for file in sound.files())] for sound in sounds)
    return [None if None in own else digest(*own) for own in parts]


def _contents(files: list[Path], cache: Cache) -> dict[Path, str | None]:
    """A file is read again only if its stamp has changed, as any write or replacement makes it."""
    stamps = {file: _stamp(file) for file in files}
    known = cache.get({stamp for stamp in stamps.values() if stamp})
    contents = {file: known[stamp].decode() for file, stamp in stamps.items() if stamp in known}
    new = [file for file in files if file not in contents]
    found = dict(zip(new, parallel_map(_read, new), strict=True))
    cache.put({s: text.encode() for file, text in found.items() if text and (s := stamps[file])})
    return {**contents, **found}


def _stamp(file: Path) -> str | None:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    if time.time_ns() - status.st_ctime_ns < SETTLED:
        return None
    return digest(str(file), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _read(file: Path) -> str | None:
    try:
        return file_digest(file) if file.is_file() else None
    except (OSError, ValueError):  # decoding it will say why
        return None
