"""Embeddings in Kaldi's ark and scp files. An scp entry is only ever a file, never a command."""

import os
import re
import struct
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from spkid.compute import Array
from spkid.corpus.embeddings import finite_vectors
from spkid.corpus.fields import locate
from spkid.corpus.kaldi import SEGMENTS, read_list
from spkid.corpus.model import Corpus, Utterance
from spkid.errors import SpkidError, first_few

_KEY = re.compile(rb"\s*(\S+)[ \t]")
_BINARY = re.compile(rb"\0B([FD])(?:V |M \x04(....))\x04(....)", re.DOTALL)
_TEXT = re.compile(rb"\s*\[\s*([^][]*?)\s*\]")
_PLACE = re.compile(r"(.+?)(?::(\d+))?")
_NOT_EMBEDDINGS = re.compile(r"wav|feats|vad|cmvn|raw_.*|spk[_-].*|.*_online")
_SESSION = re.compile(r"id\d{5}[-/]([\w-]{11})[-/]\d+(?:\.\w+)?|\d+-(\d+)-\d{4}")


def archives_in(folder: Path) -> list[Path]:
    """A folder's embeddings: `xvector.scp` or the like; else its numbered parts; else its arks."""
    for suffix in ("scp", "ark"):
        kinds: dict[str, list[Path]] = {}
        for file in sorted(folder.glob(f"[!.]*.{suffix}")):
            kind = re.sub(r"[._]\d+$", "", file.stem)
            is_likely = re.search("(?i)vec|emb", kind) or (folder / "utt2spk").exists()
            if is_likely and not _NOT_EMBEDDINGS.fullmatch(kind):
                kinds.setdefault(kind, []).append(file)
        if len(kinds) > 1:
            names = first_few(files[0].name for files in kinds.values())
            raise SpkidError(f"{folder}: holds several sets of embeddings ({names}); give one file")
        for kind, files in kinds.items():
            return [file for file in files if file.stem == kind] or files
    return []


def read_archives(files: list[Path], labelled: bool) -> Corpus:
    """Read vectors, with the speakers in the `utt2spk` beside them."""
    folder = files[0].parent
    vectors: dict[str, Array] = {}
    for file in files:
        for name, vector in _read_scp(file) if file.suffix.lower() == ".scp" else _read_ark(file):
            if vectors.setdefault(name, vector) is not vector:
                raise SpkidError(f"{file}: '{name}' is listed twice")
    names, source = list(vectors), files[0] if len(files) == 1 else folder
    if not names:
        raise SpkidError(f"{source}: holds no embeddings")
    size = len(vectors[names[0]])
    if odd := [name for name, vector in vectors.items() if len(vector) != size or not size]:
        raise SpkidError(
            f"{source}: '{names[0]}' has {size} values, but these have another number or none: "
            + first_few(odd)
        )
    speakers = _second_fields(folder / "utt2spk", "utterance speaker")
    if labelled and (lacking := [name for name in names if name not in speakers]):
        raise SpkidError(
            f"{folder / 'utt2spk'}: no speaker for {first_few(lacking)}"
            if speakers
            else f"{source}: no utt2spk beside it names the speakers; copy one there"
        )
    sessions = _second_fields(folder / "segments", SEGMENTS)
    utterances = [
        Utterance(
            f"{source}: {name}",
            speakers.get(name, ""),
            sessions.get(name) or _session(name),
            name=name,
        )
        for name in names
    ]
    embeddings = finite_vectors(np.stack(list(vectors.values())), names, source)
    return Corpus(folder.resolve().name, "Kaldi embeddings", utterances, embeddings)


def _second_fields(path: Path, form: str) -> dict[str, str]:
    entries = read_list(path, form) if path.exists() else {}
    return {name: fields[0] for name, (_, fields) in entries.items()}


def _session(name: str) -> str | None:
    """The video or chapter in the names that recipes give to VoxCeleb and LibriSpeech."""
    return (match[1] or match[2]) if (match := _SESSION.fullmatch(name)) else None


def _read_ark(path: Path) -> Iterator[tuple[str, Array]]:
    data = path.read_bytes()
    at = 3 * data.startswith(b"\xef\xbb\xbf")
    while key := _KEY.match(data, at):
        name = unicodedata.normalize("NFC", key[1][:1000].decode(errors="backslashreplace"))
        vector, at = _vector(data, key.end(), f"{path}: {name[:80]!r}")
        yield name, vector
    if data[at:].strip():
        raise SpkidError(f"{path}: is cut short or no Kaldi archive, from byte {at:,}")


def _read_scp(path: Path) -> Iterator[tuple[str, Array]]:
    @cache
    def archive(text: str) -> tuple[bytes, bool]:
        """A folder that was moved keeps its arks beside the scp, which names their old place."""
        file = locate(text, path.parent, Path())
        has_moved = not os.path.isfile(file)  # noqa: PTH113
        file = path.parent / file.name if has_moved else file
        if not os.path.isfile(file):  # noqa: PTH113
            raise SpkidError(f"{path}: {text} is no file, and none of that name lies beside it")
        return file.read_bytes(), has_moved

    for name, (where, (entry,)) in read_list(path, "utterance path").items():
        if entry.endswith("|"):
            raise SpkidError(f"{where}: spkid runs no commands here; write the vectors to an ark")
        place = _PLACE.fullmatch(entry)
        assert place
        (data, has_moved), at = archive(place[1]), int(place[2] or 0)
        if has_moved and at and not data.endswith(name.encode() + b" ", 0, at):
            raise SpkidError(f"{where}: {place[1]} is missing, and the ark beside it is another")
        yield name, _vector(data, at, where)[0]


def _vector(data: bytes, at: int, where: str) -> tuple[Array, int]:
    """The vector, or the matrix of one row, that starts here; and where it ends."""
    try:
        if match := _BINARY.match(data, at):
            rows, size = struct.unpack("<II", (match[2] or b"\1\0\0\0") + match[3])
            vector = np.frombuffer(data, f"<{match[1].decode().lower()}", size, match.end())
            end = match.end() + vector.nbytes
        elif match := _TEXT.match(data, at):
            rows, end = len(match[1].splitlines()), match.end()
            vector = np.array(match[1].split(), float)
        elif data.startswith(b"\0BCM", at):
            raise SpkidError(f"{where}: is compressed; copy it with copy-feats --compress=false")
        else:
            raise ValueError
    except SpkidError:
        raise
    except (ValueError, OverflowError):
        raise SpkidError(f"{where}: is cut short, or is no Kaldi vector") from None
    if rows > 1:
        raise SpkidError(f"{where}: holds {rows:,} frames, and not one vector for the utterance")
    return vector, end
