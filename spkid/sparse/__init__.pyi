from .activation import activations
from .baselines import KernelPAClassifier, KNNClassifier
from .smoothed import sl0
from .srnbs import SRNBSClassifier

__all__ = ["KNNClassifier", "KernelPAClassifier", "SRNBSClassifier", "activations", "sl0"]
