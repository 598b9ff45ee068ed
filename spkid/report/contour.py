"""A pitch track as a picture."""

from collections.abc import Callable

import numpy as np
import vl_convert
from numpy.typing import NDArray

from spkid.report.axes import Axis
from spkid.report.parts import printable
from spkid.report.style import COLOURS, Spec, styled, to_svg

WIDTH = 720
POINTS = 4000  # at most, in a panel
FORMATS: dict[str, Callable[[str], str | bytes]] = {
    ".svg": str,
    ".pdf": vl_convert.svg_to_pdf,
    ".png": lambda svg: vl_convert.svg_to_png(svg, scale=2),
}


def contour(track: NDArray[np.float64], title: str, suffix: str) -> str | bytes:
    """Draw f0 above strength. The track's rows are time, f0 and strength.

    Of a long track it draws evenly spaced frames, and says so.
    """
    step = max(-(-track.shape[1] // POINTS), 1)
    time, f0, strength = track[:, ::step].round(4).tolist()
    seconds = Axis("time", "Time (s)").position("time", [0, max(time, default=0) or 0.01])
    hertz = Axis("f0", "f0 (Hz)").position("f0", [f for f in f0 if f] or [50, 800])
    dots = {"type": "circle", "size": 12 if len(time) < 1000 else 5, "opacity": 1}
    line = {"type": "line", "strokeWidth": 1, "strokeJoin": "round"}
    panels: list[Spec] = [
        {
            "transform": [{"filter": "datum.f0 > 0"}],
            "mark": dots | {"color": COLOURS[0]},
            "encoding": {"x": seconds | {"axis": seconds["axis"] | {"title": None}}, "y": hertz},
            "height": 220,
        },
        {
            "mark": (line if step == 1 else dots) | {"color": COLOURS[1]},
            "encoding": {"x": seconds, "y": Axis("", "Strength").position("strength", [0, 1])},
            "height": 100,
        },
    ]
    body = {
        "data": {"values": [{"time": time, "f0": f0, "strength": strength}]},
        "transform": [{"flatten": ["time", "f0", "strength"]}],
        "title": {"text": printable(title), "limit": WIDTH}
        | ({"subtitle": f"One frame in {step:,}"} if step > 1 else {}),
        "vconcat": [panel | {"width": WIDTH} for panel in panels],
        "spacing": 10,
    }
    return FORMATS[suffix](to_svg(styled(body, WIDTH, 220, {})))
