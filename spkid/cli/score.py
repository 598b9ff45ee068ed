"""`spkid score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option, switch

if TYPE_CHECKING:
    from spkid.harness.verification.scoring import Scored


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
        _print(scored)


def _print(scored: "Scored") -> None:
    from spkid.report import print_summary
    from spkid.report.metrics import CALIBRATION, DETECTION, Metric
    from spkid.report.parts import printable

    print_summary(scored.results, scored.facts)
    for figures in scored.figures:
        row = dict(figures)
        print(f"\n{printable(row['path'])}")
        for kind, metrics in (("min", DETECTION), ("act", CALIBRATION)):
            costs = list(row[f"{kind}_dcf"].items())[sum(bool(m.note) for m in metrics) :]
            more = []
            for point, cost in costs:
                prior, miss, false_alarm = [*point.split(","), "1", "1"][:3]
                note = f"C_miss={miss}, C_fa={false_alarm}, P_tar={prior}"
                more.append(Metric(point, f"{kind}DCF", ".3f", note))
                row[point] = cost
            if kind == "act":
                print("  If the scores are natural-log likelihood ratios:")
            for metric in (*metrics[:-1], *more, metrics[-1]):
                column = metric.column(interval=f"{metric.key}_low" in row)
                cell = column.cell(row)
                value = "inf" if row[metric.key] is None else cell.text
                print(f"  {metric.title:<22}{value:>8} {cell.interval:<18}{metric.note}".rstrip())
    if scored.report:
        print(f"\nReport: {scored.report}")
