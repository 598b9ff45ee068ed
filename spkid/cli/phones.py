"""`spkid phones`."""

from typing import Annotated

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option

_CORPUS = typer.Argument(
    metavar="[CORPUS | STUDY.toml]",
    help="TIMIT, any corpus of audio with phone labels, or a study file. "
    "Default: the synthetic voices.",
)
_LABELS = "A CTM file, or a folder of .PHN, .TextGrid or .lab files. Default: beside the audio."
_CLASSIFIERS = (
    "Default: sr-nbs-svm,sr-nbs-pa,sr-nbs-pairs,sr-nbs-paper,sr-sl0,knn,pa,svm. "
    "'knn[n_neighbors=5,22]' adds an axis, and 'svm[segments=5000]' limits the training set."
)


def phones(
    corpus: Annotated[str | None, _CORPUS] = None,
    labels: Annotated[str | None, option("FILE | DIR", _LABELS)] = None,
    tier: Annotated[str | None, option("NAME", "The TextGrids' tier of phones.")] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    classifiers: Annotated[Texts, option("A,B", _CLASSIFIERS)] = None,
    preset: Annotated[
        str | None, option("NAME", "tuned (the default), or a paper's: journal or conference.")
    ] = None,
    noise: options.Noise = None,
    snrs: options.Snrs = None,
    training: Annotated[
        Texts, option("A,B", "With noise: clean (the default), matched, multi or pooled.")
    ] = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    scheduler: options.Scheduler = None,
    fresh: options.Fresh = False,
    skip_unreadable: options.SkipUnreadable = None,
    run_commands: options.RunCommands = False,
) -> None:
    """Compare SR-NBS with other classifiers of phone segments, on speakers new to them."""
    options.conclude(spkid.phones(**locals()))
