"""How well a search does, query by query."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pyhighlights_core.figures.theme import BLUE, ORANGE, label, styled

_EDGES = np.array([0, 0.2, 0.4, 0.6, 0.8])
_BANDS = ("0: none found", "to 0.2", "to 0.4", "to 0.6", "to 0.8", "to 1")


def query_scores(scores: Mapping[str, pd.Series], metric: str) -> go.Figure:
    """How many queries each search answers how well."""
    figure, tallest = go.Figure(), 1
    for (name, values), colour, shape in zip(scores.items(), (BLUE, ORANGE), ("", "/"), strict=False):
        counts = np.bincount(np.searchsorted(_EDGES, values), minlength=len(_BANDS))
        tallest = max(tallest, counts.max())
        marker = {"color": colour, "pattern": {"shape": shape, "fillmode": "overlay"}}
        figure.add_bar(x=_BANDS, y=counts, name=label(name), marker=marker, text=counts, textposition="outside")
    figure.update_xaxes(title=f"{metric} of a query", type="category")
    # With room for the number above the tallest bar.
    figure.update_yaxes(title="Queries", range=[0, 1.15 * tallest])
    return styled(figure, 260)
