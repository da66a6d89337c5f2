"""The figures of the Results page."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pyhighlights_core.figures.theme import BLUE, GREY, ORANGE, RED, SERIES, label, styled

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
_PATTERNS = ("", "/", ".", "x", "\\", "-")
_LONGEST = 40


def trade_off_figure(points: pd.DataFrame, whole_text: float | None) -> go.Figure:
    """A point for each row of `name`, `kind`, `seed`, `f1` and `selection_rate`. Many runs are told apart by kind."""
    figure = go.Figure()
    by = "name" if points["name"].nunique() <= len(SERIES) else "kind"
    for (name, rows), colour, symbol in zip(points.groupby(by, sort=False), cycle(SERIES), cycle(_SYMBOLS)):
        figure.add_scatter(
            x=rows["selection_rate"],
            y=rows["f1"],
            name=_short(name),
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 11, "opacity": 0.8},
            text=[f"{label(row.name)}, seed {row.seed}" for row in rows.itertuples()],
            hovertemplate="%{text}<br>F1 %{y:.3f} with %{x:.0%} of the words<extra></extra>",
        )
    if whole_text is not None:
        figure.add_hline(whole_text, line={"color": GREY, "dash": "dash"}, annotation_text="simple model, whole text")
    figure.update_xaxes(title="Words kept", tickformat=".0%", range=[0, 1.15 * points["selection_rate"].max() + 0.02])
    figure.update_yaxes(title="F1", autorangeoptions={"clipmin": -0.02, "clipmax": 1.02})
    return styled(figure, height=340).update_layout(showlegend=True)


def positions_figure(shares: pd.DataFrame, chance: np.ndarray, absolute: bool) -> go.Figure:
    """`shares` has a row for each seed and a column for each bin."""
    bins = len(chance)
    ticks = [str(at + 1) if absolute else f"{100 * at // bins}–{100 * (at + 1) // bins}%" for at in range(bins)]
    figure = go.Figure().add_bar(x=ticks, y=shares.mean(), name="Selected words", marker_color=BLUE)
    if len(shares) > 1:
        marker = {"color": ORANGE, "size": 6}
        figure.add_scatter(
            x=ticks * len(shares), y=shares.to_numpy().ravel(), name="Seeds", mode="markers", marker=marker
        )
    figure.add_scatter(x=ticks, y=chance, name="Random words", mode="lines", line={"color": GREY, "dash": "dash"})
    figure.update_xaxes(title="Word number" if absolute else "How far into the text", type="category")
    figure.update_yaxes(title="Share of the selected words", tickformat=".0%", rangemode="tozero")
    return styled(figure)


def spans_figure(shares: pd.DataFrame) -> go.Figure:
    """`shares` has a row for each class, by name, and a column for each number of spans."""
    figure = go.Figure()
    for (name, row), pattern in zip(shares.iterrows(), cycle(_PATTERNS)):
        marker = {"pattern": {"shape": pattern, "fillmode": "overlay", "fgopacity": 0.3}}
        figure.add_bar(x=list(row.index), y=row, name=_short(name), marker=marker)
    figure.update_xaxes(title="Spans in a text", type="category")
    figure.update_yaxes(title="Share of the class's texts", tickformat=".0%")
    return styled(figure).update_layout(showlegend=True)


def top_words_figure(top: pd.DataFrame) -> go.Figure:
    """Bars from `top_words`. A shortcut is hatched and says so."""
    flagged = top["shortcut"] != ""
    figure = go.Figure().add_bar(
        x=top["texts"],
        y=top.index,
        orientation="h",
        marker={
            "color": [RED if flag else BLUE for flag in flagged],
            "pattern": {"shape": ["x" if flag else "" for flag in flagged], "fillmode": "overlay", "fgopacity": 0.3},
        },
        text=["⚠ shortcut" if flag else "" for flag in flagged],
        textposition="outside",
        customdata=[
            f"kept in {row.share:.0%} of the texts that have it"
            + (row.shortcut and f"<br>audit: {label(row.shortcut)}")
            for row in top.itertuples()
        ],
        hovertemplate="%{x:,.0f} texts, %{customdata}<extra></extra>",
    )
    figure.update_yaxes(tickvals=top.index, ticktext=top["word"].map(_short), autorange="reversed", automargin=True)
    figure.update_xaxes(title="Texts in which it is selected", range=[0, 1.3 * top["texts"].max()])
    return styled(figure, height=80 + 22 * len(top)).update_layout(margin_t=4)


def differences_figure(comparison: pd.DataFrame, titles: Sequence[str]) -> go.Figure:
    """Each difference of `compare_runs` with its interval, against the line of no difference."""
    gap = comparison["difference"]
    figure = go.Figure().add_scatter(
        x=gap,
        y=list(titles),
        mode="markers",
        marker={
            "color": BLUE,
            "size": 12,
            "symbol": ["circle" if real else "circle-open" for real in comparison["differs"]],
        },
        error_x={"array": comparison["high"] - gap, "arrayminus": gap - comparison["low"]},
        hovertemplate="%{x:+.3f}<extra></extra>",
    )
    reach = 1.15 * max(comparison[["low", "high"]].abs().max(axis=None), 0.01)
    figure.add_vline(
        0, line={"color": GREY, "dash": "dash"}, annotation_text="no difference", annotation_position="top"
    )
    figure.update_xaxes(title="← second run better · first run better →", range=[-reach, reach])
    figure.update_yaxes(range=[len(titles) - 0.5, -0.5])
    return styled(figure, height=110 + 40 * len(titles))


def _short(text: object) -> str:
    """Cut in the middle, since runs of one corpus differ at the end of their names."""
    text, half = str(text), _LONGEST // 2
    return label(text if len(text) <= _LONGEST else f"{text[:half]}…{text[-half:]}")
