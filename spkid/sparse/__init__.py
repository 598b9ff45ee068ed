"""Classification by sparse representation: arrays in, arrays out."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `activations` starts without scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
