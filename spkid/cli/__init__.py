"""The `spkid` command: one thin module for each subcommand."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from spkid import __version__
from spkid.cli import (
    bench,
    cache,
    digits,
    enroll,
    identify,
    inspect,
    phones,
    pitch,
    plugins,
    report,
    score,
    verify,
)
from spkid.errors import SpkidError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(bench.bench)
app.command()(verify.verify)
app.command()(score.score)
app.command()(phones.phones)
app.command()(digits.digits)
app.command()(inspect.inspect)
app.command()(enroll.enroll)
app.command()(identify.identify)
app.command()(pitch.pitch)
app.command()(report.report)
app.command()(cache.cache)
app.add_typer(plugins.app, name="plugins")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"spkid {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Benchmark features, reducers and SVM solvers for speaker identification."""


def main() -> None:
    """Exit with 0 on success, 1 if some cell failed, and 2 on bad input."""
    gc.set_threshold(100_000)  # the libraries' imports make many objects, and little garbage
    atexit.register(gc.freeze)  # nor is there any use in looking for it at the end
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that we clean up
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="spkid")
    except SpkidError as error:
        print(f"spkid: {error}", file=sys.stderr)
        sys.exit(2)
