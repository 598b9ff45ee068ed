"""Figures as Vega-Lite specifications, at the size of a paper's columns."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple, Self

from spkid.report.metrics import Metric
from spkid.report.parts import Figure, Row, grouped, printable

Spec = dict[str, Any]

# Okabe and Ito's colours, which the colour-blind can tell apart. Shapes and dashes repeat them.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
DASHES = [[1, 0], [6, 2], [2, 2], [8, 2, 2, 2], [4, 4]]
LIT = 6  # the systems that a crowded chart colours
GREY = "#c4c9cf"
_LIT, _UNLIT = {"filter": "datum.lit"}, {"filter": "!datum.lit"}
_ENDS = ("low", "high")
_STEP = {"window": [{"op": "row_number", "as": "step"}]}
_SYSTEM = {"field": "system", "type": "nominal", "title": "System"}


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
        [n / 10 for n in range(10, 100)],
    ):
        ticks = [float(f"{step}e{power}") for power in range(-12, 12) for step in steps]
        if len(ticks := [tick for tick in ticks if low <= tick <= high]) >= 3:
            break
    return ticks or [low]


def line(system: str, records: Iterable[Row], x: Axis, y: Axis, **labels: str) -> Row:
    """One system's points, with their limits. `labels` may name its "series" and "panel"."""
    points = [
        (a, b, r) for r in records if (a := x.read(r)) is not None and (b := y.read(r)) is not None
    ]
    found = {"system": system, "x": [p[0] for p in points], "y": [p[1] for p in points]}
    if points and f"{y.key}_low" in points[0][2]:
        found |= {end: [y.read(p[2], f"_{end}") for p in points] for end in _ENDS}
    labels = {"series": system, "panel": ""} | labels
    return found | {key: printable(text) for key, text in labels.items()}


def _styles(series: Sequence[str], crowded: bool, colours: Sequence[str] = COLOURS) -> list[Spec]:
    """Colour, dash and shape: fixed if `series` lists them all, else in the order of naming."""
    legend: Spec = {"title": "Others are grey" if crowded else None, "values": {"expr": "named"}}
    domain = list(series) or {"expr": "named"}
    return [
        {"field": "series", "type": "nominal", "scale": {"domain": domain, "range": values}}
        | {"legend": legend}
        for values in (colours, DASHES, SHAPES)
    ]


def _spec(body: Spec, width: int, height: int, legend: Spec) -> Spec:
    small = {"labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": "normal"}
    config = {
        "font": "Helvetica, Arial, Liberation Sans, sans-serif",
        "aria": False,
        "view": {"continuousWidth": width, "continuousHeight": height, "stroke": "#8c959f"},
        "axis": small
        | {"gridColor": "#ebedf0", "domain": False, "tickColor": "#8c959f", "tickSize": 4}
        | {"labelOverlap": "greedy", "labelSeparation": 3, "labelFlush": False}
        | {"labelAngle": 0, "labelLimit": 460},
        "legend": small
        | {"labelLimit": 460, "titleColor": "#57606a", "symbolLimit": 0, "offset": 12}
        | {"symbolOpacity": 1, "orient": "bottom"}
        | legend,
        "title": {"anchor": "start", "frame": "group", "fontSize": 11, "limit": 460},
        "header": {"labelFontSize": 11, "labelFontWeight": "bold", "labelAnchor": "start"}
        | {"labelPadding": 4, "labelLimit": 460},
    }
    return {"data": {"name": "lines"}, **body, "config": config, "background": "white"}


