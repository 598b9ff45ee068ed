"""Figures whose cells are shaded by their values: confusion matrices, grids and spectrograms."""

from collections.abc import Sequence

from spkid.report.axes import Axis
from spkid.report.charts import STEP
from spkid.report.parts import Figure, Row, printable
from spkid.report.style import Spec, styled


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
    encoding["color"] |= {"legend": {"values": [0, 5, 20, 50, 100]}}
    body = {"transform": [{"flatten": fields}], "mark": "rect", "encoding": encoding, "width": side}
    lines = [{"system": system, "series": printable(system), **data}] * bool(cells)
    return Figure(name, caption, styled(body | {"height": side}, side, side, {}), lines, 1)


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
    # With one field for both, the legend would be a row of dots.
    seamless = {"color": shade, "stroke": shade | {"field": "edge", "legend": None}}
    layers: list[Spec] = [{"mark": {"type": "rect", "strokeWidth": 0.6}, "encoding": seamless}]
    if x.kind == "ordinal":
        halo = {"type": "text", "fontSize": 10, "stroke": "white", "strokeWidth": 2.5}
        text = {"text": {"field": "z", "type": "quantitative", "format": ".0f"}}
        layers += [{"mark": m, "encoding": text} for m in (halo, halo | {"strokeWidth": 0})]
    order = {"field": "step", "op": "min"}
    body = {
        "transform": [STEP, {"flatten": ["x", "y", "z"]}, {"calculate": "datum.z", "as": "edge"}],
        "facet": {"field": "panel", "type": "nominal", "sort": order, "title": None},
        "columns": max(1, 660 // size[0]),
        "spec": {"encoding": encoding, "layer": layers, "width": size[0], "height": size[1]},
        "resolve": {"axis": {"x": "independent" if x.kind == "ordinal" else "shared"}},
    }
    kept = [line | {"series": "", "panel": printable(line["panel"])} for line in lines]
    return Figure(name, caption, styled(body, *size, {}), kept, 1)
