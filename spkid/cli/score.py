"""`spkid score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option, switch


def score(
    scores: Annotated[
        list[Path],
        typer.Argument(metavar="SCORES...", help="Score files: Kaldi, VoxSRC, SRE10 or CSV."),
    ],
    key: Annotated[
        Path | None, option("TRIALS", "The trial list, unless the score file holds labels.")
    ] = None,
    as_json: Annotated[
        bool, switch("--json", "Print an object for each file, one a line.")
    ] = False,
    out: Annotated[Path | None, option("DIR", "Also write a report here.")] = None,
    overwrite: options.Overwrite = False,
    dcf: Annotated[
        Texts, option("P[,C_miss,C_fa]", "Another operating point. May be repeated.")
    ] = None,
    metric: Annotated[str, option("NAME", "Compare by eer (the default) or min_dcf10.")] = "eer",
    seed: Annotated[int, option("N", "Of the resamples. Default: 0.")] = 0,
) -> None:
    """Measure score files against a trial list's key, and compare them."""
    scored = spkid.score(
        scores, key, out=out, overwrite=overwrite, dcf=dcf or (), metric=metric, seed=seed
    )
    if as_json:
        for figures in scored.figures:
            print(json.dumps(figures, allow_nan=False))
    else:
        from spkid.report import print_figures, print_summary

        print_summary(scored.rows["results"], scored.facts)
        for figures in scored.figures:
            print_figures(figures)
        if scored.report:
            print(f"\nReport: {scored.report}")
