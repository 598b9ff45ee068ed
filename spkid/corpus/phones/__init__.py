"""Phone labels: their files, which utterance each belongs to, and TIMIT's protocol."""

from spkid.corpus.phones.finding import Labelling, find_labels
from spkid.corpus.phones.formats import read_ctm, read_labels
from spkid.corpus.phones.model import Alignment, Phones

__all__ = ["Alignment", "Labelling", "Phones", "find_labels", "read_ctm", "read_labels"]
