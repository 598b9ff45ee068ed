"""`spkid verify`."""

from typing import Annotated

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option


def verify(
    corpus: options.Source = None,
    trials: Annotated[str | None, option("FILE", "A Kaldi, VoxCeleb, SRE10 or CSV list.")] = None,
    background: Annotated[
        str | None, option("CORPUS", "Other speakers, from whom everything is learned.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    preset: options.Preset = None,
    features: options.Features = None,
    reducers: Annotated[Texts, option("A,B", "Default: none. A+B is a chain.")] = None,
    solvers: Annotated[
        Texts, option("A,B", "Default: cosine; with a background, plda and dualcd too.")
    ] = None,
    norm: options.Norm = None,
    augment: options.Augment = None,
    tune: options.Tune = None,
    fuse: options.Fuse = None,
    durations: options.Durations = None,
    noise: options.Noise = None,
    snrs: options.Snrs = None,
    metric: Annotated[
        str | None, option("NAME", "Rank and tune by eer (the default) or min_dcf10.")
    ] = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    scheduler: options.Scheduler = None,
    fresh: options.Fresh = False,
    skip_unreadable: options.SkipUnreadable = None,
    run_commands: options.RunCommands = False,
) -> None:
    """Score a trial list with each system, and write the scores, tables and a report."""
    options.conclude(spkid.verify(**locals()))
