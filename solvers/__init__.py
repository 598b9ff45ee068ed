"""The built-in solvers and their peers, each written against the public plugin API alone."""

from .bmrm import BMRM
from .cosine import Cosine
from .cvm import CVM
from .dualcd import DualCD
from .fobos import FOBOS
from .pegasos import Pegasos
from .plda import PLDA

__all__ = ["BMRM", "CVM", "FOBOS", "PLDA", "Cosine", "DualCD", "Pegasos"]
