"""The audit as one HTML file that opens offline, and the table headings that it shares with the page."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.shortcuts.sentences import describe
from pyhighlights_core.figures import highlights, leakage, overview, shortcuts
from pyhighlights_core.version import __version__
from pyhighlights_core.wording import split_name

_EXAMPLES, _SHORTCUTS_IN_CONTEXT = 20, 5
_HEADINGS = {
    "sample_id": "Text no.",
    "twin_split": "Also in",
    "twin_sample_id": "Its no.",
    "twin_label": "Its label",
    "kept_split": "Kept in its place",
    "kept_sample_id": "Its no.",
}
NUMBERING = "Texts are numbered from 0 in each split. To find one in your file, search for its words."


def html_report(audit: Audit) -> str:
    """Render an audit as one HTML page that opens offline. It quotes texts of the corpus.

    Args:
        audit: What `audit_corpus` returned.

    Returns:
        The page, about 5 MB with its plotting library.
    """
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    # These three escape users' text themselves.
    environment.filters |= {
        "figure": _figure,
        "pairs": lambda pairs: Markup(leakage.highlighted_pairs(pairs)),
        "in_context": lambda example: Markup(highlights.highlighted_html(example.text, example.spans)),
    }
    environment.filters |= {"heading": heading, "cells": _cells}
    return environment.get_template("report.html.jinja").render(
        audit=audit,
        corpus=audit.corpus,
        most=_EXAMPLES,
        in_context=_SHORTCUTS_IN_CONTEXT,
        describe=describe,
        figures={"leakage": leakage, "overview": overview, "shortcuts": shortcuts},
        style=Markup(highlights.STYLE),
        plotly=Markup(get_plotlyjs()),
        version=__version__,
    )


def heading(column: str) -> str:
    return _HEADINGS.get(column, split_name(column).replace("_", " ").capitalize())


def with_split_names(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with its splits named in full."""
    return frame.assign(**{name: frame[name].map(split_name) for name in frame if name.endswith("split")})


def _figure(figure: Any) -> Markup:
    figure.update_layout(template="plotly_white")
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _cells(frame: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(with_split_names(frame).round(3).astype(object).fillna("").itertuples(index=False))
