"""The audit of a collection, with the rows behind each finding."""

from pages.audit.evidence import show_answer
from pages.widgets.row_table import row_table
from pyhighlights_core.evaluators.retrieval.audit import CollectionAudit

_TITLES = {"qid": "Query", "docid": "Document", "as_qid": "There as"}


def render(audit: CollectionAudit) -> None:
    passed = [finding for finding in audit.findings if finding.severity == "passed"]
    for finding in audit.findings[: len(audit.findings) - len(passed)]:
        show_answer([finding])
        rows = audit.evidence[finding.check]
        titles = {name: _TITLES.get(name, name.replace("_", " ").capitalize()) for name in rows}
        row_table(rows, f"retrieval-{finding.check}-{finding.code}", f"{finding.check}.csv", **titles)
    show_answer(passed)
