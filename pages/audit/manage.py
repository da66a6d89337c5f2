"""Renaming and deleting the corpus that is open."""

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.runs.corpus_deletion import delete_corpus, runs_on
from pyhighlights_core.wording import count, listing, quoted
from pyhighlights_core.workspace.deletion import LONGEST_NAME, Deletion, Scope, rename_corpus
from pyhighlights_core.workspace.listing import locate


def render(corpus: Corpus) -> None:
    with st.container(horizontal=True, gap=None, width="content"):
        # The key names the corpus, so that a click from an old page reaches no other.
        key = f"manage {corpus.fingerprint}"
        if st.button("Rename", f"{key} rename", icon=":material/edit:", type="tertiary"):
            _ask_for_name(corpus.fingerprint, corpus.name)
        st.space("small")
        if st.button("Delete", f"{key} delete", icon=":material/delete:", type="tertiary"):
            st.session_state.pop("deletion-shown", None)
            _confirm_deletion(corpus.fingerprint)


@guard.dialog("Rename this corpus")
def _ask_for_name(fingerprint: str, present: str) -> None:
    with st.form("rename-corpus", border=False):
        name = st.text_input("New name", present, max_chars=LONGEST_NAME)
        st.caption("All its versions and copies take it. Runs keep the name that it had when they began.")
        if st.form_submit_button("Save the name", type="primary"):
            with showing_errors():
                _rename(fingerprint, name)


@guard.action(lambda fingerprint, name: (fingerprint, name))
def _rename(fingerprint: str, name: str) -> guard.Done:
    rename_corpus(visitor.workspace(), fingerprint, name)
    return guard.Done(f"Renamed to {quoted(name)}.")


@guard.dialog("Delete this corpus?")
def _confirm_deletion(fingerprint: str) -> None:
    with showing_errors():
        workspace = visitor.workspace()
        lineage, version, snapshot = locate(workspace, fingerprint)
        st.markdown(f"**{plain(lineage.name or fingerprint)}**")
        scopes: dict[Scope, str] = {"corpus": "The whole corpus"}
        if len(lineage.versions) > 1:
            scopes["version"] = f"Only version {version.number}"
        if snapshot.steps and len(version.snapshots) > 1:
            scopes["copy"] = f"Only this copy ({snapshot.history})"
        scope = st.radio("What goes", list(scopes), format_func=scopes.__getitem__) if len(scopes) > 1 else "corpus"
        deletion = Deletion.of(workspace, fingerprint, scope)
        st.markdown(plain(deletion.warning(workspace)))
        runs = runs_on(workspace, deletion)
        ids = sorted(run.id for run in runs)
        # The label names the runs, so the tick is lost if another is added meanwhile.
        is_agreed = not runs or st.checkbox(
            plain(
                f"Also delete the {count(len(runs), 'run')} on it, with all scores, models and verdicts: "
                f"{listing(quoted(run.title) for run in runs)}."
            )
        )
        with st.container(horizontal=True):
            keep = st.button("Keep it")
            delete = st.button("Delete for good", type="primary", disabled=not is_agreed)
        # What the user had before them when they pressed, which this drawing may already have outdated.
        shown = st.session_state.get("deletion-shown", deletion.fingerprints)
        st.session_state["deletion-shown"] = deletion.fingerprints
        if keep:
            st.rerun()
        if delete:
            _delete(fingerprint, scope, ids if is_agreed else [], shown)


@guard.action(lambda fingerprint, scope, runs, shown: fingerprint, "Deleting…")
def _delete(fingerprint: str, scope: Scope, runs: list[str], shown: frozenset[str]) -> guard.Done:
    workspace = visitor.workspace()
    deletion = Deletion.of(workspace, fingerprint, scope)
    delete_corpus(workspace, fingerprint, scope, runs, shown)

    def close() -> None:
        for state in (st.session_state, st.query_params):
            if state.get("corpus") in deletion.fingerprints:
                del state["corpus"]

    what = {"corpus": "", "version": "a version of ", "copy": "a copy of "}[scope] if deletion.staying else ""
    opens = {"corpus": deletion.staying[0].fingerprint} if deletion.staying else {}
    return guard.Done(f"Deleted {what}{quoted(deletion.lineage.name or fingerprint)}.", opens, close)
