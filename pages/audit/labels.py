"""The labels section: texts with several labels, and labels worth a second look."""

import streamlit as st

from pages.audit.evidence import show_answer, show_rows
from pyhighlights_core.audit.conflicts import Conflicts
from pyhighlights_core.audit.label_errors import LabelErrors


def render_conflicts(conflicts: Conflicts) -> None:
    st.subheader("Conflicting labels", anchor=False)
    show_answer(conflicts.findings())
    show_rows(conflicts.examples())


def render_label_errors(errors: LabelErrors) -> None:
    st.subheader("Suggestions for review", anchor=False)
    show_answer(errors.findings())
    show_rows(
        errors.examples()[["text", "label", "suggested", "confidence", "split", "sample_id"]],
        confidence=st.column_config.NumberColumn("Model's confidence", format="percent"),
    )
