"""Read a trial list in any of its forms."""

from pathlib import Path

from spkid.corpus.trials import sre10
from spkid.corpus.trials.columns import Columns
from spkid.corpus.trials.layouts import layouts, only_reading, refuse_repeats, trials_of
from spkid.corpus.trials.model import Trials
from spkid.errors import SpkidError

_FORMS = ("model test label", "label model test", "model test")


def read_trials(path: str | Path) -> Trials:
    """Read a Kaldi, VoxCeleb or SRE10 list, bare pairs, or a CSV file with a header."""
    columns = Columns(Path(path))
    trials = sre10.read_list(columns)
    if trials is None:
        trials = only_reading(
            columns, layouts(columns, _FORMS), lambda one: trials_of(columns, one)
        )
    if not trials.is_named:
        raise SpkidError(f"{path}: no header names the columns enrol and test")
    refuse_repeats(trials)
    return trials
