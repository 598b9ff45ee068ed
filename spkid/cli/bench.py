"""`spkid bench`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import spkid


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def bench(
    corpus: Annotated[
        str | None,
        typer.Argument(
            metavar="[CORPUS | STUDY.toml]",
            help="A folder of speakers, a CSV manifest, a Kaldi directory, .npz embeddings, "
            "synthetic[speakers=N], or a study file. Default: the synthetic voices.",
        ),
    ] = None,
    test: Annotated[str | None, _option("CORPUS", "Test on this, and enrol all of CORPUS.")] = None,
    out: Annotated[Path | None, _option("DIR", "Default: a new folder under results/.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a run in DIR.")] = False,
    features: Annotated[list[str] | None, _option("A,B", "Default: pitch,mfcc.")] = None,
    reducers: Annotated[
        list[str] | None, _option("A,B", "Default: mpca,pfa,mlfa. A+B is a chain.")
    ] = None,
    solvers: Annotated[
        list[str] | None,
        _option("A,B", "Default: pegasos,bmrm,fobos,cvm. 'bmrm[C=0.1,1]' adds an axis."),
    ] = None,
    norm: Annotated[list[str] | None, _option("A,B", "none (the default) or tnorm.")] = None,
    populations: Annotated[
        list[str] | None, _option("10,100", "Smaller populations to try; 'all' for none.")
    ] = None,
    samples: Annotated[
        list[str] | None, _option("5,20", "Fewer samples a speaker to try; 'all' for none.")
    ] = None,
    repeats: Annotated[
        int | None,
        _option("N", "Draws of each population, and runs of each convergence curve. Default: 3."),
    ] = None,
    seed: Annotated[
        int | None, _option("N", "Of the split, the subsets and the solvers. Default: 0.")
    ] = None,
    jobs: Annotated[int | None, _option("N", "Threads within a cell. Default: all cores.")] = None,
    timeout: Annotated[
        float | None, _option("SECONDS", "After which a cell fails. Default: 3600.")
    ] = None,
) -> None:
    """Compare systems on a corpus, and write CSV tables and an HTML report."""
    run = spkid.bench(
        corpus,
        out=out,
        overwrite=overwrite,
        test=test,
        features=features,
        reducers=reducers,
        solvers=solvers,
        norm=norm,
        populations=populations,
        samples=samples,
        repeats=repeats,
        seed=seed,
        jobs=jobs,
        timeout=timeout,
    )
    from spkid.report import print_summary

    print_summary(run.results, run.facts)
    print(f"Report: {run.report}")
    if (run.results["status"] == "failed").any():
        raise typer.Exit(1)
