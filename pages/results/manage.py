"""Renaming, annotating and deleting a run."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.frame import guard
from pages.results import handing_on
from pages.results.choosing import NEXT_VIEW
from pages.widgets import run_card
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.runs.deletion import delete_run, deletion_warning
from pyhighlights_core.runs.run import Run, State
from pyhighlights_core.wording import count


def name_button(run: Run, state: State) -> None:
    if st.button("Name and note", f"revise-{run.id}", icon=":material/edit:", disabled=state == "damaged"):
        _revise(run)


def buttons(run: Run, state: State) -> None:
    """Keyed by the run, so that a click in an old tab never reaches the run that has taken its place."""
    if st.button("Hand it on", f"hand-on-{run.id}", icon=":material/outbox:", disabled=state == "damaged"):
        handing_on.offer(run)
    name_button(run, state)
    _delete_button(run)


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
