"""What the parts lay out alike: Start, the choice of a run, its card, and downloads."""

from collections.abc import Callable, Sequence
from typing import get_args

import streamlit as st

from pages.frame import guard
from pages.results import manage
from pages.widgets import run_card, visitor
from pages.widgets.choice import linked_choice, remember
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.models.model_files import DEVICE_HELP, Device
from pyhighlights_core.runs.kinds import Kind
from pyhighlights_core.runs.run import Run


def runs_of(kind: Kind) -> list[Run]:
    """Newest first."""
    return [run for run in visitor.workspace().runs() if run.kind == kind]


def start_button(kind: Kind, ready: bool = True) -> bool:
    return st.button("Start", type="primary", icon=":material/play_arrow:", disabled=not ready, key=f"{kind}-start")


def device_field(key: str) -> Device:
    if visitor.policy().mode == "demo":
        return "auto"
    return st.selectbox("Device", get_args(Device), help=DEVICE_HELP, key=f"{key}-device", width=200)


def choose_run(runs: Sequence[Run], name: str, title: Callable[[Run], str] = lambda run: run.title) -> Run:
    """The address holds it under `name`. Other pages link to a run of any kind as `run`."""
    by_id = {run.id: run for run in runs}
    if st.query_params.get("run") in by_id:
        remember(name, st.query_params.pop("run"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = by_id[linked_choice("Run", name, {run.id: title(run) for run in runs})]
        manage.name_button(run, run.state)
    if run.manifest.comment:
        st.markdown(f"**Note:** {plain(run.manifest.comment)}")
    return run


def show_unfinished(run: Run, secrets: Callable[[], dict[str, str]] = dict) -> None:
    """Its progress, or why it stopped. `secrets` asks for what Resume needs."""
    if run.is_active:
        run_card.live(run)
        return
    with st.container(border=True), showing_errors():
        run_card.heading(run, secrets=secrets())


def download(what: str, name: str, content: Callable[[], str | bytes]) -> None:
    guard.download_button(what, content, name)
