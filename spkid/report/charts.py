"""Line charts whose axes a menu can change, as Vega-Lite specifications."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from spkid.report.page import Chart

# Okabe and Ito's colours, which the colour-blind can tell apart. Shapes and dashes repeat them.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [4, 4]]


class Axis(NamedTuple):
    """The columns that an axis can show, with their titles."""

    titles: Mapping[str, str]
    log: bool = False
    ticks: Sequence[float] = ()


class LineChart:
    """One look for many panels, with a view for each column that the `menu` axis can show.

    Rows hold `series`, the axes' columns and, for a band, `<column>_low` and `<column>_high`.
    """

    def __init__(self, x: Axis, y: Axis, series: Sequence[str], menu: str = "y") -> None:
        self._x, self._y, self._menu = x, y, menu

        def by_series(values: Sequence[Any]) -> dict[str, Any]:
            cycled = [values[index % len(values)] for index in range(len(series))]
            return {"domain": list(series), "range": cycled}

        picked = alt.selection_point(name="picked", fields=["series"], bind="legend")

        def faded(full: float) -> Any:
            return alt.when(picked).then(alt.value(full)).otherwise(alt.value(full / 8))

        columns = 4 if max(map(len, series)) < 9 else 2
        legend = {"title": None, "orient": "bottom", "columns": columns, "labelLimit": 170}
        legend |= {"symbolOpacity": 1, "symbolStrokeWidth": 0}
        base = alt.Chart().encode(
            color=alt.Color("series:N", scale=by_series(COLOURS), legend=legend)
        )
        band = base.mark_area().encode(opacity=faded(0.08))
        line = base.mark_line(strokeWidth=1.6).encode(
            strokeDash=alt.StrokeDash("series:N", scale=by_series(DASHES), legend=legend),
            opacity=faded(0.9),
        )
        titles = {**x.titles, **y.titles}
        values = [
            alt.Tooltip(f"{key}:Q", title=title, format=".4~r") for key, title in titles.items()
        ]
        points = base.mark_point(filled=True, size=36).encode(
            shape=alt.Shape("series:N", scale=by_series(SHAPES), legend=legend),
            opacity=faded(1),
            tooltip=[alt.Tooltip("series:N", title="Solver"), *values],
        )
        self._template = (
            alt.layer(band, line, points.add_params(picked), data=alt.NamedData("rows"))
            .properties(width="container", height=190)
            .configure(font="system-ui, sans-serif")
            .configure_axis(gridColor="#e8e8e8", titleFontWeight="normal", labelFlush=False)
            .configure_title(anchor="start", fontSize=12, frame="group")
            .configure_view(stroke=None)
            .to_json(validate=False)
        )

    def panel(self, title: str, rows: pd.DataFrame, peers: pd.DataFrame) -> Chart:
        """A chart of `rows`, on axes wide enough for `peers` too, so that panels compare."""
        views, shown = {}, ["series"]
        listed = {"values": list(rows["series"].unique())}  # the colours stay those of all series
        template = json.loads(self._template)
        for layer in template["layer"]:
            for channel in layer["encoding"].values():
                if "legend" in channel:
                    channel["legend"] |= listed
        for x in self._x.titles:
            for y in self._y.titles:
                band, *layers = template["layer"]
                limits = [f"{y}_low", f"{y}_high"] if f"{y}_low" in rows else []
                encoding = {
                    "x": _position(self._x, x, peers[[x]]),
                    "y": _position(self._y, y, peers[[y, *limits]]),
                }
                if limits:
                    edges = {"y": encoding["y"] | {"field": limits[0]}, "y2": {"field": limits[1]}}
                    layers.insert(0, band | {"encoding": band["encoding"] | edges})
                view = template | {"title": title, "encoding": encoding, "layer": layers}
                views[y if self._menu == "y" else x] = view
                shown += [x, y, *limits]
        records = rows[list(dict.fromkeys(shown))].to_json(orient="records", double_precision=7)
        return Chart(views, json.loads(records))


def _position(axis: Axis, column: str, extent: pd.DataFrame) -> dict[str, Any]:
    values = extent.stack().dropna()
    values = values[values > 0] if axis.log else values
    low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
    if low == high:
        low, high = 0.9 * low, 1.1 * high or 1.0
    ticks = list(axis.ticks)
    if axis.log and not ticks:
        steps = (1,) if high > 200 * low else (1, 3) if high > 20 * low else (1, 2, 5)
        ticks = [float(f"{step}e{power}") for power in range(-7, 7) for step in steps]
        ticks = [tick for tick in ticks if low <= tick <= high] or [float(f"{low * 1.05:.2g}")]
    return {
        "field": column,
        "type": "quantitative",
        "title": axis.titles[column],
        "scale": {"type": "log" if axis.log else "linear", "domain": [low, high], "padding": 8},
        "axis": {"format": ",~r", "labelOverlap": True}
        | ({"values": ticks} if ticks else {"tickCount": 5}),
    }
