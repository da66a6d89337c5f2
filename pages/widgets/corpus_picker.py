"""Which corpus a page is about. The URL holds it, and it follows the user from page to page."""

import streamlit as st

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.runs.workspace import Workspace


@st.cache_resource(max_entries=4, show_spinner="Opening the corpus…")
def stored_corpus(root: str, fingerprint: str) -> Corpus:
    return Workspace(root).corpus(fingerprint)


def switch_to(corpus: Corpus) -> None:
    """Store `corpus`, make it the current one, and draw the page again."""
    st.session_state["corpus"] = st.query_params["corpus"] = Workspace().store(corpus)
    st.rerun()
