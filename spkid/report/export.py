"""A page's figures and tables as files for a paper."""

from collections.abc import Iterator

import vl_convert

from spkid.report.charts import stamped
from spkid.report.latex import latex
from spkid.report.parts import Figure, Page


def export_names(page: Page) -> list[str]:
    """The files of `exports`, in its order, without the work of drawing them."""
    return [
        path
        for item, name in page.named().items()
        for path in (
            (f"figures/{name}.svg", f"figures/{name}.pdf")
            if isinstance(item, Figure)
            else (f"tables/{name}.tex",)
        )
    ]


def exports(page: Page) -> Iterator[str | bytes]:
    """Every figure as SVG and PDF, and every table as LaTeX."""
    for item, name in page.named().items():
        if isinstance(item, Figure):
            spec = stamped(item.complete(), page.stamp)
            yield (svg := vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
            yield vl_convert.svg_to_pdf(svg)
        else:
            yield str(latex(item, name, page.stamp))
