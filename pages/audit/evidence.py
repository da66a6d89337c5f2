"""How the leakage, label and drift sections show an answer and the rows behind it."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.plain import on_page, plain
from pages.widgets.row_table import row_table
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.tables import arranged, headings

# `Audit.as_decided`, so that a section says what the verdict says.
Decided = Callable[[list[Finding]], list[Finding]]

_TEXT_WIDTH = 360
BADGES = {
    "problem": ":red-badge[:material/error: Problem]",
    "warning": ":orange-badge[:material/warning: Warning]",
    "unknown": ":violet-badge[:material/help: Cannot tell]",
    "note": ":blue-badge[:material/info: Note]",
    "passed": ":green-badge[:material/check: Passed]",
}


def show_answer(findings: Iterable[Finding]) -> None:
    """The sentences, then each piece of advice once."""
    findings = list(findings)
    st.markdown("  \n".join(f"{BADGES[finding.severity]} {plain(finding.sentence)}" for finding in findings))
    if advice := " ".join(dict.fromkeys(on_page(finding.advice) for finding in findings if finding.advice)):
        st.caption(plain(advice))


def show_rows(frame: pd.DataFrame, name: str, key: object = "", /, **columns: Any) -> None:
    """A list of rows, whole, with readable headings. `columns` configures some of them.

    `name` is that of its download, and with `key` tells it from the page's other lists.
    """
    _show(frame, f"{name}{key}", f"{name}.csv", columns)


def show_table(frame: pd.DataFrame, **columns: Any) -> None:
    """A few lines of figures."""
    _show(frame, "-".join(frame.columns), None, columns)


def _show(frame: pd.DataFrame, key: str, file_name: str | None, columns: dict[str, Any]) -> None:
    if not frame.empty:
        config = {**headings(frame), "text": st.column_config.TextColumn("Text", width=_TEXT_WIDTH), **columns}
        row_table(arranged(frame), key, file_name, **config)
