"""Corpora: the five columns, readers, loaders and preprocessing steps."""
