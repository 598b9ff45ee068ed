"""Let one user's processes on a machine take turns."""

import os
import tempfile
from pathlib import Path

import filelock

from spkid.harness.running.code import digest


def turn_at(subject: object) -> filelock.BaseFileLock:
    """A lock that is the same wherever `subject` prints the same."""
    home = os.path.expanduser("~")  # noqa: PTH111  (a container's user may have no name or home)
    return filelock.FileLock(Path(tempfile.gettempdir(), f"spkid-{digest(home, subject)}.lock"))
