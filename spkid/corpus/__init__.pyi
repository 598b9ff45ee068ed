from .activity import find_speech
from .audio import Clip
from .load import join_split, load_corpus
from .model import Corpus, Utterance
from .synthetic import SyntheticUtterance, synthetic_voices

__all__ = [
    "Clip",
    "Corpus",
    "SyntheticUtterance",
    "Utterance",
    "find_speech",
    "join_split",
    "load_corpus",
    "synthetic_voices",
]
