"""The answer: findings by severity, and the next step."""

from dataclasses import replace

import streamlit as st

from pages.audit import repair
from pages.audit.background import AuditJob
from pages.audit.evidence import BADGES
from pages.frame import guard
from pages.widgets.plain import plain, show_error
from pyhighlights_core.audit.audit import CHECKS, Audit
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.audit.shortcuts import Judgements
from pyhighlights_core.wording import count


def render(job: AuditJob, judgements: Judgements) -> Audit:
    """Returns the audit as far as it has come."""
    running, audit = job.running, replace(job.audit, marks=judgements)
    with st.container(border=True):
        if running and audit.pending:
            _live(job, judgements, audit.pending)
            return audit
        _findings(audit)
        if not audit.pending:
            _next_steps(audit)
            return audit
        if job.error:
            show_error(job.error)
        st.button("Go on with the audit", on_click=guard.callback(job.resume), icon=":material/play_arrow:")
    return audit


@guard.fragment(run_every=0.5)
def _live(job: AuditJob, judgements: Judgements, drawn: list[str]) -> None:
    audit = replace(job.audit, marks=judgements)
    if audit.pending != drawn or not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        doing = "Stopping after this check" if job.stopping else CHECKS[drawn[0]]
        st.progress(1 - len(drawn) / len(CHECKS), f"{doing}…")
        st.button("Stop", on_click=guard.callback(job.stop), icon=":material/stop:")
    _findings(audit)


def _findings(audit: Audit) -> None:
    st.subheader(audit.verdict, anchor=False)
    findings = audit.findings
    faults = [finding for finding in findings if finding.is_fault]
    _lines(faults)
    if rest := findings[len(faults) :]:
        notes = sum(finding.severity == "note" for finding in rest)
        title = f"{count(notes, 'note')}, {count(len(rest) - notes, 'check')} passed"
        with st.expander(title, expanded=not faults and not audit.pending):
            _lines(rest)


def _lines(findings: list[Finding]) -> None:
    # Advice that several findings share is given once, under the last of them.
    for finding, following in zip(findings, [*findings[1:], None], strict=False):
        advice = "" if following and following.advice == finding.advice else finding.advice
        with st.container(horizontal=True, wrap=False):
            st.markdown(BADGES[finding.severity], width=96)
            remark = f"  \n:small[:gray[{plain(advice)}]]" if advice else ""
            st.markdown(plain(finding.sentence) + remark, width="stretch")


def _next_steps(audit: Audit) -> None:
    urgent = audit.needs_repair
    with st.container(horizontal=True):
        icon = ":material/build:"
        if audit.repairable and st.button("Repair a copy", type="primary" if urgent else "secondary", icon=icon):
            repair.dialog(audit.corpus, audit.near_settings)
        if st.button(
            "Train on this corpus", type="secondary" if urgent else "primary", icon=":material/arrow_forward:"
        ):
            st.switch_page("pages/train/page.py", query_params={"corpus": audit.corpus.fingerprint})
        report = f"audit-{audit.corpus.fingerprint}.html"
        guard.download_button("Download the report", lambda: html_report(audit), report, mime="text/html")
