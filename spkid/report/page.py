"""A report's parts, and the one HTML file that holds them and all that they need."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import vl_convert


class Column(NamedTuple):
    """`style` is a format such as ".1%" for numbers, and None for text."""

    key: Any
    title: str
    style: str | None = None
    group: str = ""
    bar: bool = False

    def text(self, value: Any) -> str:
        if pd.isna(value):
            return "" if self.style is None else "–"
        if self.style == "seconds":  # three digits, and no exponent
            return f"{value:.{max(0, 2 - math.floor(math.log10(max(value, 1e-3))))}f}"
        return str(value) if self.style is None else format(value, self.style).removesuffix("%")


@dataclass(frozen=True)
class Table:
    """Shown only while the section's `control` is at `choice`, if that is set."""

    caption: str
    columns: list[Column]
    rows: list[dict[Any, Any]]
    choice: str | None = None
    filterable: bool = False


class Chart(NamedTuple):
    """A Vega-Lite specification for each choice in the section's menu, all of the data "rows"."""

    views: dict[str, dict[str, Any]]
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class Figure:
    """Charts, stacked under one caption."""

    caption: str
    charts: list[Chart]


@dataclass(frozen=True)
class Control:
    """A menu that picks the view of a section's charts, or one of its tables."""

    label: str
    options: dict[str, str]
    value: str


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    text: str
    figures: list[Figure] = field(default_factory=list)
    chart_control: Control | None = None
    tables: list[Table] = field(default_factory=list)
    table_control: Control | None = None
    code: str = ""


def render(title: str, lead: list[str], warnings: list[str], sections: list[Section]) -> str:
    """The page. It loads nothing from elsewhere, and its own policy forbids it to."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spkid.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["missing"] = pd.isna
    has_charts = any(section.figures for section in sections)
    return environment.get_template("page.html").render(
        title=title,
        lead=lead,
        warnings=warnings,
        sections=sections,
        vega=vl_convert.javascript_bundle() if has_charts else "",  # type: ignore[call-arg]
    )