def curves(
    name: str,
    caption: str,
    lines: Sequence[Row],
    x: Axis,
    y: Axis,
    *,
    peers: Sequence[Row] = (),
    series: Sequence[str] = (),
    size: tuple[int, int] = (360, 270),
    columns: int = 1,
    points: bool = True,
    limits: str = "",
    guide: Sequence[Row] = (),
    most: int = 0,
) -> Figure:
    """Lines in panels.

    A panel's axes are long enough for the `peers` of the same panel too, so that figures compare.
    `limits` draws each point's as an "area" or a "rule". `guide` is a reference line.
    """
    lines = [line for line in lines if line["x"]]
    names = {line["series"] for line in lines}
    most = most or len(series) or LIT
    colour, dash, shape = _styles(series, len(names) > most)
    tooltip = [_SYSTEM, x.tooltip("x"), y.tooltip("y")]
    path = {"detail": _SYSTEM, "order": {"field": "step", "type": "quantitative"}}
    stroke = {"type": "line", "clip": True, "strokeJoin": "round"}
    fields = ["x", "y", *(_ENDS if limits else ())]
    layers: list[Spec] = []

    def draw(which: Spec, mark: Spec, **encoding: Any) -> None:
        layers.append({"transform": [which], "mark": mark, "encoding": encoding})

    if guide:
        mark = stroke | {"color": "#57606a", "strokeWidth": 1, "strokeDash": [3, 3]}
        values = [point | {"step": step} for step, point in enumerate(guide)]
        layers.append({"data": {"values": values}, "transform": _probits(x), "mark": mark})
        layers[-1]["encoding"] = {"order": path["order"]}
    joined = any(len(line["x"]) > 1 for line in lines)
    if joined:
        draw(_UNLIT, stroke | {"color": GREY, "strokeWidth": 1}, **path, tooltip=[_SYSTEM])
    else:
        draw(_UNLIT, {"type": "point", "filled": True, "color": "#a5acb4"}, tooltip=tooltip)
    if limits:
        mark = {"type": limits, "opacity": 0.1 if limits == "area" else 0.5}
        ends = {"y": {"field": "low", "type": "quantitative"}, "y2": {"field": "high"}}
        draw(_LIT, mark, **ends, color=colour, detail=_SYSTEM)
    if joined:
        mark = stroke | {"strokeWidth": 1.6}
        draw(_LIT, mark, **path, color=colour, strokeDash=dash, tooltip=[_SYSTEM])
    if points:
        mark = {"type": "point", "filled": True, "size": 30 if joined else 70, "opacity": 1}
        draw(_LIT, mark, color=colour, shape=shape, tooltip=tooltip)

    panels = []
    for title, own in grouped(lines, lambda line: line["panel"]).items():
        alike = own + [line for line in peers if line["panel"] == title]
        encoding = {
            "x": x.position("x", (value for line in alike for value in line["x"])),
            "y": y.position(
                "y", (v for line in alike for f in fields[1:] for v in line.get(f, ()))
            ),
        }
        only = {"filter": {"field": "panel", "oneOf": [title]}}
        panel = {"transform": [only], "encoding": encoding, "layer": layers}
        panels.append(panel | {"width": size[0]} | ({"title": title} if title else {}))
    steps = [{"flatten": fields}, _STEP, *_probits(x)]
    body = {"transform": steps, "concat": panels, "columns": columns, "spacing": 14}
    widest = (40 if joined and not points else 25) + 5.5 * max(map(len, names), default=0)
    legend: Spec = {"columns": max(1, int((size[0] + 20) * min(columns, len(panels)) / widest))}
    if joined:
        marker = {"symbolSize": 70, "symbolStrokeWidth": 0}
        legend |= marker if points else {"symbolSize": 500, "symbolType": "stroke"}
    kept = [
        {k: line[k] for k in ("system", "series", "panel", *fields) if k in line} for line in lines
    ]
    return Figure(name, caption, _spec(body, *size, legend), kept, most)


def _probits(axis: Axis) -> list[Spec]:
    """Rates of 0 and 1 lie infinitely far out; 40 deviations is as good."""
    return [
        {"calculate": f"clamp(quantileNormal(datum.{f} / 100), -40, 40)", "as": f"probit_{f}"}
        for f in ("x", "y")
        if axis.kind == "probit"
    ]


