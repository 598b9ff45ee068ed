"""Benchmark features, reducers and SVM solvers for speaker identification."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, so that `spkid --help` starts without NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
