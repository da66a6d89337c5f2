"""What changed since the last version of a corpus: one folded line, with the rows and the findings inside."""

from dataclasses import replace

import streamlit as st

from pages.audit.background import AuditJob, audit_job
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key
from pages.widgets.memo import remembered
from pages.widgets.plain import on_page, plain, show_error, showing_errors
from pages.widgets.row_table import row_table
from pyhighlights_core.audit.audit import CHECKS, Audit
from pyhighlights_core.audit.baseline import compare_audits
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.workspace.version_records import Table, VersionRecord, VersionRecords
from pyhighlights_core.workspace.versions import baseline_of


def render(audit: Audit) -> None:
    """Nothing for a first version."""
    corpus = audit.corpus
    if not (record := VersionRecords(visitor.workspace().root).of(corpus)):
        return
    icon = ":material/warning:" if record.not_carried else ":material/history:"
    fold = st.expander(record.summary, icon=icon, key=f"version {corpus.provenance.source.id}", on_change="rerun")
    if not fold.open:
        return
    with fold:
        with showing_errors():
            _findings(audit, record)
        with showing_errors():
            _carried(corpus, record)
            _table(corpus, record, "changes", "Rows that differ")


def _findings(audit: Audit, record: VersionRecord) -> None:
    """The earlier version is audited only now, beside the page."""
    st.markdown("**Findings**")
    if audit.pending:
        st.caption("Which are new shows once this audit is complete.")
        return
    corpus, workspace = audit.corpus, visitor.workspace()
    asked = cache_key(corpus), workspace.revision(record.baseline or corpus.fingerprint)
    job = audit_job(remembered("baseline", asked, lambda: baseline_of(workspace, corpus, record)), audit.near_settings)
    if job.error:
        show_error(job.error)
    elif job.audit.pending:
        job.resume()
        _waiting(job, record)
    else:
        earlier = replace(job.audit, marks=audit.marks)
        found = remembered("comparison", (asked, audit.findings), lambda: compare_audits(earlier, audit))
        st.markdown("\n".join(f"- {plain(sentence)}" for sentence in found.finding_sentences()))


@guard.fragment(run_every=0.5)
def _waiting(job: AuditJob, record: VersionRecord) -> None:
    if not job.running:
        st.rerun()
    st.progress(1 - len(job.audit.pending) / len(CHECKS), f"Auditing version {record.earlier}, to compare…")


def _carried(corpus: Corpus, record: VersionRecord) -> None:
    st.markdown("**Carried over**")
    st.caption("Edits, dismissals, shortcut judgements and rules apply to this version, its new rows included.")
    for note in record.notes:
        (st.warning if note.severity == "warning" else st.caption)(plain(on_page(note)))
    _table(corpus, record, "not-carried", "Not carried over")


def _table(corpus: Corpus, record: VersionRecord, name: Table, heading: str) -> None:
    records, content = VersionRecords(visitor.workspace().root), corpus.provenance.source.fingerprint
    table = remembered(f"version-{name}", (content, record.time), lambda: records.table(content, name))
    if len(table):
        st.markdown(f"**{heading}**")
        row_table(table, f"version-{name}", f"version-{record.number}-{name}.csv", file=None)
