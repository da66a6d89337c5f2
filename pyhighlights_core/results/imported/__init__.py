"""Predictions that another tool made, read from a table and stored as a run."""
