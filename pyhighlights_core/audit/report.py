"""The audit as one HTML file that opens offline."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.shortcuts.sentences import describe
from pyhighlights_core.audit.tables import arranged, headings
from pyhighlights_core.figures import highlights, leakage, overview, shortcuts
from pyhighlights_core.version import __version__

_EXAMPLES, _SHORTCUTS_IN_CONTEXT = 20, 5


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
    environment.filters |= {"readable": _readable}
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


def _figure(figure: Any) -> Markup:
    figure.update_layout(template="plotly_white")
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _readable(frame: pd.DataFrame) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The headings and the lines."""
    titles, frame = headings(frame), arranged(frame)
    shown = {name: title for name in frame if (title := titles[name])}
    return list(shown.values()), list(frame[list(shown)].round(3).astype(object).fillna("").itertuples(index=False))
