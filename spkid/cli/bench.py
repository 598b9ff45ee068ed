"""`spkid bench`."""

from typing import Annotated

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option


def bench(
    corpus: options.Source = None,
    test: Annotated[str | None, option("CORPUS", "Test on this, and enrol all of CORPUS.")] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    preset: options.Preset = None,
    features: options.Features = None,
    reducers: Annotated[Texts, option("A,B", "Default: mpca,pfa,mlfa. A+B is a chain.")] = None,
    solvers: Annotated[
        Texts, option("A,B", "Default: pegasos,bmrm,fobos,cvm. 'bmrm[C=0.1,1]' adds an axis.")
    ] = None,
    norm: options.Norm = None,
    augment: options.Augment = None,
    tune: options.Tune = None,
    fuse: options.Fuse = None,
    background: Annotated[
        str | None, option("CORPUS", "Other speakers, who help to fit features and reducers.")
    ] = None,
    strangers: Annotated[
        str | None, option("CORPUS | SHARE", "Test the open set on these, or on a share like 0.2.")
    ] = None,
    populations: Annotated[
        Texts, option("10,100", "Smaller populations to try; 'all' for none.")
    ] = None,
    samples: Annotated[
        Texts, option("5,20", "Fewer samples a speaker to try; 'all' for none.")
    ] = None,
    repeats: Annotated[
        int | None,
        option("N", "Draws of each population, and runs of each convergence curve. Default: 3."),
    ] = None,
    durations: options.Durations = None,
    noise: options.Noise = None,
    snrs: options.Snrs = None,
    metric: Annotated[
        str | None, option("NAME", "Rank and tune by accuracy (the default), eer or min_dcf10.")
    ] = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    scheduler: options.Scheduler = None,
    fresh: options.Fresh = False,
    skip_unreadable: options.SkipUnreadable = None,
    run_commands: options.RunCommands = False,
) -> None:
    """Compare systems on a corpus, and write CSV tables and an HTML report."""
    options.conclude(spkid.bench(**locals()))
