"""Which corpus a page is about. The URL holds it, and it follows the user from page to page."""

from collections.abc import Callable

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.choice import linked_choice, remember
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.corpus_deletion import runs_by_corpus
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.listing import lineages, mark_saved, titles

# The session key that is set while the Audit page shows its loading form in place of the current corpus.
LOADING = "loading"


def corpus_picker() -> Corpus | None:
    """None while the workspace is empty. Raises if the corpus that this tab had open is gone."""
    workspace = visitor.workspace()
    wanted = st.query_params.get("corpus") or st.session_state.get("corpus")
    lines = titles(lineages(workspace), lambda: {wanted or "", *runs_by_corpus(workspace)})
    if not lines:
        return None
    if wanted and wanted not in lines and wanted == st.session_state.get("corpus"):
        _choose_another(lines)
        raise InputError("The corpus that was open here was deleted. Choose another.", code="corpus-deleted")
    return stored_corpus(str(workspace.root), linked_choice("Corpus", "corpus", lines))


def _choose_another(lines: dict[str, str]) -> None:
    """None is chosen for the user, whose next click was meant for the one that is gone."""

    def chosen() -> None:
        if (fingerprint := st.session_state["corpus-instead"]) in lines:
            remember("corpus", fingerprint)

    st.selectbox("Corpus", list(lines), None, lambda one: lines.get(one, one), "corpus-instead", on_change=chosen)


@guard.action(lambda corpus, then=None: (corpus.fingerprint, corpus.name), "Storing the corpus…")
def switch_to(corpus: Corpus, then: Callable[[], object] = lambda: None) -> guard.Done:
    """Store `corpus`, and draw the page again with it open. `then` empties the form that it came from."""
    allow_storing(corpus)
    workspace = visitor.workspace()
    return opened(workspace, mark_saved(workspace, workspace.store(corpus)), then)


def allow_storing(corpus: Corpus) -> None:
    """Raises past a cap of the demo, and for a copy that would bring a deleted corpus back."""
    source = corpus.provenance.source
    if source.stored is not None and not visitor.workspace().sources.folder(source.id).is_dir():
        raise InputError("This corpus was deleted.", code="corpus-deleted")
    size = sum(len(file) for file in source.files.values() if isinstance(file, bytes))
    visitor.allow_work(rows=sum(corpus.sizes.values()), runs=0, size=size)


def opened(workspace: Workspace, fingerprint: str, then: Callable[[], object], remark: str = "") -> guard.Done:
    """What follows the storing of a corpus."""

    def leave_form() -> None:
        if st.session_state.pop(LOADING, None):
            st.session_state["tab"] = "Overview"  # The last corpus's tab may be one that folds the verdict away.
        then()

    message = f"Stored and opened: {titles(lineages(workspace), lambda: {fingerprint})[fingerprint]}. {remark}".strip()
    return guard.Done(message, {"corpus": fingerprint}, leave_form)


def cache_key(corpus: Corpus) -> tuple[str, str]:
    """Equal content has another name, ids and receipt in another workspace, or once it is loaded anew."""
    demo = visitor.demo()
    owner = demo.showcase.workspace if demo and demo.showcase.holds(corpus) else visitor.workspace()
    identity = corpus.fingerprint, owner.revision(corpus.fingerprint), corpus.provenance.source.id, corpus.name
    return str(owner.root), repr(identity)


def stored_corpus(root: str, fingerprint: str) -> Corpus:
    demo, workspace = visitor.demo(), Workspace(root)
    shared = demo.showcase.shared(workspace, fingerprint) if demo else None
    return shared or _loaded(root, fingerprint, workspace.revision(fingerprint))


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner="Opening the corpus…")
def _loaded(root: str, fingerprint: str, revision: tuple[int, int]) -> Corpus:
    return Workspace(root).corpus(fingerprint)
