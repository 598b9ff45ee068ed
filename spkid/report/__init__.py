"""Tables in; CSV, charts and HTML out."""

import lazy_loader

# The names in __init__.pyi load on first use, so that a summary is printed without the page's code.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
