"""Corpora: audio, manifests, layouts and the synthetic voices."""

import lazy_loader

# The names in __init__.pyi load on first use, so that score files are read without audio libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
