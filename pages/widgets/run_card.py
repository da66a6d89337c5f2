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
