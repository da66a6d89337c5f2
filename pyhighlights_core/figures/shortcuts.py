"""The shortcut ranking against its shuffled control."""

from typing import Any, Protocol

import pandas as pd
import plotly.graph_objects as go

from pyhighlights_core.figures.theme import BLUE, GREEN, GREY, RED, label, styled

# Each group has a hatching too, so that colour is not the only signal.
_GROUPS = {"Shortcut": (RED, "x"), "To look at": (BLUE, ""), "Evidence": (GREEN, "/"), "Chance or weak": (GREY, ".")}
_GROUP_OF = {"alarm": "Shortcut", "undecided": "To look at", "note": "To look at", "evidence": "Evidence"}
_DRAWN = 12
_LONGEST = 32


class Ranked(Protocol):
    """The audit's `ShortcutResult`, which figures may not import."""

    @property
    def critical_g(self) -> float: ...

    def ranking(self, judgements: Any, most: int) -> pd.DataFrame: ...


def ranking_figure(result: Ranked, judgements: Any) -> go.Figure:
    """A bar for each of the strongest features, and a line at the G that chance reaches."""
    rows, critical = result.ranking(judgements, _DRAWN).head(2 * _DRAWN), result.critical_g
    names = pd.Series([f"{_short(row.feature)} → {_short(row.label)}" for row in rows.itertuples()])
    groups = rows["standing"].map(_GROUP_OF).fillna("Chance or weak")
    figure = go.Figure()
    for group, (colour, hatching) in _GROUPS.items():
        if len(at := rows.index[groups == group]):
            figure.add_bar(
                x=rows["g"][at],
                y=at,
                orientation="h",
                name=group,
                marker={"color": colour, "pattern": {"shape": hatching, "fillmode": "overlay", "fgopacity": 0.3}},
                customdata=names[at],
                hovertemplate="%{customdata}: %{x:,.0f}<extra></extra>",
            )
    line = {"color": GREY, "dash": "dash", "width": 2}
    figure.add_scatter(
        x=[critical, critical], y=[-0.5, len(rows) - 0.5], mode="lines", line=line, name="Reach of chance"
    )
    figure.update_yaxes(tickvals=rows.index, ticktext=names, range=[len(rows) - 0.5, -0.5], automargin=True)
    figure.update_yaxes(showgrid=False, zeroline=False)
    figure.update_xaxes(title="How surely it goes with the class (G-test)", rangemode="tozero", automargin=True)
    return styled(figure.update_layout(barmode="overlay"), height=110 + 26 * len(rows))


def _short(text: object) -> str:
    text = str(text)
    return label(text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…")
