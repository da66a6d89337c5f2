"""Plotly figures from frames, shared by the pages and the report."""
