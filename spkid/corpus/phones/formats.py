"""CTM, TIMIT's .PHN, HTK's .lab and Praat's TextGrid."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from spkid.corpus.phones.model import HTK, SAMPLES, SECONDS, SILENCE, Alignment, Unit
from spkid.corpus.phones.textgrid import read_textgrid
from spkid.errors import SpkidError
from spkid.text import read_lines

#: Of the files that label one recording each. Beside one recording, the first of these is read.
SUFFIXES = (".phn", ".textgrid", ".lab")
Entry = tuple[int, float, float, str]
_STRESSED = re.compile(r"(?i)(A[AEHOWY]|E[HRY]|I[HY]|O[WY]|U[HW])[012]")
_IN_CONTEXT = re.compile(r"[^-+]+-([^-+]+)\+.+")


@cache
def _phone(label: str) -> str:
    """Without HTK's context, Kaldi's place in the word, and ARPAbet's stress."""
    label = re.sub(r"(?<=.)_[BEIS]$", "", _IN_CONTEXT.sub(r"\1", label.strip()))
    return label[:-1] if _STRESSED.fullmatch(label) else label or SILENCE


def read_labels(path: Path, tier: str | None = None) -> Alignment:
    """A .PHN, .lab or TextGrid file. `tier` names a TextGrid's tier of phones."""
    suffix = path.suffix.lower()
    unit = {".phn": SAMPLES, ".lab": HTK}.get(suffix, SECONDS)
    entries = read_textgrid(path, tier) if unit is SECONDS else _spans(path, unit)
    return Alignment.of(path, unit, ((n, a, b, _phone(label)) for n, a, b, label in entries))


def read_ctm(path: Path) -> dict[tuple[str, str], Alignment]:
    """Each recording's or utterance's segments, by its name and channel."""
    entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for line, (name, channel, *rest) in _lines(path, "name channel start duration phone"):
        start, length = (_time(path, line, text, SECONDS) for text in rest[:2])
        if length:
            entries[name, channel].append((line, start, start + length, _phone(rest[2])))
    if not entries:
        raise SpkidError(f"{path}: holds no segments")
    return {key: Alignment.of(path, SECONDS, own) for key, own in entries.items()}


def _spans(path: Path, unit: Unit) -> Iterator[Entry]:
    for line, (start, end, label, *_) in _lines(path, "start end phone"):
        yield line, _time(path, line, start, unit), _time(path, line, end, unit), label


def _lines(path: Path, layout: str) -> Iterator[tuple[int, list[str]]]:
    """Further fields, such as a confidence, are allowed."""
    for line, text in read_lines(path):
        if text.startswith((";;", "#")):
            continue
        if len(fields := text.split()) < len(layout.split()):
            raise SpkidError(
                f"{path}, line {line}: expected '{layout}', parted by spaces or tabs, "
                f"but found '{text[:80]}'"
            )
        yield line, fields


def _time(path: Path, line: int, text: str, unit: Unit) -> float:
    try:
        time = float(text)
    except ValueError:
        time = None
    if time is None or (unit is not SECONDS and not time.is_integer()):
        form = "a number such as 0.25" if unit is SECONDS else "a whole number"
        raise SpkidError(
            f"{path}, line {line}: '{text[:40]}' is no time in {unit.name}; write {form}"
        )
    return time
