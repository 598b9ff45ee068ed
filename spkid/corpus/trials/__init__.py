"""Trial lists and score files."""

import lazy_loader

# The names in __init__.pyi load on first use, so that a short list is read without Arrow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
