"""Phones in time: as a file lists them, and as they lie in an utterance."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from spkid.compute import Array
from spkid.errors import SpkidError

SILENCE = "sil"
OVERLAP = 0.0101  # seconds: a start and a duration may each be rounded to 10 ms
OVERRUN = 0.05  # seconds past the audio's end: aligners count whole frames
BRIEF = 0.015  # seconds: no speech has phones as short as this on average


class Unit(NamedTuple):
    name: str
    per_second: float | None  #: None for the audio's sample rate


SECONDS, SAMPLES, HTK = Unit("seconds", 1), Unit("samples", None), Unit("units of 100 ns", 1e7)


class Phones(NamedTuple):
    """An utterance's segments, in order."""

    times: Array  #: (segments, 2): the start and the end, in seconds
    labels: Array


@dataclass(frozen=True)
class Alignment:
    """The segments of one recording or utterance, with the file's own times and lines."""

    path: Path
    unit: Unit
    lines: Array
    times: Array
    labels: Array

    @classmethod
    def of(cls, path: Path, unit: Unit, entries: Iterable[tuple[int, float, float, str]]) -> Self:
        """From each segment's line, start, end and label. Those of no length are left out."""
        kept: list[tuple[int, float, float, str]] = []
        slack = OVERLAP * (unit.per_second or 16_000)
        for entry in entries:
            line, start, end, _ = entry
            if not 0 <= start <= end < np.inf:
                raise SpkidError(
                    f"{path}, line {line}: a segment cannot run from {start:.10g} to {end:.10g}"
                )
            if start == end:
                continue
            if kept and (start <= kept[-1][1] or start < kept[-1][2] - slack):
                raise SpkidError(
                    f"{path}, line {line}: out of order: this segment starts at {start:.10g}, "
                    f"before that of line {kept[-1][0]} ends at {kept[-1][2]:.10g}; "
                    "list each segment once, in order of time"
                )
            kept.append(entry)
        if not kept:
            raise SpkidError(f"{path}: holds no segments; label its audio, or remove the file")
        lines, starts, ends, labels = zip(*kept, strict=True)
        return cls(path, unit, np.array(lines), np.column_stack([starts, ends]), np.array(labels))

    def in_seconds(self, seconds: float, rate: int, audio: str) -> Phones:
        """The segments, if they fit audio of that length and sample rate."""
        times = self.times / (self.unit.per_second or rate)
        unit = self.unit.name + f" at {rate:,} Hz" * (self.unit is SAMPLES)
        remedy = f"this file's times must be in {unit}, and belong to that audio"
        for late in np.flatnonzero(times[:, 1] > seconds + OVERRUN)[:1]:
            raise SpkidError(
                f"{self.path}, line {self.lines[late]}: the segment ends at "
                f"{times[late, 1]:.6g} s, past the end of {audio} at {seconds:.6g} s; {remedy}"
            )
        # A .PHN file covers its audio, which may have been resampled since. Others need not.
        is_brief = np.diff(times).mean() < BRIEF
        if times[-1, 1] < 0.6 * seconds < np.inf and (is_brief or self.unit is SAMPLES):
            raise SpkidError(
                f"{self.path}, line {self.lines[-1]}: the last segment ends at "
                f"{times[-1, 1]:.6g} s of the {seconds:.6g} s of {audio}, "
                f"so the time unit seems wrong; {remedy}"
            )
        return Phones(times, self.labels)
