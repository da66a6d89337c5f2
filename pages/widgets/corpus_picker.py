"""Which corpus a page is about. The URL holds it, and it follows the user from page to page."""

from collections.abc import Callable

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.choice import linked_choice
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.store import Workspace

# The session key that is set while the Audit page shows its loading form in place of the current corpus.
LOADING = "loading"


def corpus_picker() -> Corpus | None:
    """None while the workspace is empty."""
    workspace = visitor.workspace()
    root = str(workspace.root)
    entries = {fingerprint: _entry(root, fingerprint) for fingerprint in workspace.fingerprints()}
    if not entries:
        return None
    # The copies that runs store for themselves come last, or a new tab would open on one.
    titles = {fingerprint: entries[fingerprint][0] for fingerprint in sorted(entries, key=lambda one: entries[one][1])}
    return stored_corpus(root, linked_choice("Corpus", "corpus", titles))


@guard.action(lambda corpus, then=None: (corpus.fingerprint, corpus.name), "Storing the corpus…")
def switch_to(corpus: Corpus, then: Callable[[], object] = lambda: None) -> guard.Done:
    """Store `corpus`, and draw the page again with it open. `then` empties the form that it came from."""
    visitor.allow_work(rows=sum(corpus.sizes.values()), runs=0)
    workspace = visitor.workspace()
    record = workspace.record(workspace.store(corpus))

    def leave_form() -> None:
        st.session_state.pop(LOADING, None)
        then()

    return guard.Done(f"Stored and opened: {record.title}.", {"corpus": record.fingerprint}, leave_form)


def cache_key(corpus: Corpus) -> tuple[str, str]:
    """With the workspace, since another one may hold the same content under another name and receipt."""
    demo = visitor.demo()
    owner = demo.showcase.workspace if demo and demo.showcase.holds(corpus) else visitor.workspace()
    return str(owner.root), corpus.fingerprint


def stored_corpus(root: str, fingerprint: str) -> Corpus:
    demo = visitor.demo()
    return (demo.showcase.corpora.get(fingerprint) if demo else None) or _loaded(root, fingerprint)


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner="Opening the corpus…")
def _loaded(root: str, fingerprint: str) -> Corpus:
    return Workspace(root).corpus(fingerprint)


@st.cache_data(max_entries=2000, show_spinner=False)
def _entry(root: str, fingerprint: str) -> tuple[str, int]:
    """Its title, and how far back in the list it belongs."""
    try:
        record = Workspace(root).record(fingerprint)
    except InputError:
        return f"Unreadable corpus · {fingerprint}", 3
    # One with no training split, as imported predictions bring, is no place to start.
    return record.title, 2 if "train" not in record.rows else int(record.is_made_for_run)
