"""Classification by sparse representation: arrays in, arrays out."""

from spkid.sparse.activation import activations
from spkid.sparse.classifiers import KernelPAClassifier, KNNClassifier, SRNBSClassifier
from spkid.sparse.smoothed import sl0

__all__ = ["KNNClassifier", "KernelPAClassifier", "SRNBSClassifier", "activations", "sl0"]
