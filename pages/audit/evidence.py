"""How the leakage, label and drift sections show an answer and the rows behind it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets.plain import plain
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.index import EXAMPLES
from pyhighlights_core.audit.report import NUMBERING, heading, with_split_names

BADGES = {
    "problem": ":red-badge[:material/error: Problem]",
    "warning": ":orange-badge[:material/warning: Warning]",
    "note": ":blue-badge[:material/info: Note]",
    "passed": ":green-badge[:material/check: Passed]",
}


def show_answer(findings: Iterable[Finding]) -> None:
    """The sentences, then each piece of advice once."""
    findings = list(findings)
    st.markdown("  \n".join(f"{BADGES[finding.severity]} {plain(finding.sentence)}" for finding in findings))
    if advice := " ".join(dict.fromkeys(finding.advice for finding in findings if finding.advice)):
        st.caption(plain(advice))


def show_rows(frame: pd.DataFrame, **columns: Any) -> None:
    """A frame of examples, with readable headings. `columns` configures some of them."""
    if frame.empty:
        return
    titles = {name: heading(name) for name in frame}
    # A row over 64 pixels high wraps its text.
    row_height = 88 if "text" in frame and frame["text"].str.len().median() > 60 else 35
    st.dataframe(
        with_split_names(frame),
        hide_index=True,
        height=min(38 + row_height * len(frame), 400),
        row_height=row_height,
        placeholder="",
        column_config={**titles, "text": st.column_config.TextColumn("Text", width="large"), **columns},
    )
    remarks = {f"Only {EXAMPLES} are shown.": len(frame) == EXAMPLES, NUMBERING: "text" in frame}
    if caption := " ".join(remark for remark, applies in remarks.items() if applies):
        st.caption(caption)
