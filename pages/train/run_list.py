"""The runs: live curves and Cancel while they train, scores once they are done."""

import streamlit as st

from pages.widgets import scores
from pages.widgets.choice import AWAITED_RUN
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.analysis.summary import METRICS
from pyhighlights_core.figures.curves import curve_figure
from pyhighlights_core.runs.progress import curves, progress
from pyhighlights_core.runs.run import ACTIVE, Run, State
from pyhighlights_core.runs.workspace import Workspace

_BADGES = {"queued": "gray", "running": "blue", "finished": "green", "cancelled": "gray"}
_RUNS_AT_FIRST = 8
# The session key that is set while a dialog covers the page, which drawing the page again would close.
DIALOG_OPEN = "dialog-open"


def render() -> None:
    runs = Workspace().runs()
    if not runs:
        return
    st.subheader("Runs", anchor=False)
    active = [run for run in reversed(runs) if run.is_active]
    for run in active:
        _live_card(run)
    ended = [run for run in runs if run not in active]
    show_all = st.session_state.get("all-runs")
    for position, run in enumerate(ended if show_all else ended[:_RUNS_AT_FIRST]):
        with st.container(border=True), showing_errors():
            _ended_card(run, unfolded=not position and not active)
    if len(ended) > _RUNS_AT_FIRST:
        st.toggle(f"Show all {len(ended)} runs", key="all-runs")


@st.fragment(run_every=1.5)
def _live_card(run: Run) -> None:
    state = run.state
    if state not in ACTIVE and not st.session_state.get(DIALOG_OPEN):
        st.rerun()
    with st.container(border=True), showing_errors():
        if state not in ACTIVE:
            _ended_card(run, unfolded=False)
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            _heading(run, state)
            st.button("Cancel", key=f"cancel-{run.id}", on_click=run.cancel, icon=":material/stop:")
        now = progress(run)
        st.progress(now.share, now.sentence)
        _curves(run)
        st.caption("You can close this tab: the run goes on.")


def _ended_card(run: Run, unfolded: bool) -> None:
    state, cause = run.status()
    has_results = state != "damaged" and bool(run.finished_seeds)
    with st.container(horizontal=True, vertical_alignment="center"):
        _heading(run, state)
        if has_results and st.button("Read its predictions", run.id, type="primary" if unfolded else "secondary"):
            st.session_state.pop(AWAITED_RUN, None)
            st.switch_page("pages/review/page.py", query_params={"run": run.id})
    if cause:
        st.error(plain(cause))
    if state == "damaged":
        return
    if has_results:
        scores.headline(run)
    details = st.expander("Scores and curves", expanded=unfolded, key=f"details-{run.id}-{unfolded}", on_change="rerun")
    if details.open:
        with details:
            if has_results:
                scores.table(run)
            _curves(run)
            st.caption(plain(" ".join(run.manifest.notes)))


def _heading(run: Run, state: State) -> None:
    st.markdown(
        f":{_BADGES.get(state, 'red')}-badge[{state.capitalize()}] &nbsp; **{plain(run.title)}**", width="stretch"
    )


def _curves(run: Run) -> None:
    epochs = curves(run)
    if epochs.empty:
        return
    shown = {"val_loss": ("Loss", "The error that training lowers.")} | {
        metric: METRICS[metric] for metric in ("f1", "highlight_f1", "selection_rate") if epochs[metric].notna().any()
    }
    for column, (metric, (title, meaning)) in zip(st.columns(len(shown)), shown.items(), strict=True):
        column.markdown(f"{title} on validation", help=f"{meaning} The star is the epoch that is kept.")
        target = run.manifest.settings["sparsity"] if metric == "selection_rate" else None
        figure = curve_figure(epochs, metric, target)
        column.plotly_chart(figure, key=f"{metric}-{run.id}", config={"displayModeBar": False})
