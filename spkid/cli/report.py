"""`spkid report`."""

from pathlib import Path
from typing import Annotated

import typer

import spkid


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The folders that the runs wrote.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write the page here, with every figure as SVG and PDF and every table as LaTeX. "
            "Default: for one run its own folder, and the page alone; for several, a new folder "
            "under results/.",
        ),
    ] = None,
    export: Annotated[
        bool | None,
        typer.Option(help="Write the figures and tables, or don't, whatever --out is."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files of the same names.")
    ] = False,
) -> None:
    """Rebuild a run's report from its CSV files, export it for a paper, or compare runs."""
    page = spkid.rebuild_report(*runs, out=out, export=export, overwrite=overwrite)
    print(f"Report: {page}")
