"""Curves, intervals and histograms as Vega-Lite specifications, at the size of a paper's column."""

from collections.abc import Iterable, Sequence
from typing import Any

from spkid.report.axes import Axis
from spkid.report.parts import Figure, Row, grouped, printable
from spkid.report.style import COLOURS, DASHES, GREY, LIT, SHAPES, Spec, styled

_LIT, _UNLIT = {"filter": "datum.lit"}, {"filter": "!datum.lit"}
_ENDS = ("low", "high")
STEP = {"window": [{"op": "row_number", "as": "step"}]}
_SYSTEM = {"field": "system", "type": "nominal", "title": "System"}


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
    note = {"signal": "grey ? 'Others are grey' : ''"}
    legend: Spec = {"title": note if crowded else None, "values": {"expr": "named"}}
    domain = list(series) or {"expr": "named"}
    return [
        {"field": "series", "type": "nominal", "scale": {"domain": domain, "range": values}}
        | {"legend": legend}
        for values in (colours, DASHES, SHAPES)
    ]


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
    most = max(most, len(series) or (LIT if len(names) > len(COLOURS) else len(names)))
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
        panel = {"description": title, "transform": [only], "encoding": encoding, "layer": layers}
        panels.append(panel | {"width": size[0]} | ({"title": title} if title else {}))
    steps = [{"flatten": fields}, STEP, *_probits(x)]
    body = {"transform": steps, "concat": panels, "columns": columns, "spacing": 14}
    widest = (40 if joined and not points else 25) + 5.5 * max(map(len, names), default=0)
    legend: Spec = {"columns": max(1, int((size[0] + 20) * min(columns, len(panels)) / widest))}
    if joined:
        marker = {"symbolSize": 70, "symbolStrokeWidth": 0}
        legend |= marker if points else {"symbolSize": 500, "symbolType": "stroke"}
    kept = [
        {k: line[k] for k in ("system", "series", "panel", *fields) if k in line} for line in lines
    ]
    return Figure(name, caption, styled(body, *size, legend), kept, most)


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
    return Figure(name, caption, styled(body, 300, 0, {"columns": 3}), lines, len(series))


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
        "transform": [_LIT, STEP, {"flatten": ["low", "high", "share"]}],
        "facet": {"field": "series", "type": "nominal", "sort": order, "title": None},
        "columns": 3,
        "spacing": 16,
        "spec": {"mark": {"type": "rect", "opacity": 0.62}, "encoding": encoding, "width": 290},
        "resolve": {"scale": {"x": "independent", "y": "independent"}},
    }
    return Figure(name, caption, styled(body, 290, 130, {"symbolOpacity": 0.62}), lines, LIT)
