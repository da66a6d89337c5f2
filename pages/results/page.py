"""Results: all runs on a corpus in one table, one run in depth, and whether two runs really differ."""

import streamlit as st

from pages.results import compare, importing, manage, one_run, overview
from pages.results.choosing import NEXT_VIEW, choose_group
from pages.widgets import visitor
from pages.widgets.plain import showing_errors
from pyhighlights_core.results.entries import Entry, by_corpus, read_entries
from pyhighlights_core.results.joining import joined
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace


def show(workspace: Workspace, entries: list[Entry], without_results: list[Run]) -> None:
    group = choose_group(by_corpus(entries))
    if NEXT_VIEW in st.session_state:
        st.session_state["view"] = st.session_state.pop(NEXT_VIEW)
    names = ["All runs", "One run", "Compare two", "Import"]
    tabs = dict(zip(names, st.tabs(names, key="view", on_change="rerun", bind="query-params"), strict=True))
    name = next(name for name, tab in tabs.items() if tab.open)
    with tabs[name], showing_errors():
        match name:
            case "All runs":
                compare.offer(group, entries)
                overview.render(group)
                manage.render_without_results(without_results)
            case "One run":
                one_run.render(group)
            case "Compare two":
                compare.render(group, entries)
            case "Import":
                importing.render(workspace)


st.title("How good are the runs?", anchor=False)

workspace = visitor.workspace()
entries, without_results = read_entries(workspace.runs())
if entries:
    show(workspace, joined(entries), without_results)
else:
    st.info("There are no results yet. Train a model, or import predictions that were made elsewhere.")
    st.page_link("pages/train/page.py", label="Go to Train", icon=":material/arrow_forward:")
    with showing_errors():
        importing.render(workspace)
    manage.render_without_results(without_results)
