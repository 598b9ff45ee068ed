"""Corpora: audio, manifests, layouts and the synthetic voices."""

from spkid.corpus.activity import find_speech
from spkid.corpus.audio import Clip
from spkid.corpus.load import join_split, load_corpus
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.synthetic import SyntheticUtterance, synthetic_voices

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
