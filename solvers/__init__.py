"""The built-in solvers and their peers, each written against the public plugin API alone."""

from .bmrm import BMRM
from .cosine import Cosine
from .cvm import CVM
from .dualcd import DualCD
from .fobos import FOBOS
from .pegasos import Pegasos

__all__ = ["BMRM", "CVM", "FOBOS", "Cosine", "DualCD", "Pegasos"]
