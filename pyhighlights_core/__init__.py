"""Highlights Workbench: audit a labelled corpus, train select-then-predict models, read their highlights.

The names in `__init__.pyi` are the Python API, and keep working in later releases. Everything else may move.
Each is imported on first use, so that a command loads only the libraries that it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
