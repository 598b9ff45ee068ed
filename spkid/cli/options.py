"""The options that several commands share, and the end of a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from spkid.harness.output.finish import Benchmark


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


Texts = list[str] | None
Source = Annotated[
    str | None,
    typer.Argument(
        metavar="[CORPUS | STUDY.toml]",
        help="A folder of speakers, a CSV manifest, a Kaldi directory, .npz or ark/scp embeddings, "
        "synthetic[speakers=N], or a study file. Default: the synthetic voices.",
    ),
]
Out = Annotated[Path | None, option("DIR", "Default: a new folder under results/.")]
Overwrite = Annotated[bool, switch("--overwrite", "Replace a run in DIR.")]
Preset = Annotated[
    str | None,
    option("paper|best", "The paper's grid, or our best system. Other flags come first."),
]
Features = Annotated[
    Texts, option("A,B", "Default: pitch,mfcc. A+B joins two; onnx:FILE is a neural model.")
]
Augment = Annotated[
    int | None, option("N", "Also fit reducers on N copies with other rooms and microphones.")
]
Norm = Annotated[
    Texts,
    option("A,B", "none (the default), tnorm or asnorm; add +calibrate for likelihood ratios."),
]
Tune = Annotated[
    Texts, option("C,n_components", "Choose these parameters on held-out training speech.")
]
Fuse = Annotated[
    Texts, option("AXIS", "Also fuse systems along features, reducers, solvers, norm or all.")
]
Durations = Annotated[Texts, option("1,2,5", "Also test on speech cut to these seconds.")]
Noise = Annotated[
    Texts, option("A,B", "Also test in these noises: white, autoregressive, files or folders.")
]
Snrs = Annotated[Texts, option("20,10,0", "The noises' signal-to-noise ratios, in dB.")]
Channel = Annotated[
    Literal["A", "B"] | None,
    typer.Option(metavar="A|B", case_sensitive=False, help="Default: the one talker's."),
]
Seed = Annotated[int | None, option("N", "Of splits, solvers and resamples. Default: 0.")]
Jobs = Annotated[int | None, option("N", "Threads within a cell. Default: all cores.")]
Timeout = Annotated[float | None, option("SECONDS", "After which a cell fails. Default: 3600.")]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on this Dask cluster.")]
Fresh = Annotated[bool, switch("--fresh", "Compute and time anew what the cache holds.")]
SkipUnreadable = Annotated[
    bool | None, switch("--skip-unreadable", "Go on without the files that cannot be read.")
]
RunCommands = Annotated[
    bool,
    switch("--run-commands", "Let a shell run the commands in wav.scp that spkid cannot read."),
]


def conclude(run: "Benchmark") -> None:
    """Print a run's summary. Exit with 1 if some cell failed."""
    from spkid.report import print_summary

    print_summary(run.results, run.facts)
    print(f"Report: {run.report}")
    if (run.results["status"] == "failed").any():
        raise typer.Exit(1)
