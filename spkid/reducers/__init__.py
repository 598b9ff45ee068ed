"""Reducers, as scikit-learn transformers."""

import lazy_loader

# The names in __init__.pyi load on first use, so that WCCN starts without factor_analyzer.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
