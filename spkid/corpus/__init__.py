"""Corpora: audio, manifests, layouts and the synthetic voices."""

from spkid.corpus.audio import Clip
from spkid.corpus.load import join_split, load_corpus
from spkid.corpus.model import Corpus, Utterance
from spkid.corpus.synthetic import SyntheticUtterance, synthetic_voices

__all__ = [
    "Clip",
    "Corpus",
    "SyntheticUtterance",
    "Utterance",
    "join_split",
    "load_corpus",
    "synthetic_voices",
]
