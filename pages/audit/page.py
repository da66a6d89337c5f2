"""Audit: load a corpus, read the verdict and its evidence, repair it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.audit import download, drift, labels, leakage, overview, shortcuts, steps, verdict, welcome
from pages.audit.background import audit_job
from pages.widgets import visitor
from pages.widgets.corpus_picker import LOADING, corpus_picker
from pages.widgets.plain import showing_errors
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.shortcut_judgements import load_judgements


def when_ready(*sections: tuple[Callable[[Any], None], object]) -> None:
    for render, result in sections:
        if result is not None:
            render(result)
    if any(result is None for _, result in sections):
        st.caption("More appears here as the audit goes on.")


def evidence(audit: Audit) -> None:
    corpus = audit.corpus
    names = ["Overview", "Leakage", "Labels", "Shortcuts", "Drift", "Prepare", "Download"]
    tabs = dict(zip(names, st.tabs(names, key="tab", on_change="rerun", bind="query-params"), strict=True))
    name = next(name for name, tab in tabs.items() if tab.open)
    with tabs[name], showing_errors():
        match name:
            case "Overview":
                when_ready((lambda found: overview.render(corpus, found), audit.overview))
            case "Leakage":
                when_ready((leakage.render_exact, audit.leakage), (leakage.render_near, audit.near))
                leakage.render_near_settings()
                when_ready((leakage.render_groups, audit.groups), (leakage.render_cost, audit.cost))
            case "Labels":
                when_ready((labels.render_conflicts, audit.conflicts), (labels.render_label_errors, audit.label_errors))
                labels.render_agreement(corpus)
            case "Shortcuts":
                when_ready((lambda found: shortcuts.render(corpus, found), audit.shortcuts))
            case "Drift":
                when_ready((drift.render, audit.drift))
            case "Prepare":
                steps.render(corpus)
            case "Download":
                download.render(corpus)


def loading_form(workspace: Workspace) -> None:
    st.write(
        "A corpus is a set of texts with a label each. Load one to see what leaks between its splits, "
        "which labels conflict, and which shortcuts give the answer away."
    )
    if workspace.fingerprints():
        st.button("Back to the audit", icon=":material/arrow_back:", on_click=st.session_state.pop, args=[LOADING])
    with showing_errors():
        welcome.render()


def current_audit(workspace: Workspace) -> None:
    picker_column, load_column = st.columns([7, 2], vertical_alignment="bottom")
    load_column.button(
        "Load another corpus",
        icon=":material/add:",
        width="stretch",
        on_click=st.session_state.update,
        args=[{LOADING: True}],
    )
    with showing_errors():
        with picker_column:
            corpus = corpus_picker()
        if corpus:
            _say_what_the_demo_is(corpus)
            evidence(verdict.render(audit_job(corpus, leakage.near_settings()), load_judgements(workspace, corpus)))


def _say_what_the_demo_is(corpus: Corpus) -> None:
    if corpus.receipt.source.get("builtin") == "demo" and not corpus.receipt.steps:
        st.caption(
            "These are generated hotel reviews, each labelled positive or negative, with faults planted in them. "
            "The audit finds the faults, Repair removes what it can, and a model then highlights the words it goes by."
        )


st.title("Can I trust this corpus?", anchor=False)

workspace = visitor.workspace()
if workspace.fingerprints() and not st.session_state.get(LOADING):
    current_audit(workspace)
else:
    loading_form(workspace)
