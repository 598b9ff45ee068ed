from .base import NoReduction
from .factors import Adequacy, FactorModel, HeywoodWarning, adequacy
from .lda import LDA, WCCN
from .mlfa import MLFA
from .mpca import MPCA
from .pca import PCA
from .pfa import PFA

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
