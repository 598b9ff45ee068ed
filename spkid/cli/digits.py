"""`spkid digits`."""

from typing import Annotated

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option, switch

_CORPUS = typer.Argument(
    metavar="[CORPUS | STUDY.toml]",
    help="A manifest with a text column, a Kaldi directory with a text file, a folder of files "
    "named as in Aurora-2, or a study file. Default: the synthetic voices.",
)
_SYSTEMS = (
    "Default: gmm-hmm,gmm-hmm-multi,sparse,sparse-hybrid. 'sparse[window=20,30]' adds an axis."
)
_PRESET = (
    "One of the paper's experiments: dictionary, sparsity, exemplars, iterations, window, "
    "precision or device."
)


def digits(
    corpus: Annotated[str | None, _CORPUS] = None,
    test: Annotated[
        str | None, option("CORPUS", "Test on this, and train on all of CORPUS.")
    ] = None,
    noise: Annotated[
        str | None, option("DIR", "Holds seen/ and unseen/. Default: synthetic noises.")
    ] = None,
    snrs: Annotated[Texts, option("5,-5", "The signal-to-noise ratios, in dB.")] = None,
    each_noise: Annotated[
        bool | None, switch("--each-noise", "Test in each recording, not in all of them in turn.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    systems: Annotated[Texts, option("A,B", _SYSTEMS)] = None,
    preset: Annotated[str | None, option("NAME", _PRESET)] = None,
    held_out: Annotated[
        bool | None, switch("--held-out", "Test on training speakers and noise alone, to tune.")
    ] = None,
    device: Annotated[
        str | None, option("NAME", "cpu (the default), or cuda with CuPy or PyTorch.")
    ] = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    scheduler: options.Scheduler = None,
    fresh: options.Fresh = False,
    skip_unreadable: options.SkipUnreadable = None,
    run_commands: options.RunCommands = False,
) -> None:
    """Compare exemplar-based and conventional recognisers of digit strings, in noise."""
    options.conclude(spkid.digits(**locals()))
