"""The one HTML file that holds a report and all that it needs."""

import os
from contextlib import suppress
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path

import jinja2

from spkid.report.charts import stamped
from spkid.report.latex import latex
from spkid.report.parts import Figure, Page

GENERATOR = '<meta name="generator" content="spkid">'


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
        generator=GENERATOR,
        names=names,
        numbers={system: number for number, system in enumerate(page.systems)},
        latex=latex,
        stamped=stamped,
        vega=_vega() if has_charts else "",
    )


def _vega() -> str:
    """Bundling takes a second or two. Being code, it is kept with the bytecode, not in a cache
    that others may share."""
    kept = Path(cache_from_source(__file__)).with_name(f"vega-{version('vl-convert-python')}.js")
    with suppress(OSError):
        return kept.read_text(encoding="utf-8")
    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        draft = kept.with_suffix(f".{os.getpid()}")
        draft.write_text(bundle, encoding="utf-8")
        draft.replace(kept)
    return bundle
