from .binding import Bound, bind
from .lists import read_trials
from .model import Trials
from .scores import read_scores
from .speakers import trial_speakers
from .writing import score_files

__all__ = ["Bound", "Trials", "bind", "read_scores", "read_trials", "score_files", "trial_speakers"]
