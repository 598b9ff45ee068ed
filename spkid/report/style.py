"""The look that all figures share, and their drawing as SVG."""

import textwrap
from typing import Any

Spec = dict[str, Any]

# Okabe and Ito's colours, which the colour-blind can tell apart, with wine for their pale yellow.
# Shapes and dashes repeat them.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255"]
SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
DASHES = [[1, 0], [6, 2], [2, 2], [8, 2, 2, 2], [4, 4]]
LIT = 6  # the systems that a crowded chart colours
GREY = "#c4c9cf"


def styled(body: Spec, width: int, height: int, legend: Spec) -> Spec:
    """A whole specification, in the report's fonts and colours."""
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


def to_svg(spec: Spec) -> str:
    import vl_convert  # slow to import

    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def stamped(spec: Spec, stamp: str, caption: str = "") -> Spec:
    """With small print: under the caption if there is one, and else in a corner."""
    if caption:
        title = {"text": textwrap.wrap(caption, 64), "fontSize": 12, "limit": 0, "offset": 8}
        small = {"subtitle": stamp, "subtitleFontSize": 10, "subtitleColor": "#57606a"}
        return spec | {"title": title | (small if stamp else {})}
    style = {"orient": "top", "anchor": "end", "fontSize": 9, "fontWeight": "normal", "offset": 3}
    return spec | {"title": {"text": stamp, "color": "#57606a", **style}} if stamp else spec
