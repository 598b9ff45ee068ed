"""A chart's axes: what each reads from a record, its scale, and its ticks."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple, Self

from spkid.report.metrics import Metric
from spkid.report.parts import Row
from spkid.report.style import Spec


class Axis(NamedTuple):
    """Shows the records' `key` times `scale`. `kind` is linear, log, probit (of %) or ordinal."""

    key: str
    title: str
    kind: str = "linear"
    ticks: Sequence[Any] = ()
    scale: int = 1
    note: str = ""

    @classmethod
    def of(cls, metric: Metric) -> Self:
        return cls(metric.key, metric.title, scale=metric.scale, note=metric.note)

    def read(self, record: Row, suffix: str = "") -> Any:
        """The value to draw, or None if it has no place on this axis."""
        value = record.get(self.key + suffix)
        if value is None or self.kind == "ordinal":
            return value
        if not math.isfinite(value) or (self.kind == "log" and value <= 0):
            return None
        return float(f"{value * self.scale:.5g}")

    def tooltip(self, field: str) -> Spec:
        title = f"{self.title} {self.note}".strip()
        if self.kind == "ordinal":
            return {"field": field, "type": "ordinal", "title": title}
        return {"field": field, "type": "quantitative", "title": title, "format": ".4~r"}

    def position(self, field: str, values: Iterable[Any]) -> Spec:
        """The encoding of an axis that is long enough for `values`."""
        axis: Spec = {"title": [self.title, self.note] if self.note else self.title}
        if self.kind == "ordinal":
            scale: Spec = {"domain": list(self.ticks), "padding": 0.2}
            axis["grid"] = True
            return {"field": field, "type": "ordinal", "scale": scale, "axis": axis}
        ticks = list(self.ticks)
        if self.kind == "probit":
            ticks = [NormalDist().inv_cdf(tick / 100) for tick in ticks]
            axis["labelExpr"] = "format(100 * cumulativeNormal(datum.value), '.2~r')"
            scale, field = {"domain": [ticks[0], ticks[-1]], "padding": 2}, f"probit_{field}"
        else:
            known = [value for value in values if value is not None] or [1]
            low, high = min(known), max(known)
            if low == high:
                low, high = sorted([0.9 * low, 1.1 * high or 1])
            if self.kind == "log" and not ticks:
                ticks = _log_ticks(low, high)
            scale = {"type": self.kind, "domain": [low, high], "padding": 8}
            axis["format"] = "~e" if self.kind == "log" and low < 1e-5 else ",~r"
        axis |= {"values": ticks} if ticks else {"tickCount": 5}
        scale |= {"nice": False} | ({} if self.kind == "log" else {"zero": False})
        return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}


def _log_ticks(low: float, high: float) -> list[float]:
    for steps in (
        (1,),
        (1, 3),
        (1, 2, 5),
        (1, 1.5, 2, 3, 5, 7),
        range(1, 10),
        [n / 2 for n in range(2, 20)],
        [n / 5 for n in range(5, 50)],
        [n / 10 for n in range(10, 100)],
    ):
        ticks = [float(f"{step}e{power}") for power in range(-12, 12) for step in steps]
        if len(ticks := [tick for tick in ticks if low <= tick <= high]) >= 3:
            break
    return ticks or [low]
