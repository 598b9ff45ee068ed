"""Reducers, as scikit-learn transformers."""

from spkid.reducers.base import NoReduction
from spkid.reducers.factors import Adequacy, FactorModel, HeywoodWarning, adequacy
from spkid.reducers.lda import LDA, WCCN
from spkid.reducers.mlfa import MLFA
from spkid.reducers.mpca import MPCA
from spkid.reducers.pca import PCA
from spkid.reducers.pfa import PFA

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
