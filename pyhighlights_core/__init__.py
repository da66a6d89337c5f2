"""Highlights Workbench: audit a labelled corpus, train select-then-predict models, read their highlights."""

__version__ = "0.1.0"
