"""The one HTML file that holds a report and all that it needs."""

import jinja2
import vl_convert

from spkid.report.charts import stamped
from spkid.report.latex import latex
from spkid.report.parts import Figure, Page


def render(page: Page) -> str:
    """It loads nothing from elsewhere, and its own policy forbids it to."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spkid.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["figure"] = lambda item: isinstance(item, Figure)
    names = page.named()
    has_charts = any(isinstance(item, Figure) for item in names)
    return environment.get_template("page.html").render(
        page=page,
        names=names,
        numbers={system: number for number, system in enumerate(page.systems)},
        latex=latex,
        stamped=stamped,
        vega=vl_convert.javascript_bundle() if has_charts else "",  # type: ignore[call-arg]
    )
