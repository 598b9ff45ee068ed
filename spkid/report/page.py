"""The one HTML file that holds a report and all that it needs."""

import os
import re
from contextlib import suppress
from importlib.metadata import version

import jinja2
import platformdirs

from spkid.report.latex import latex
from spkid.report.parts import Figure, Page
from spkid.report.run import Run
from spkid.report.single import run_page
from spkid.report.style import stamped

GENERATOR = '<meta name="generator" content="spkid">'


def report_files(run: Run) -> dict[str, str]:
    """The name and text of every file in a run's folder."""
    return run.files() | {"report.html": render(run_page(run))}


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
        example=_example_filter(page.systems),
        vega=_vega() if has_charts else "",
    )


def _example_filter(systems: list[str]) -> str:
    """A word each from the first system's name and the last's, if there are such."""
    words = [re.findall(r"[\w+-]{2,20}", system) for system in systems[:1] + systems[-1:]]
    own = [[word for word in name if not all(word in other for other in words)] for name in words]
    return ", ".join(name[0] for name in own if name)


def _vega() -> str:
    """Bundling takes a second or two. Being code, it is kept in the user's own cache folder, not
    in SPKID_CACHE, which others may share."""
    kept = platformdirs.user_cache_path("spkid") / f"vega-{version('vl-convert-python')}.js"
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
