"""`spkid pitch`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from spkid.cli.options import Channel, option, switch


def pitch(
    audio: Annotated[Path, typer.Argument(metavar="AUDIO", help="A recording of any length.")],
    channel: Channel = None,
    plot: Annotated[Path | None, option("FILE", "Also draw it, as .svg, .pdf or .png.")] = None,
    overwrite: Annotated[bool, switch("--overwrite", "Replace FILE.")] = False,
) -> None:
    """Print a recording's pitch as CSV: time,f0,strength. f0 is 0 where unvoiced."""
    from spkid.harness import contours

    if plot:
        contours.check_plot(plot, overwrite=overwrite)
    tracks, header = [], contours.HEADER
    for track in contours.recording_pitch(audio, "AB".index(channel) if channel else None):
        is_read, header = _print(header + contours.csv_rows(track)), ""
        if plot:
            tracks.append(track)
        elif not is_read:
            return
    if plot:
        contours.write_plot(plot, tracks, audio.name + (f", channel {channel}" if channel else ""))


def _print(text: str) -> bool:
    """Whether anyone still reads. Once the pipe is closed, the rest goes nowhere."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True
