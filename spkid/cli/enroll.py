"""`spkid enroll`."""

from pathlib import Path
from typing import Annotated

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import Texts, option, switch
from spkid.errors import first_few
from spkid.text import counted


def enroll(
    corpus: Annotated[str, typer.Argument(metavar="CORPUS", help="Audio, as for bench.")],
    model: Annotated[Path, option("FILE", "The model to write.")],
    add: Annotated[bool, switch("--add", "Add to the model that FILE holds.")] = False,
    speaker: Annotated[str | None, option("NAME", "Who speaks in all of CORPUS.")] = None,
    overwrite: Annotated[bool, switch("--overwrite", "Replace FILE.")] = False,
    background: Annotated[
        str | None, option("CORPUS", "Other speakers, who help it to know a stranger.")
    ] = None,
    preset: Annotated[str | None, option("best", "The default.")] = None,
    features: Annotated[Texts, option("A+B", "Default: the best system's.")] = None,
    reducers: Annotated[Texts, option("A+B", "Default: wccn.")] = None,
    solvers: Annotated[Texts, option("A", "Default: cvm[C=10].")] = None,
    norm: Annotated[Texts, option("A", "none (the default), tnorm or asnorm.")] = None,
    augment: options.Augment = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    skip_unreadable: options.SkipUnreadable = None,
    run_commands: options.RunCommands = False,
) -> None:
    """Train a system on a corpus's speakers, and write it as one model file."""
    done = spkid.enroll(**locals())
    added = counted(done.utterances, "new utterance")
    print(f"{model}: {len(done.speakers):,} speakers, after {added}")
    print(f"New: {first_few(done.new_speakers, 10) or 'nobody'}")
    print(f"System: {done.system}")
    for warning in done.warnings:
        print(f"Note: {warning}")
