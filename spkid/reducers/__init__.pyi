from .base import NoReduction
from .factors import FactorModel, HeywoodWarning
from .lda import LDA, WCCN
from .mlfa import MLFA
from .mpca import MPCA
from .pca import PCA
from .pfa import PFA
from .suitability import Adequacy, adequacy

__all__ = [
    "LDA",
    "MLFA",
    "MPCA",
    "PCA",
    "PFA",
    "WCCN",
    "Adequacy",
    "FactorModel",
    "HeywoodWarning",
    "NoReduction",
    "adequacy",
]
