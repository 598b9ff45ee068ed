"""Progress bars, on stderr."""

import sys

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn


def progress_bars(shown: bool) -> Progress:
    """A notebook claims to be a terminal but cannot redraw, so there they print only at the end."""
    console = Console(stderr=True, force_jupyter=False, force_terminal=sys.stderr.isatty())
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    return Progress(*columns, console=console, disable=not shown, refresh_per_second=2)