def forest(
    name: str,
    caption: str,
    rows: Sequence[Row],
    axis: Axis,
    series: Sequence[str] = ("",),
    colours: Sequence[str] = COLOURS,
    zero: bool = False,
) -> Figure:
    """A point and an interval for each row, a system to a line, in the colour of its "series"."""
    lines = [
        {"system": row["system"], "label": printable(row["system"]), "x": value}
        | {"series": row["series"] if any(series) else ""}
        | {end: value if (at := axis.read(row, f"_{end}")) is None else at for end in _ENDS}
        for row in rows
        if (value := axis.read(row)) is not None
    ]
    styles = _styles(series, False, colours)
    colour, _, shape = (style if any(series) else style | {"legend": None} for style in styles)
    values = [line[key] for line in lines for key in ("x", *_ENDS)] + [0] * zero
    labels: Spec = {"title": None, "ticks": False, "labelOverlap": False, "labelPadding": 6}
    shared: Spec = {
        "y": {"field": "label", "type": "nominal", "sort": None, "axis": labels},
        "color": colour,
        "opacity": {"condition": {"test": "datum.lit", "value": 1}, "value": 0.2},
        "tooltip": [_SYSTEM, axis.tooltip("x")],
    }
    step = 15
    if len({line["system"] for line in lines}) < len(lines):
        shared["yOffset"] = {"field": "series", "type": "nominal", "scale": {"domain": series}}
        labels |= {"ticks": True, "grid": True, "tickBand": "extent"}
        step += 6 * len(series)
    x = axis.position("x", values)
    ends = {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    layers: list[Spec] = [
        {"mark": {"type": "rule", "strokeWidth": 1.4}, "encoding": shared | ends},
        {"mark": {"type": "point", "filled": True, "size": 45}}
        | {"encoding": shared | {"x": x, "shape": shape}},
    ]
    if zero:
        rule = {"type": "rule", "color": "#57606a", "strokeDash": [3, 3]}
        layers.insert(0, {"data": {"values": [{"x": 0}]}, "mark": rule, "encoding": {"x": x}})
    body = {"layer": layers, "width": 300, "height": {"step": step, "for": "position"}}
    return Figure(name, caption, _spec(body, 300, 0, {"columns": 3}), lines, len(series))


def histograms(name: str, caption: str, lines: list[Row], title: str) -> Figure:
    """A panel for each lit system. Its lines hold a "kind", and bins: "low", "high", "share"."""
    kinds = list(dict.fromkeys(line["kind"] for line in lines))
    colours = {"domain": kinds, "range": COLOURS[:2]}
    encoding = {
        "x": {"field": "low", "type": "quantitative", "title": title}
        | {"scale": {"zero": False, "nice": False}, "axis": {"tickCount": 5, "grid": False}},
        "x2": {"field": "high"},
        "y": {"field": "share", "type": "quantitative", "title": "Share of its kind (%)"}
        | {"axis": {"tickCount": 4, "grid": False, "labelFlush": True}},
        "y2": {"datum": 0},
        "color": {"field": "kind", "type": "nominal", "scale": colours, "title": None},
    }
    order = {"field": "step", "op": "min"}
    body = {
        "transform": [_LIT, _STEP, {"flatten": ["low", "high", "share"]}],
        "facet": {"field": "series", "type": "nominal", "sort": order, "title": None},
        "columns": 3,
        "spacing": 16,
        "spec": {"mark": {"type": "rect", "opacity": 0.62}, "encoding": encoding, "width": 290},
        "resolve": {"scale": {"x": "independent", "y": "independent"}},
    }
    return Figure(name, caption, _spec(body, 290, 130, {"symbolOpacity": 0.62}), lines, LIT)


def stamped(spec: Spec, stamp: str) -> Spec:
    """With small print in a corner."""
    style = {"orient": "top", "anchor": "end", "fontSize": 9, "fontWeight": "normal", "offset": 3}
    return spec | {"title": {"text": stamp, "color": "#57606a", **style}} if stamp else spec


def heat_map(name: str, caption: str, system: str, cells: Sequence[Row], x: str, y: str) -> Figure:
    """One system's square matrix. A cell has "x", "y", its "share" in per cent, and "times"."""
    fields = ["x", "y", "share", "times"]
    data = {field: [cell[field] for cell in cells] for field in fields}
    names = sorted({*data["x"], *data["y"]})
    side = min(max(14 * len(names), 280), 900)
    encoding: Spec = {
        field: {"field": field, "type": "nominal", "title": title, "scale": {"domain": names}}
        | {"axis": {"labelAngle": angle, "labelOverlap": False, "labelLimit": 90, "ticks": False}}
        for field, title, angle in (("x", x, -90), ("y", y, 0))
    }
    shade = {"field": "share", "type": "quantitative", "title": "Share of its row (%)"}
    encoding["tooltip"] = [
        *({"field": field, "title": title} for field, title in (("y", y), ("x", x))),
        *(shade, {"field": "times", "type": "quantitative", "title": "Times"}),
    ]
    encoding["color"] = shade | {"scale": {"type": "sqrt", "scheme": "blues", "domain": [0, 100]}}
    body = {"transform": [{"flatten": fields}], "mark": "rect", "encoding": encoding, "width": side}
    lines = [{"system": system, "series": printable(system), **data}] * bool(cells)
    return Figure(name, caption, _spec(body | {"height": side}, side, side, {}), lines, 1)


def tiles(
    name: str, caption: str, lines: Sequence[Row], x: Axis, y: Axis, z: Axis, size: tuple[int, int]
) -> Figure:
    """A grid of shades for each "panel". Lines hold lists "x", "y" and "z".

    Ordinal axes' cells show their values. `z.ticks` may fix the ends of the shades.
    """
    encoding: Spec = {}
    for field, axis in (("x", x), ("y", y)):
        levels = list(axis.ticks) or sorted({value for line in lines for value in line[field]})
        shown = {"values": levels[:: 1 if axis.ticks else 20 if field == "x" else 5]}
        scale = {"domain": levels, "reverse": field == "y"}
        encoding[field] = {"field": field, "type": "ordinal", "title": axis.title}
        encoding[field] |= {"scale": scale, "axis": shown}
    shades = {"scheme": "viridis"} | ({"domain": z.ticks, "clamp": True} if z.ticks else {})
    shade = {"field": "z", "type": "quantitative", "title": z.title, "scale": shades}
    seamless = {"color": shade, "stroke": shade}
    layers: list[Spec] = [{"mark": {"type": "rect", "strokeWidth": 0.6}, "encoding": seamless}]
    if x.kind == "ordinal":
        halo = {"type": "text", "fontSize": 10, "stroke": "white", "strokeWidth": 2.5}
        text = {"text": {"field": "z", "type": "quantitative", "format": ".0f"}}
        layers += [{"mark": m, "encoding": text} for m in (halo, halo | {"strokeWidth": 0})]
    order = {"field": "step", "op": "min"}
    body = {
        "transform": [_STEP, {"flatten": ["x", "y", "z"]}],
        "facet": {"field": "panel", "type": "nominal", "sort": order, "title": None},
        "columns": max(1, 660 // size[0]),
        "spec": {"encoding": encoding, "layer": layers, "width": size[0], "height": size[1]},
        "resolve": {"axis": {"x": "independent" if x.kind == "ordinal" else "shared"}},
    }
    kept = [line | {"series": "", "panel": printable(line["panel"])} for line in lines]
    return Figure(name, caption, _spec(body, *size, {}), kept, 1)
