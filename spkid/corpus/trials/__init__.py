"""Trial lists and score files."""

from spkid.corpus.trials.binding import Bound, bind
from spkid.corpus.trials.lists import read_trials
from spkid.corpus.trials.model import Trials
from spkid.corpus.trials.scores import read_scores
from spkid.corpus.trials.speakers import trial_speakers
from spkid.corpus.trials.writing import score_files

__all__ = ["Bound", "Trials", "bind", "read_scores", "read_trials", "score_files", "trial_speakers"]
