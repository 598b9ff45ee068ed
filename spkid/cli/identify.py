"""`spkid identify`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import option, switch


def identify(
    audio: Annotated[list[str], typer.Argument(metavar="AUDIO...", help="Recordings.")],
    model: Annotated[Path, option("FILE", "What spkid enroll wrote.")],
    top: Annotated[int, option("K", "Candidates to list. Default: 3.")] = 3,
    threshold: Annotated[
        float | None, option("X", "The least score to accept. Default: 0.")
    ] = None,
    closed_set: Annotated[bool, switch("--closed-set", "Never answer with a stranger.")] = False,
    channel: options.Channel = None,
    as_json: Annotated[bool, switch("--json", "Print one JSON object a line.")] = False,
) -> None:
    """Name the speaker of each recording, or say that it is none of the model's."""
    if closed_set and threshold is not None:
        raise spkid.SpkidError("give --threshold or --closed-set, and not both")
    recognizer = spkid.Recognizer(model, top=top, threshold=threshold or 0, closed_set=closed_set)
    unread = []
    for found in recognizer.identify_files(audio, "AB".index(channel) if channel else None):
        if isinstance(found, spkid.SpkidError):
            unread.append(str(found))
            continue
        ranked = ", ".join(f"{speaker} {score:+.1f}" for speaker, score in found.candidates)
        line = f"{found.path}: {found.speaker or f'<{found.status}>'}  {ranked}".rstrip()
        print(json.dumps(found.as_dict()) if as_json else line)
        if found.warning:
            print(f"{found.path}: {found.warning}", file=sys.stderr)
    if unread:
        raise spkid.SpkidError("\n  ".join(unread))
