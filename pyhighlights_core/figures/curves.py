"""Learning curves."""

from itertools import cycle

import pandas as pd
import plotly.graph_objects as go

from pyhighlights_core.figures.theme import GREY, SERIES, styled

_DASHES = ("solid", "dash", "dot", "dashdot")


def curve_figure(curves: pd.DataFrame, column: str, target: float | None = None) -> go.Figure:
    """`column` by epoch, one line per seed, with a star on the epoch that is kept."""
    figure = go.Figure()
    for (seed, rows), colour, dash in zip(curves.groupby("seed", sort=False), cycle(SERIES), cycle(_DASHES)):
        kept = rows["epoch"] == rows["best_epoch"].iloc[-1]
        figure.add_scatter(
            x=rows["epoch"],
            y=rows[column],
            name=f"Seed {seed}",
            mode="lines+markers",
            line={"color": colour, "dash": dash},
            marker={
                "size": [14 if star else 4 for star in kept],
                "symbol": ["star" if star else "circle" for star in kept],
            },
        )
    if target is not None:
        figure.add_hline(target, line={"color": GREY, "dash": "dot"}, annotation_text="target")
        figure.update_yaxes(tickformat=".0%")
    figure.update_yaxes(rangemode="tozero")
    figure.update_xaxes(title="Epoch", dtick=max(1, int(curves["epoch"].max()) // 6))
    return styled(figure, height=240)
