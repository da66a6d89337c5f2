"""The place of a form that starts runs. Once there is a run, it is folded, so that the page opens with the result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from pages.widgets.plain import showing_errors
from pyhighlights_core.runs.run import Run

_UNFOLD = "unfold-new-run"


@contextmanager
def new_run(runs: Sequence[Run]) -> Iterator[None]:
    """`runs` has the newest first. The form is drawn even when folded, so that it keeps its entries for the next."""
    place, asked_for = st.container(), st.session_state.pop(_UNFOLD, False)
    if runs:
        # The key changes with each run, which folds the form away and brings the new run into view.
        key = f"new-run {runs[0].id}"
        if asked_for:
            st.session_state[key] = True
        place = place.expander("New run", key=key, icon=":material/add:", on_change="rerun")
    with place, showing_errors():
        yield


def unfold_form() -> None:
    st.session_state[_UNFOLD] = True
