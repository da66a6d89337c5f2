"""Brings corrections back from Label Studio and from Review, as a corpus to train on."""

import dataclasses

import streamlit as st

from pages.frame import guard
from pages.review import disagreements, studio, unsaved
from pages.widgets.choice import remember
from pages.widgets.new_run import unfold_form
from pages.widgets.plain import plain, sentences, showing_errors
from pages.widgets.row_table import row_table
from pages.widgets.uploads import one_file
from pyhighlights_core.corpus.agreement import SCALE
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.handoff.feedback import Feedback, review_corrections
from pyhighlights_core.handoff.pull import HOW_TO_EXPORT, pull, pull_file
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

_SOURCES = {"review": "This page only", "server": "Label Studio", "file": "A Label Studio export"}
# The progress bar's timer must end first: a tick on the way to the Train page could leave that page blank.
_REOPEN = "pull-reopen"
_ACCEPT_TICKED = "pull-accept-ticked"


def render(run: Run) -> None:
    if st.button("Bring corrections back", icon=":material/move_to_inbox:", width="stretch"):
        # What an earlier visit read is out of date by now.
        studio.clear_finished(studio.slot_for("pulling", run))
        dialog(run)
    elif st.session_state.pop(_REOPEN, False):
        dialog(run)


# The rerun ends the progress bar's timer.
@guard.dialog("Bring corrections back", width="large", on_dismiss="rerun")
def dialog(run: Run) -> None:
    st.caption("Corrected words and labels go into the corpus's edit log, and into a copy to train a better model on.")
    unsaved.render(run, "pull")
    with showing_errors():
        reviewed = bool(review_corrections(run))
        offered = {"server": studio.server_offered(), "file": True, "review": reviewed}
        sources = [name for name in _SOURCES if offered[name]]
        source = st.radio(
            "Take corrections from",
            sources,
            sources.index("server") if studio.in_use() else 0,
            format_func=_SOURCES.__getitem__,
            horizontal=True,
            help="Words and labels corrected on this page are always included. A verdict alone corrects nothing.",
        )
        {"server": _from_server, "file": _from_file, "review": _from_review}[source](run)


def _from_server(run: Run) -> None:
    with st.form("pull", border=False):
        login = studio.login_fields()
        title = st.text_input("Project title", placeholder="Every project that this run was sent to")
        submitted = st.form_submit_button("Read the annotations", icon=":material/download:")
    slot = studio.slot_for("pulling", run)
    if submitted:
        with showing_errors():
            server = login()
            studio.start(slot, (server, title), lambda progress: pull(run, server, title, progress))
    studio.follow(slot, lambda done, total: f"Reading: {done / total:.0%}", _show, _REOPEN)


def _from_file(run: Run) -> None:
    if upload := one_file("Exported annotations", "pull-file", type="json"):
        _show(pull_file(run, upload.name, upload.getvalue()))
    else:
        st.caption(plain(HOW_TO_EXPORT))


def _from_review(run: Run) -> None:
    st.caption("This leaves out whatever was annotated in Label Studio.")
    _show(Feedback.from_review(run))


def _show(read: Feedback) -> None:
    # A new one for each drawing, which takes in what has been settled since.
    feedback = dataclasses.replace(read, accept_ticked=st.session_state.get(_ACCEPT_TICKED, False))
    st.markdown(f"**{plain(' '.join(feedback_report.progress_sentences(feedback)))}**")
    if feedback.projects and feedback.studio.texts:
        st.progress(len(feedback.studio.annotated) / len(feedback.studio.texts))
    if feedback_report.finding_sentences(feedback):
        st.markdown(
            plain(" ".join(feedback_report.finding_sentences(feedback))), help=SCALE if feedback.agreement else None
        )
    for note in feedback.notes:
        st.warning(sentences([note]), icon=":material/warning:")
    if feedback.left_ticked:
        st.checkbox("The annotators meant the classes that they left ticked", key=_ACCEPT_TICKED)
    if tables := feedback_report.tables(feedback):
        with st.expander("By annotator and model"):
            for table in tables:
                st.dataframe(table, hide_index=True)
    disagreements.render(feedback)
    if feedback.corpus is None:
        st.info(feedback_report.why_no_corpus(feedback))
        if not feedback.is_stored:
            st.button("Add the annotations to the edit log", icon=":material/save:", on_click=_store, args=[feedback])
    else:
        _offer(feedback, feedback.corpus)


def _offer(feedback: Feedback, corpus: Corpus) -> None:
    if feedback.label_changes:
        st.markdown(f"**{count(len(feedback.label_changes), 'label changes', 'labels change')}:**")
        row_table(feedback_report.label_table(feedback), "pull-labels", "label-changes.csv")
    notes = feedback.change_notes
    changes = [f"- {sentences([note])}" for note in notes if note.severity != "warning"]
    st.markdown("\n".join(["In the new corpus:", *changes]))
    for note in notes:
        if note.severity == "warning":
            st.warning(sentences([note]), icon=":material/warning:")
    if not feedback.is_stored:
        st.button("Store as a new corpus", type="primary", icon=":material/save:", on_click=_store, args=[feedback])
        return
    st.success(f"Stored as “{plain(corpus.name)}”. The original is unchanged.", icon=":material/check_circle:")
    if st.button("Train on the corrections", type="primary", icon=":material/arrow_forward:"):
        remember("corpus", corpus.fingerprint)
        unfold_form()
        st.switch_page("pages/train/page.py", query_params={"corpus": corpus.fingerprint})


@guard.callback
def _store(feedback: Feedback) -> None:
    """The corpus whose changes were on show, whatever has been corrected or settled since."""
    feedback.store_pull()
