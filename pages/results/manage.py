"""Renaming, annotating, handing on and deleting a run."""

import io
from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.frame import guard
from pages.results import loaded
from pages.results.choosing import NEXT_VIEW
from pages.widgets import run_card
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.audit.audit import audit_corpus
from pyhighlights_core.audit.personal_data import NOT_FOUND
from pyhighlights_core.explain.exported import contents, model_file_name, write_model
from pyhighlights_core.explain.predictor import is_of_function, model_at_hand
from pyhighlights_core.report.html import render_report
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.runs.archive import archive_name, write_archive
from pyhighlights_core.runs.deletion import delete_run, deletion_warning
from pyhighlights_core.runs.run import ACTIVE, Run, State
from pyhighlights_core.wording import count


def name_button(run: Run, state: State) -> None:
    if st.button("Name and note", f"revise-{run.id}", icon=":material/edit:", disabled=state == "damaged"):
        _revise(run)


def buttons(run: Run, state: State) -> None:
    """Keyed by the run, so that a click in an old tab never reaches the run that has taken its place."""
    with st.popover("Hand it on", icon=":material/outbox:", disabled=state == "damaged"):
        _downloads(run, state)
    name_button(run, state)
    _delete_button(run)


def _downloads(run: Run, state: State) -> None:
    has_answers = state != "damaged" and run.capabilities.has_predictions and bool(run.finished_seeds)
    if has_answers:
        if st.button("Report", f"report-{run.id}", icon=":material/description:"):
            _report(run)
        st.caption("One page for whoever signs the model off.")
    guard.download_button(
        "Export",
        partial(_archive, run),
        archive_name(run),
        mime="application/zip",
        disabled=state in (*ACTIVE, "damaged"),
    )
    st.caption("The run, its verdicts and its corpus, to import elsewhere.")
    has_model = state != "damaged" and bool(run.finished_seeds) and model_at_hand(run) and not is_of_function(run)
    if has_model and st.button("Model only", f"model-only-{run.id}", icon=":material/download:"):
        _export_model(run)


def render_without_results(runs: Sequence[Run]) -> None:
    if not runs:
        return
    folded = st.expander(f"{count(len(runs), 'run')} without results", key="without-results", on_change="rerun")
    if folded.open:
        with folded, showing_errors():
            by_id = {run.id: run for run in runs}
            run = by_id[
                st.selectbox("Unfinished or damaged run", list(by_id), format_func=lambda key: by_id[key].title)
            ]
            run_card.heading(run, partial(_delete_button, run))


def _archive(run: Run) -> bytes:
    file = io.BytesIO()
    write_archive(run, file)
    return file.getvalue()


@guard.dialog("Report on this run")
def _report(run: Run) -> None:
    st.markdown(
        "One page that opens offline: the verdict on the data, scores beside baselines, weak slices, probes, "
        "the reviewers' verdicts, examples, and what was not checked."
    )
    masked = st.checkbox("Mask e-mail addresses and phone, card and account numbers", True, help=NOT_FOUND)
    with showing_errors():
        # Made here and not on the click, where a long wait would show no progress, and an error no cause.
        audit = loaded.of_corpus(Entry.of(run), "audit", audit_corpus)
        with st.spinner("Writing the report…"):
            page = render_report(run, None, masked, audit)
        name = f"{archive_name(run).removesuffix('.zip')}-report.html"
        guard.download_button("Download the report", lambda: page, name, mime="text/html", type="primary")


@guard.dialog("Export only the model")
def _export_model(run: Run) -> None:
    with showing_errors():
        st.markdown(f"One file for Python's `load_model(path).predict(texts)`. {plain(contents(run))}")
        name = model_file_name(run)
        guard.download_button("Download the model", partial(_model, run), name, mime="application/zip", type="primary")


def _model(run: Run) -> bytes:
    file = io.BytesIO()
    write_model(run, file)
    return file.getvalue()


def _delete_button(run: Run) -> None:
    if st.button("Delete", f"delete-{run.id}", icon=":material/delete:", disabled=run.is_active):
        _confirm_deletion(run)


@guard.dialog("Name and note")
def _revise(run: Run) -> None:
    with st.form("revise", border=False):
        name = st.text_input("Name", run.manifest.name)
        comment = st.text_area("Note", run.manifest.comment, placeholder="What you tried, or what you make of it")
        if st.form_submit_button("Save", type="primary"):
            with showing_errors():
                _save(run, name, comment)


@guard.action(lambda run, name, comment: (run.id, name, comment))
def _save(run: Run, name: str, comment: str) -> guard.Done:
    run.revise(name=name, comment=comment)
    return guard.Done()


@guard.dialog("Delete this run?")
def _confirm_deletion(run: Run) -> None:
    st.markdown(f"**{plain(run.title)}**")
    with showing_errors():
        st.markdown(plain(deletion_warning(run)))
    with st.container(horizontal=True):
        keep, delete = st.button("Keep it"), st.button("Delete for good", type="primary")
    if keep:
        st.rerun()
    if delete:
        with showing_errors():
            _delete(run)


@guard.action(lambda run: run.id)
def _delete(run: Run) -> guard.Done:
    title = run.title
    delete_run(run)
    return guard.Done(f"Deleted {title}.", then=lambda: st.session_state.update({NEXT_VIEW: "All runs"}))
