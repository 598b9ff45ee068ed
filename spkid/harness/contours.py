"""A recording's pitch track, as CSV and as a picture."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spkid.corpus.audio import Clip
from spkid.errors import SpkidError
from spkid.features.tracker import PitchTrack, stream_pitch
from spkid.harness.output.folder import check_folder, write_folder

HEADER = "time,f0,strength\n"


def recording_pitch(audio: Path, channel: int | None) -> Iterator[PitchTrack]:
    """About a minute of the track at a time."""
    try:
        yield from stream_pitch(Clip(audio, channel=channel).pieces())
    except SpkidError as error:
        # The reader's advice on two talkers is for a corpus.
        advised = re.sub(r"name one, as in .*", "name one with --channel A or B", str(error))
        raise SpkidError(advised) from error


def csv_rows(track: PitchTrack) -> str:
    return "".join(
        f"{time:.2f},{f'{f0:.2f}' if f0 else 0},{strength:.3f}\n"
        for time, f0, strength in np.transpose(track).tolist()
    )


def check_plot(plot: Path, *, overwrite: bool) -> None:
    """Refuse, before any work, a picture that could not or should not be written."""
    from spkid.report.contour import FORMATS  # slow to import, and needed only for a picture

    if plot.suffix.lower() not in FORMATS:
        raise SpkidError(f"cannot draw {plot}: its name must end in one of {', '.join(FORMATS)}")
    check_folder(plot.parent, [plot.name], overwrite=overwrite, flag="--plot")


def write_plot(plot: Path, tracks: list[PitchTrack], title: str) -> None:
    from spkid.report.contour import contour

    picture = contour(np.concatenate(tracks, axis=1), title, plot.suffix.lower())
    write_folder(plot.parent, {plot.name: picture})
