"""Values that several kinds of list share: paths, times and splits."""

import math
import os
import unicodedata
from pathlib import Path

from spkid.corpus.model import Split
from spkid.errors import SpkidError

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "enrol", "enroll", "enrolment", "enrollment"), "train"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def parse_split(text: str, where: str, needed: bool) -> Split | None:
    split = SPLITS.get(text.strip().lower())
    if needed and split is None:
        raise SpkidError(f"{where}: the split is '{text}', but must be train or test")
    return split


def parse_span(start: str, end: str, where: str) -> tuple[float, float | None]:
    """A segment's times in seconds. No end, or Kaldi's −1, means the end of the file."""
    try:
        first, last = float(start or 0), float(end or -1)
    except ValueError:
        raise SpkidError(f"{where}: start '{start}' and end '{end}' must be seconds") from None
    if not (0 <= first < math.inf and (first < last < math.inf or last == -1)):
        raise SpkidError(f"{where}: a segment cannot run from {first:g} to {last:g} s")
    return first, None if last == -1 else last


def locate(text: str, *folders: Path) -> Path:
    """The file that a list names, whichever system wrote the list; or else its first reading."""
    slashes = text.replace("\\", "/")
    spellings = dict.fromkeys((slashes, text, unicodedata.normalize("NFD", slashes)))
    paths = [folder / name for folder in folders for name in spellings]
    if text.startswith("~/"):
        paths.append(Path(text).expanduser())
    # Unlike Path.is_file, this never raises: reading the file will name the cause.
    return next((path for path in paths if os.path.isfile(path)), paths[0]).absolute()  # noqa: PTH113
