"""Audit: load a corpus, read the verdict and its evidence, fix it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.audit import (
    download,
    drift,
    labels,
    leakage,
    manage,
    overview,
    personal_data,
    shortcuts,
    steps,
    verdict,
    versions,
    welcome,
)
from pages.audit.background import audit_job
from pages.audit.fix import tab as fix
from pages.audit.fix.desk import TAB, Desk, desk_of
from pages.widgets import visitor
from pages.widgets.corpus_picker import LOADING, corpus_picker
from pages.widgets.memo import remembered
from pages.widgets.plain import showing_errors
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.shortcut_judgements import load_judgements


def when_ready(*sections: tuple[Callable[..., None], object], **options: object) -> None:
    for render, result in sections:
        if result is not None:
            render(result, **options)
    if any(result is None for _, result in sections):
        st.caption("More appears here as the audit goes on.")


def evidence(audit: Audit, desk: Desk) -> None:
    corpus, sections = audit.corpus, partial(when_ready, decided=audit.as_decided)
    names = ["Overview", "Leakage", "Labels", "Shortcuts", "Drift", TAB, "Prepare", "Download"]
    tabs = dict(zip(names, st.tabs(names, key="tab", on_change="rerun", bind="query-params"), strict=True))
    name = next(name for name, tab in tabs.items() if tab.open)
    with tabs[name], showing_errors():
        match name:
            case "Overview":
                when_ready((lambda found: overview.render(corpus, found), audit.overview))
                personal_data.render(audit)
                manage.render(corpus)
            case "Leakage":
                sections((leakage.render_exact, audit.leakage), (leakage.render_near, audit.near))
                leakage.render_near_settings()
                sections((leakage.render_groups, audit.groups))
                if audit.sides:
                    leakage.render_shared_sides(audit.sides, audit.as_decided)
                if audit.cost:
                    leakage.render_cost(audit.cost)
            case "Labels":
                sections((labels.render_conflicts, audit.conflicts), (labels.render_label_errors, audit.label_errors))
                labels.render_agreement(corpus)
                labels.render_encoder_settings()
            case "Shortcuts":
                if audit.sides:
                    shortcuts.render_one_side(audit.sides, audit.as_decided)
                sections((partial(shortcuts.render, corpus), audit.shortcuts))
            case "Drift":
                sections((drift.render, audit.drift))
            case "Fix":
                fix.render(desk, audit)
            case "Prepare":
                steps.render(_with_edits(desk), corpus)
            case "Download":
                download.render(corpus)


def _with_edits(desk: Desk) -> Corpus:
    draft = desk.draft
    if not draft.is_ahead:
        return draft.audited
    return remembered("edited-corpus", (desk.id, draft.decisions.seen), lambda: draft.view.apply().corpus)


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
            desk, job = desk_of(corpus), audit_job(corpus, leakage.near_settings())
            tab = st.session_state.get("tab", st.query_params.get("tab"))
            is_fixing = tab in (TAB, "Download")
            # Always a container, so that the verdict keeps its place.
            with st.container():
                if not is_fixing:
                    welcome.introduce(corpus)
            audit = verdict.render(job, desk, load_judgements(workspace, corpus), is_fixing)
            with st.container():
                if not is_fixing:
                    versions.render(audit)
            evidence(audit, desk)


st.title("Can I trust this corpus?", anchor=False)

workspace = visitor.workspace()
if workspace.fingerprints() and not st.session_state.get(LOADING):
    current_audit(workspace)
else:
    loading_form(workspace)
