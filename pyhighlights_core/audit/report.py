"""The audit as one HTML file that opens offline."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.blind_spots import in_brief
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.personal_data import NOT_FOUND, check_personal_data
from pyhighlights_core.audit.report_mask import Mask, NoMask
from pyhighlights_core.audit.shortcuts.sentences import describe
from pyhighlights_core.audit.tables import arranged, headings
from pyhighlights_core.figures import highlights, leakage, overview, shortcuts
from pyhighlights_core.version import __version__

_EXAMPLES, _SHORTCUTS_IN_CONTEXT = 20, 5


def masking_environment(folder: Path, mask: Callable[[str], str]) -> Environment:
    """Whatever a template prints is masked, so that a new line in it cannot forget to."""
    return Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else mask(str(value)),
    )


def html_report(audit: Audit, masked: bool = True) -> str:
    """Render an audit as one HTML page that opens offline. It quotes texts of the corpus.

    Args:
        audit: What `audit_corpus` returned.
        masked: Put placeholders for e-mail addresses and phone, card and account numbers. Names are not found.

    Returns:
        The page, about 5 MB with its plotting library.
    """
    personal = audit.personal_data or check_personal_data(audit.corpus)
    mask = Mask(personal, audit.corpus.group, _quotable(audit)) if masked else NoMask()
    if audit.shortcuts:
        audit = replace(audit, shortcuts=mask.shortcuts(audit.shortcuts, audit.marks))
    environment = masking_environment(Path(__file__).parent, mask.text)
    # These three escape users' text themselves, and so get it masked.
    environment.filters |= {
        "figure": _figure,
        "pairs": lambda pairs: Markup(leakage.highlighted_pairs(mask.pairs(pairs))),
        "in_context": lambda example: Markup(highlights.highlighted_html(*mask.example(example))),
    }
    environment.filters |= {"readable": lambda frame: _readable(mask.named_columns(frame))}
    return environment.get_template("report.html.jinja").render(
        audit=audit,
        findings=in_brief(audit.findings),
        corpus=audit.corpus,
        # It is cut out of a file's name, which may be an address.
        name=mask.phrase(audit.corpus.name, list(audit.corpus.provenance.source.files)[:1]),
        personal=personal,
        mask=mask,
        masked=masked,
        not_found=NOT_FOUND,
        fingerprint=Markup.escape(audit.corpus.fingerprint),
        most=_EXAMPLES,
        in_context=_SHORTCUTS_IN_CONTEXT,
        describe=describe,
        figures={"leakage": leakage, "overview": overview, "shortcuts": shortcuts},
        style=Markup(highlights.STYLE),
        plotly=Markup(get_plotlyjs()),
        version=__version__,
    )


def _quotable(audit: Audit) -> Iterator[pd.Series]:
    """The user's other columns, and the annotators, whose column is gone once their rows are merged."""
    yield from map(index_of(audit.corpus).column, audit.corpus.other_columns)
    if audit.label_errors and audit.label_errors.annotators:
        yield audit.label_errors.annotators.table["annotator"]


def _figure(figure: Any) -> Markup:
    figure.update_layout(template="plotly_white")
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))


def _readable(frame: pd.DataFrame) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The headings and the lines."""
    titles, frame = headings(frame), arranged(frame)
    shown = {name: title for name in frame if (title := titles[name])}
    return list(shown.values()), list(frame[list(shown)].round(3).astype(object).fillna("").itertuples(index=False))
