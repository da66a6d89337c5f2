"""Highlights Workbench: audit a labelled corpus, train select-then-predict models, read their highlights."""
