"""Which corpus a page is about. The URL holds it, and it follows the user from page to page."""

import streamlit as st

from pages.widgets.choice import linked_choice, remember
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.workspace import Workspace

# The session key that is set while the Audit page shows its loading form in place of the current corpus.
LOADING = "loading"


def corpus_picker() -> Corpus | None:
    """None while the workspace is empty."""
    workspace = Workspace()
    root = str(workspace.root)
    titles = {fingerprint: _title(root, fingerprint) for fingerprint in workspace.fingerprints()}
    fingerprint = linked_choice("Corpus", "corpus", titles)
    return stored_corpus(root, fingerprint) if fingerprint else None


def switch_to(corpus: Corpus) -> None:
    """Store `corpus`, make it the current one, and draw the page again."""
    remember("corpus", Workspace().store(corpus))
    st.session_state.pop(LOADING, None)
    st.rerun()


def cache_key(corpus: Corpus) -> tuple[str, str]:
    """With the workspace, since another one may hold the same content under another name and receipt."""
    return str(Workspace().root), corpus.fingerprint


@st.cache_resource(max_entries=4, show_spinner="Opening the corpus…")
def stored_corpus(root: str, fingerprint: str) -> Corpus:
    return Workspace(root).corpus(fingerprint)


@st.cache_data(show_spinner=False)
def _title(root: str, fingerprint: str) -> str:
    try:
        return Workspace(root).record(fingerprint).title
    except InputError:
        return f"Unreadable corpus · {fingerprint}"
