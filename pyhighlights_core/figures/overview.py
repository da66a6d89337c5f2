"""Class balance and text lengths, by split."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pyhighlights_core.figures.theme import SPLIT_COLOURS, label, styled
from pyhighlights_core.wording import split_name

_SHOWN_CLASSES, _BINS = 12, 30
_PATTERNS = {"train": "", "val": "/", "test": "."}
_DASHES = {"train": "solid", "val": "dash", "test": "dot"}


def class_balance_figure(counts: pd.DataFrame, multi_label: bool = False) -> go.Figure:
    """Stacked bars from one line a class and one column a split. Of many classes, the largest and the smallest."""
    ranked = counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    title = "Texts per label" if multi_label else "Texts per class"
    if len(ranked) > _SHOWN_CLASSES:
        half = _SHOWN_CLASSES // 2
        title = f"{half} largest and {half} smallest of {len(ranked):,}"
        ranked = pd.concat([ranked.head(half), ranked.tail(half)])
    names = [label(name) for name in ranked.index]
    figure = go.Figure()
    for split in ranked:
        marker = {"color": SPLIT_COLOURS.get(split), "pattern": {"shape": _PATTERNS.get(split), "fillmode": "overlay"}}
        figure.add_bar(y=names, x=ranked[split], name=split_name(split), orientation="h", marker=marker)
    totals = ranked.sum(axis=1)
    figure.data[-1].update(text=[f"{total:,}" for total in totals], textposition="outside", hoverinfo="x+y+name")
    figure.update_xaxes(title=title, range=[0, 1.15 * max([1, *totals])])
    figure.update_yaxes(autorange="reversed", type="category", automargin=True)
    return styled(figure).update_layout(barmode="stack", legend_traceorder="normal")


def length_figure(lengths: Mapping[str, np.ndarray], unit: str) -> go.Figure:
    """The share of each split's texts at each length. The longest hundredth goes in the last step."""
    longest = int(np.quantile(np.concatenate(list(lengths.values())), 0.99))
    width = longest // _BINS + 1
    figure = go.Figure()
    for split, values in lengths.items():
        counts = np.bincount(values.clip(max=longest) // width, minlength=longest // width + 2)
        line = {"color": SPLIT_COLOURS.get(split), "dash": _DASHES.get(split), "shape": "hvh"}
        shares = counts / max(len(values), 1)
        figure.add_scatter(x=np.arange(len(counts)) * width, y=shares, name=split_name(split), mode="lines", line=line)
    figure.update_xaxes(title=f"Length in {unit}")
    figure.update_yaxes(title="Share of texts", tickformat=".0%", rangemode="tozero")
    return styled(figure)
