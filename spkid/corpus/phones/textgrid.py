"""Praat's TextGrid, long or short: both are the same stream of numbers and quoted texts."""

import re
from collections.abc import Iterator
from pathlib import Path

from spkid.errors import SpkidError, first_few
from spkid.text import read_text

Interval = tuple[int, float, float, str]
# A text; a comment; or a word, which is a value if it starts like a number.
_TOKEN = re.compile(r'"(?P<text>(?:[^"]|"")*)"|!.*|\[.*?\]|(?P<number>[-+.]?\d\S*)|[^\s"=]+')
_PHONES = re.compile(r"(?i)(.* - )?(phones?|phonemes?|phon|phn|segments?|mau)")


class _Stream:
    def __init__(self, path: Path) -> None:
        self._path, self.line = path, 1
        self._tokens = self._read(read_text(path, utf16=True))

    def _read(self, content: str) -> Iterator[re.Match[str]]:
        place = 0
        for token in _TOKEN.finditer(content):
            if token.lastgroup:
                self.line += content.count("\n", place, token.start())
                place = token.start()
                yield token

    def _next(self, kind: str) -> str:
        token = next(self._tokens, None)
        if token is None or token[kind] is None:
            raise self.fault(f"expected a {kind}, not {token[0][:40] if token else 'the end'}")
        return token[kind]

    def fault(self, detail: str) -> SpkidError:
        return SpkidError(
            f"{self._path}, line {self.line}: {detail}; save the TextGrid from Praat as a text file"
        )

    def text(self) -> str:
        return self._next("text").replace('""', '"')

    def number(self) -> float:
        try:
            return float(text := self._next("number"))
        except SpkidError:
            raise
        except ValueError:
            raise self.fault(f"{text[:40]} is not a number such as 0.25") from None

    def count(self) -> range:
        if not ((number := self.number()) >= 0 and number.is_integer()):
            raise self.fault(f"{number:g} is not a count")
        return range(int(number))

    def end(self) -> None:
        if next(self._tokens, None):
            raise self.fault("there is more here than the sizes above allow")


def read_textgrid(path: Path, wanted: str | None) -> list[Interval]:
    """The intervals of the wanted tier, or else of the only one that can hold the phones."""
    stream, tiers = _Stream(path), []
    if not stream.text().startswith("ooTextFile") or stream.text() != "TextGrid":
        raise stream.fault("this is no TextGrid")
    stream.number(), stream.number()
    for _ in stream.count():
        kind, name, _, _ = stream.text(), stream.text().strip(), stream.number(), stream.number()
        intervals = []
        for _ in stream.count():
            start = stream.number()
            end = stream.number() if kind == "IntervalTier" else start
            intervals.append((stream.line, start, end, stream.text()))
        if kind == "IntervalTier":
            tiers.append((name, intervals))
    stream.end()
    if wanted:
        fitting = [tier for tier in tiers if tier[0] == wanted]
    else:
        fitting = [tier for tier in tiers if _PHONES.fullmatch(tier[0])]
        fitting = fitting or [tier for tier in tiers if len(tiers) == 1 and "word" not in tier[0]]
    if len(fitting) != 1:
        names = first_few((f"'{name}'" for name, _ in tiers), 10) or "none"
        sought = f"named '{wanted}'" if wanted else "of phones"
        raise SpkidError(
            f"{path}: has {len(fitting) or 'no'} interval tiers {sought}; "
            f"name one with --tier (its interval tiers: {names})"
        )
    return fitting[0][1]
