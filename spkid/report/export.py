"""A page's figures and tables as files for a paper."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from spkid.errors import SpkidError, unknown
from spkid.report.latex import latex
from spkid.report.parts import Figure, Page, printable
from spkid.report.style import stamped, to_svg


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
    import vl_convert

    for item, name in page.named().items():
        if isinstance(item, Figure):
            yield (svg := to_svg(stamped(item.complete(), page.stamp)))
            yield vl_convert.svg_to_pdf(svg)
        else:
            yield str(latex(item, name, page.stamp))


def figure_svg(
    page: Page, name: str, *, systems: Collection[str] = (), title: str | None = None
) -> str:
    """One figure under its caption, for a document that gives it none.

    Parameters
    ----------
    name : str
        As `spkid report --out` names its file, without the extension.
    systems : list of str, optional
        The only systems to draw.
    title : str, optional
        In the place of the caption.
    """
    figures = {own: item for item, own in page.named().items() if isinstance(item, Figure)}
    if name not in figures:
        raise SpkidError(unknown("figure", name, figures))
    figure = figures[name]
    drawn = {line["system"] for line in figure.lines}
    for system in sorted({*systems} - drawn):
        raise SpkidError(f"{name}: {unknown('system', system, drawn)}")
    if systems:
        lines = [line for line in figure.lines if line["system"] in systems]
        figure = replace(figure, lines=lines, most=len(lines))
    caption = printable(figure.caption if title is None else title)
    spec = figure.complete()
    if "concat" in spec:  # a screen is wider than a paper's column
        spec["columns"] = 2
    return to_svg(stamped(spec, page.stamp, caption))
