"""Read the text files that users write."""

import unicodedata
from pathlib import Path

from spkid.errors import SpkidError


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with its accents composed so that equal names compare equal."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SpkidError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    except OSError as error:
        raise SpkidError(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise SpkidError(f"{path}: not UTF-8 text (it holds NUL bytes); save the file as UTF-8")
    return unicodedata.normalize("NFC", text)
