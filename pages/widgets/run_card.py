"""A run of any kind: its state, its progress while it works, and the way on once it has stopped."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.plain import plain, show_error, showing_errors
from pyhighlights_core.runs.launch import resume_run
from pyhighlights_core.runs.progress import progress
from pyhighlights_core.runs.run import ACTIVE, RESUMABLE, Run
from pyhighlights_core.wording import listing, quoted

_BADGES = {"queued": "gray", "running": "blue", "finished": "green", "cancelled": "gray"}


def heading(run: Run, buttons: Callable[[], None] = lambda: None, secrets: dict[str, str] | None = None) -> None:
    """The state and the name, with Cancel or Resume and any other `buttons`, then the cause of a failure."""
    state, cause = run.status()
    with st.container(horizontal=True, vertical_alignment="center"):
        badge = f":{_BADGES.get(state, 'red')}-badge[{state.capitalize()}]"
        st.markdown(f"{badge} &nbsp; **{plain(run.title)}**", width="stretch")
        if state in ACTIVE:
            st.button("Cancel", key=f"cancel-{run.id}", on_click=cancel, args=[run], icon=":material/stop:")
        resuming = state in RESUMABLE and st.button(
            "Resume", key=f"resume-{run.id}", icon=":material/play_arrow:", help="Go on from where it stopped."
        )
        buttons()
    if resuming:
        _resume(run, secrets)
    if cause:
        show_error(cause)


@guard.callback
def cancel(*runs: Run) -> None:
    for run in runs:
        run.cancel()


@guard.action(lambda run, secrets: run.id)
def _resume(run: Run, secrets: dict[str, str] | None) -> guard.Done:
    visitor.allow_run(run)
    visitor.allow_work(runs=len(run.seeds))
    return guard.Done(runs=[resume_run(run, secrets=secrets)])


def started(runs: Sequence[Run], **following: Any) -> guard.Done:
    """The end of an action that has queued `runs`."""
    return guard.Done(f"Started {listing(quoted(run.manifest.name) for run in runs)}.", runs=runs, **following)


@guard.fragment(run_every=1.5)
def live(run: Run, details: Callable[[Run], None] = lambda run: None) -> None:
    """For a run that is queued or running. The whole page is drawn again when it ends."""
    active = run.is_active
    if not active:
        st.rerun()
    with st.container(border=True), showing_errors():
        heading(run)
        if active:
            now = progress(run)
            st.progress(now.share, plain(now.sentence))
            details(run)
            st.caption("You can close this tab: the run goes on.")
