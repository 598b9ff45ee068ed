"""Text from users' files, and counts in text for users."""

import codecs
import io
import unicodedata
from pathlib import Path

from spkid.errors import SpkidError


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 trial" and "2,000 trials". `many` is for what does not just add an s."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def read_text(path: Path, utf16: bool = False) -> str:
    """A UTF-8 file's text, with its accents composed so that equal names compare equal.

    `utf16` is for formats, such as Praat's, in which a byte-order mark may declare that instead.
    """
    data = _read(path)
    is_wide = utf16 and data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    return _decode(data, path, "utf-16" if is_wide else "utf-8-sig")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The number and text of each line that is not blank, without white space at its ends."""
    lines = map(str.strip, read_text(path).split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def read_utf8(path: Path) -> bytes:
    """`read_text` as bytes, with any line ends. Lists run to gigabytes, nearly all in ASCII."""
    data = _read(path)
    return data if data.isascii() and b"\0" not in data else _decode(data, path).encode()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SpkidError(f"{path}: {error.strerror}") from error


def _decode(data: bytes, path: Path, encoding: str = "utf-8-sig") -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpkidError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    if "\0" in text:
        raise SpkidError(f"{path}: not UTF-8 text (it holds NUL bytes); save the file as UTF-8")
    # Files that were joined end to end each bring their own byte-order mark.
    return unicodedata.normalize("NFC", text.replace("\n\ufeff", "\n"))
