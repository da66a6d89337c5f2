"""A corpus with the decisions of its edit log, for a page that is about to run something on it."""

import streamlit as st

from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key
from pages.widgets.plain import on_page, plain
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import Edited, with_edits


def edited_or_as_stored(corpus: Corpus) -> Corpus:
    """Offers the choice only where the log changes something."""
    workspace = visitor.workspace()
    if not (seen := EditLog.of(workspace, corpus).decisions().seen):
        return corpus
    edited = _edited((str(workspace.root), cache_key(corpus), seen), corpus)
    if edited.corpus.fingerprint == corpus.fingerprint:
        return corpus
    remark = "The fixes and corrections that were made since this copy was stored. Without them, you get a baseline."
    if not st.toggle("With the latest edits", True, key=f"with-edits {corpus.fingerprint}", help=remark):
        return corpus
    steps = edited.corpus.receipt.steps[-1:]
    for note in (*edited.notes, *(note for step in steps for note in step.notes if note.severity == "warning")):
        st.caption(plain(on_page(note)))
    return edited.corpus


@st.cache_resource(max_entries=visitor.cache_entries(2), show_spinner="Applying the edits…")
def _edited(key: tuple[object, ...], _corpus: Corpus) -> Edited:
    return with_edits(visitor.workspace(), _corpus)
