"""The answer: findings by severity, and the next step."""

from dataclasses import replace

import streamlit as st

from pages.audit import next_steps
from pages.audit.background import AuditJob
from pages.audit.evidence import BADGES
from pages.audit.fix.desk import Desk
from pages.frame import guard
from pages.review import reviewer
from pages.widgets.plain import on_page, plain, show_error
from pyhighlights_core.audit.audit import CHECKS, Audit
from pyhighlights_core.audit.blind_spots import in_brief
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.shortcuts import Judgements
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.dismissals import dismiss_finding, dismissals_in

_OUT_OF_DATE = ":orange-badge[:material/update: Out of date] :small[This verdict is from before the latest decisions.]"
_DISMISSED = "just-dismissed"
_BADGE_WIDTH = 108


def render(job: AuditJob, desk: Desk, judgements: Judgements, is_fixing: bool) -> Audit:
    """Returns the audit as far as it has come. While fixing, it is one line, so that the rows are in view."""
    running, found = job.running, job.audit
    desk.refresh(found)
    if st.session_state.pop(_DISMISSED, False):
        st.toast("Dismissed, also for later versions. Undo it under Fix, in the history.", icon=":material/check:")
    audit = replace(found, marks=judgements, dismissed=dismissals_in(desk.draft.decisions))
    with st.container(border=True):
        if running and audit.pending:
            _live(job, audit, is_fixing)
            return audit
        if not is_fixing:
            _findings(audit, desk)
        with st.container(horizontal=True, vertical_alignment="center"):
            if is_fixing:
                _folded(audit, desk)
            if not audit.pending:
                next_steps.render(desk, audit, is_fixing)
                return audit
            st.button("Go on with the audit", on_click=guard.callback(job.resume), icon=":material/play_arrow:")
        if job.error:
            show_error(job.error)
    return audit


@guard.fragment(run_every=0.5)
def _live(job: AuditJob, audit: Audit, is_fixing: bool) -> None:
    drawn = audit.pending
    if job.audit.pending != drawn or not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        doing = "Stopping after the checks under way" if job.stopping else CHECKS[drawn[0]]
        st.progress(1 - len(drawn) / len(CHECKS), f"{doing}…")
        st.button("Stop", on_click=guard.callback(job.stop), icon=":material/stop:")
    if not is_fixing:
        _findings(audit)


def _folded(audit: Audit, desk: Desk) -> None:
    remark = f" &nbsp; {_OUT_OF_DATE}" * desk.draft.is_ahead
    st.markdown(f"**{audit.verdict}**{remark}", width="stretch")
    st.button("Show the findings", type="tertiary", on_click=st.session_state.update, args=[{"tab": "Overview"}])


def _findings(audit: Audit, desk: Desk | None = None) -> None:
    """With a `desk`, faults can be dismissed."""
    st.subheader(audit.verdict, anchor=False)
    if desk and desk.draft.is_ahead:
        st.markdown(_OUT_OF_DATE)
    findings = audit.findings
    faults = [finding for finding in findings if finding.is_fault]
    _lines(faults, desk)
    unknown = [finding for finding in findings if finding.severity == "unknown"]
    _unknown_lines(unknown)
    if rest := findings[len(faults) + len(unknown) :]:
        notes = sum(finding.severity == "note" for finding in rest)
        parts = {count(notes, "note"): notes, f"{count(len(rest) - notes, 'check')} passed": len(rest) - notes}
        title = ", ".join(part for part, number in parts.items() if number)
        with st.expander(title, expanded=len(rest) == len(findings) and not audit.pending):
            _lines(rest)


def _unknown_lines(findings: list[Finding]) -> None:
    """Under one badge, with advice only where the source was misread: each check's section has the rest."""
    if lines := [plain(one.sentence) + _advice(one.advice if one.strict else "") for one in in_brief(findings)]:
        with st.container(horizontal=True, wrap=False):
            st.markdown(BADGES["unknown"], width=_BADGE_WIDTH)
            st.markdown("  \n".join(lines), width="stretch")


def _advice(advice: str) -> str:
    return f"  \n:small[:gray[{plain(on_page(advice))}]]" if advice else ""


def _lines(findings: list[Finding], desk: Desk | None = None) -> None:
    # Advice that several findings share is given once, under the last of them.
    for finding, following in zip(findings, [*findings[1:], None], strict=False):
        advice = "" if following and following.advice == finding.advice else finding.advice
        with st.container(horizontal=True, wrap=False):
            st.markdown(BADGES[finding.severity], width=_BADGE_WIDTH)
            st.markdown(plain(finding.sentence) + _advice(advice), width="stretch")
            if desk:
                st.button(
                    "Dismiss",
                    f"dismiss-{desk.id}-{finding.key}",
                    type="tertiary",
                    on_click=_dismiss,
                    args=(desk, finding, desk.draft.decisions.seen),
                )


@guard.callback
def _dismiss(desk: Desk, finding: Finding, seen: int) -> None:
    desk.note(dismiss_finding(desk.log, desk.draft.audited, finding, reviewer.name(), seen))
    st.session_state[_DISMISSED] = True
