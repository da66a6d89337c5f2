"""The audit of a collection, with the rows behind each finding."""

import streamlit as st

from pages.audit.evidence import show_answer
from pyhighlights_core.evaluators.retrieval.audit import CollectionAudit

_MAX_ROWS = 200
_TITLES = {"qid": "Query", "docid": "Document", "as_qid": "There as"}


def render(audit: CollectionAudit) -> None:
    passed = [finding for finding in audit.findings if finding.severity == "passed"]
    for finding in audit.findings[: len(audit.findings) - len(passed)]:
        show_answer([finding])
        rows = audit.evidence[finding.check]
        titles = {name: _TITLES.get(name, name.replace("_", " ").capitalize()) for name in rows}
        st.dataframe(rows.head(_MAX_ROWS), hide_index=True, column_config=titles, height=min(38 + 35 * len(rows), 213))
        if len(rows) > _MAX_ROWS:
            st.caption(f"The first {_MAX_ROWS} are shown.")
    show_answer(passed)
