"""The audit as one HTML file that opens offline."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.headings import heading, readable
from pyhighlights_core.audit.shortcuts.sentences import describe
from pyhighlights_core.figures import leakage, marked, overview, shortcuts
from pyhighlights_core.version import __version__

_EXAMPLES, _SHORTCUTS_IN_CONTEXT = 20, 5


def html_report(audit: Audit) -> str:
    """For an audit whose checks have all run."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    # These three escape users' text themselves.
    environment.filters |= {
        "figure": _figure,
        "pairs": lambda pairs: Markup(leakage.marked_pairs(pairs)),
        "in_context": lambda example: Markup(marked.marked_text(example.text, example.stretches)),
    }
    environment.filters |= {"heading": heading, "cells": _cells}
    return environment.get_template("report.html.jinja").render(
        audit=audit,
        corpus=audit.corpus,
        most=_EXAMPLES,
        in_context=_SHORTCUTS_IN_CONTEXT,
        describe=describe,
        figures={"leakage": leakage, "overview": overview, "shortcuts": shortcuts},
        style=Markup(marked.STYLE),
        plotly=Markup(get_plotlyjs()),
        version=__version__,
    )


def _figure(figure: Any) -> Markup:
    figure.update_layout(template="plotly_white")
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _cells(frame: pd.DataFrame) -> list[tuple[Any, ...]]:
    return list(readable(frame).round(3).astype(object).fillna("").itertuples(index=False))
