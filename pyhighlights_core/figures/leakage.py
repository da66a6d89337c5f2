"""Figures for leakage and drift, and pairs of similar texts."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

from pyhighlights_core.figures.highlights import Span, highlighted_html
from pyhighlights_core.figures.theme import RED, SPLIT_COLOURS, label, styled
from pyhighlights_core.wording import split_name

_SHOWN_CLASSES = 12
_WHOLE, _AROUND = 600, 80
_PAIR = "display:grid;grid-template-columns:1fr 1fr;gap:0 1.5rem;padding:.6rem 0;border-top:1px solid #8884"


def leakage_matrix(report: pd.DataFrame) -> go.Figure:
    """From a `left`, `right`, `overlap`, `ratio` frame: one line a split, showing where else its texts are found."""
    names = list(dict.fromkeys(report["left"]))
    cells = report.assign(
        cell=list(map(_cell, report["overlap"], report["ratio"])),
        # The root keeps a small leak visible beside a large one.
        shade=report["ratio"] ** 0.35,
    )
    shades, texts = (
        cells.pivot(index="right", columns="left", values=values).loc[names, names] for values in ("shade", "cell")
    )
    heatmap = go.Heatmap(
        z=shades,
        text=texts.fillna(""),
        x=[f"found in {label(split_name(name))}" for name in names],
        y=[f"{label(split_name(name))} texts" for name in names],
        texttemplate="%{text}",
        textfont={"color": "#1a1a1a", "size": 14},
        colorscale=[[0, "#eef0f2"], [1, RED]],
        zmin=0,
        zmax=1,
        showscale=False,
        hoverinfo="skip",
        xgap=3,
        ygap=3,
    )
    figure = styled(go.Figure(heatmap), height=60 + 46 * len(names))
    figure.update_xaxes(side="top", showgrid=False, fixedrange=True, automargin=True)
    return figure.update_yaxes(autorange="reversed", showgrid=False, fixedrange=True, automargin=True)


def class_shares(shares: pd.DataFrame) -> go.Figure:
    """From a frame of `class` and one column of shares a split: bars for its first classes."""
    shown = shares.head(_SHOWN_CLASSES).set_index("class")
    bars = [
        go.Bar(
            y=[label(name) for name in shown.index],
            x=shown[split],
            name=split_name(split),
            orientation="h",
            marker_color=SPLIT_COLOURS.get(split),
            texttemplate=f"%{{x:.1%}} {split_name(split)}",
            hoverinfo="skip",
        )
        for split in shown
    ]
    figure = styled(go.Figure(bars), height=90 + 22 * shown.size).update_xaxes(tickformat=".0%")
    return figure.update_yaxes(autorange="reversed", type="category", automargin=True)


def highlighted_pairs(pairs: pd.DataFrame) -> str:
    """HTML for the example pairs of `NearDuplicates`, side by side with their differences marked."""
    return "".join(
        f'<div style="{_PAIR}">{_side(pair, "")}{_side(pair, "twin_")}</div>' for pair in pairs.to_dict("records")
    )


def row_caption(name: str, split: str, class_name: str) -> str:
    """Such as "C-17 (row 595) · test · unfair". A built-in corpus's names tell the split already."""
    said = name.startswith(f"{split_name(split)} text ")
    return " · ".join(filter(None, [name, "" if said else split_name(split), class_name]))


def _side(pair: dict, prefix: str) -> str:
    place = row_caption(*(pair[prefix + column] for column in ("name", "split", "label")))
    facts = [place, "" if prefix else f"{pair['similarity']:.0%} alike"]
    text = highlighted_html(*_excerpt(pair[prefix + "text"], pair[prefix + "differences"]))
    return (
        f'<div><small style="opacity:.7">{escape(" · ".join(filter(None, facts)))}</small>'
        f'<div style="max-height:12rem;overflow:auto">{text}</div></div>'
    )


def _excerpt(text: str, differences: list[Span]) -> tuple[str, list[Span]]:
    """Of a long text, only the places where a difference starts or ends, as many as fit."""
    if len(text) <= _WHOLE:
        return text, differences
    windows: list[list[int]] = []
    for edge in [edge for span in differences for edge in (span.start, span.end) if 0 < edge < len(text)] or [0]:
        start, end = max(edge - _AROUND, 0), min(edge + _AROUND, len(text))
        if windows and start <= windows[-1][1]:
            windows[-1][1] = end
        else:
            windows.append([start, end])
        if sum(end - start for start, end in windows) >= _WHOLE:
            break
    shown, moved = "", []
    for start, end in windows:
        shown += " … " if start else ""
        shift = len(shown) - start
        inside = (span for span in differences if span.start < end and span.end > start)
        moved += [Span(max(span.start, start) + shift, min(span.end, end) + shift) for span in inside]
        shown += text[start:end]
    return shown + (" …" if windows[-1][1] < len(text) else ""), moved


def _cell(overlap: int, ratio: float) -> str:
    if not overlap:
        return "none"
    return f"{overlap:,} ({ratio:.1%})" if ratio >= 0.001 else f"{overlap:,} (under 0.1%)"
