"""The personal data section: the rows that hold any, and the way to mask it."""

import streamlit as st

from pages.audit.evidence import show_answer, show_rows
from pages.audit.fix.desk import MANY, open_view
from pages.audit.fix.many import MASK
from pages.frame import guard
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.report import html_report


def render(audit: Audit) -> None:
    """Draws nothing unless some was found."""
    if not (personal := audit.personal_data) or not personal.found:
        return
    st.subheader("Personal data", anchor=False)
    show_answer(audit.as_decided(personal.findings()))
    show_rows(personal.examples(), "personal-data")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Mask it…", "open-masking", icon=":material/visibility_off:", on_click=open_view, args=(MANY, MASK))
        st.caption("The report masks it in any case.", width="content")
        if not audit.pending:
            guard.download_button(
                "Download the report unmasked",
                lambda: html_report(audit, masked=False),
                "audit-unmasked.html",
                mime="text/html",
                type="tertiary",
            )
