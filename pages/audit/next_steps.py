"""What to do about the verdict: one primary button, and the other ways on."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st

from pages.audit.fix.desk import FLAGGED, MANY, PHRASE, Desk, open_view
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.corpus_picker import LOADING, switch_to
from pages.widgets.new_run import unfold_form
from pages.widgets.plain import showing_errors
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.editing import with_edits


def render(desk: Desk, audit: Audit, is_fixing: bool) -> None:
    """While fixing, the worklist is the next step, until it is done."""
    is_ahead, left = desk.draft.is_ahead, desk.worklist.rows_left if desk.worklist else 0
    has_edits, has_phrase = bool(desk.draft.decisions.entries), _has_phrase_alarm(audit)
    steps = {
        "audit": is_ahead and not (is_fixing and left),
        # What is fixed in a source that was misread may not be at fault.
        "load": not is_fixing
        and bool(audit.corpus.provenance.source.files)
        and any(map(_points_to_misreading, audit.findings)),
        "fix": left and (is_fixing or audit.needs_repair or audit.failed_gates(["labels"])),
        "phrase": has_phrase and not is_fixing,
        "download": has_edits,
        "train": True,
    }
    first = next(step for step, is_due in steps.items() if is_due)

    def button(step: str, label: str, icon: str, on_click: Callable[[], None] | None = None) -> bool:
        kind: Literal["primary", "secondary"] = "primary" if step == first else "secondary"
        return st.button(label, f"next-{step}", type=kind, icon=f":material/{icon}:", on_click=on_click)

    if is_ahead and button("audit", "Audit again", "refresh"):
        _audit_again(desk)
    if first == "load":
        button("load", "Load it again, with other choices", "upload", partial(st.session_state.update, {LOADING: True}))
    if left and not is_fixing:
        button("fix", f"Fix {count(left, 'flagged row')}", "build", partial(open_view, FLAGGED))
    if first == "phrase":
        button("phrase", "Remove the phrase", "build", partial(open_view, MANY, PHRASE))
    if first == "download" and st.session_state.get("tab") != "Download":
        button("download", "Download your file", "download", partial(st.session_state.update, tab="Download"))
    if is_fixing and first != "train":
        return
    if audit.corpus.classes and button("train", "Train on this corpus", "arrow_forward"):
        unfold_form()
        st.switch_page("pages/train/page.py", query_params={"corpus": audit.corpus.fingerprint})
    # The report would hold a verdict that the page calls out of date.
    if not (is_fixing or is_ahead):
        report = f"audit-{audit.corpus.fingerprint}.html"
        guard.download_button("Download the report", lambda: html_report(audit), report, mime="text/html")


def _audit_again(desk: Desk) -> None:
    with showing_errors():
        with st.spinner("Applying the decisions…"):
            edited = with_edits(visitor.workspace(), desk.draft.audited).corpus
        switch_to(edited, then=lambda: st.session_state.update(tab="Overview"))


def _points_to_misreading(finding: Finding) -> bool:
    is_unpredictable = finding.code == "labels-unpredictable" and finding.is_fault
    return is_unpredictable or (finding.severity == "unknown" and finding.fails_gate)


def _has_phrase_alarm(audit: Audit) -> bool:
    is_fault = any(finding.is_fault and finding.check == "shortcuts" for finding in audit.findings)
    return (
        any(one.feature.words for one in audit.shortcuts.alarms(audit.marks)) if audit.shortcuts and is_fault else False
    )
