"""Starting a search: the collection, what its audit found, the model, then Start."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.retrieval import findings, sources
from pages.frame import guard
from pages.widgets import run_card, visitor
from pages.widgets.new_run import unfold_form
from pages.widgets.plain import plain, sentences
from pyhighlights_core.evaluators.retrieval.bm25 import BM25, languages
from pyhighlights_core.evaluators.retrieval.collection import Collection
from pyhighlights_core.evaluators.retrieval.launch import DEPTH, MAX_DEPTH, require_libraries, start_retrieval
from pyhighlights_core.runs.run import Run

RUN = "ranking"
_METHODS = {"model": "By meaning (embeddings), beside keywords", BM25: "By keywords alone (BM25)"}


def open_on(run: Run) -> None:
    """Show the form, with the collection of `run` chosen."""
    unfold_form()
    st.session_state.update({sources.SOURCE: "earlier", sources.EARLIER: run.manifest.inputs.get("collection")})


def render(runs: Sequence[Run]) -> None:
    require_libraries()
    if not (audited := sources.render(runs)):
        return
    collection, audit = audited
    name = st.text_input("Name of the collection", collection.name, width=320).strip() or collection.name
    st.markdown(f"**{plain(name)}**: {collection.summary}.")
    for note in collection.notes:
        st.caption(sentences([note]))
    with st.expander(audit.verdict, expanded=any(finding.is_fault for finding in audit.findings)):
        findings.render(audit)
    method = st.radio("Search", list(_METHODS), format_func=_METHODS.__getitem__, horizontal=True)
    meaning = "A sentence-transformers model: it turns texts into embeddings, which are close for similar meanings."
    model = BM25 if method == BM25 else visitor.model_field("Model", "embedding", "retrieval-model", meaning)
    with st.expander("Expert settings"):
        settings = _settings(collection, encodes=method != BM25)
    if layout.start_button("retrieval", bool(model)):
        _start(replace(collection, name=name), model=model, **settings)


@guard.action(lambda collection, **settings: (collection.fingerprint, collection.name, settings), "Starting…")
def _start(collection: Collection, **settings: Any) -> guard.Done:
    visitor.allow_work(rows=len(collection.documents) + len(collection.queries))
    run = start_retrieval(collection, workspace=visitor.workspace(), **settings)
    return run_card.started([run], opens={RUN: run.id})


def _settings(collection: Collection, encodes: bool) -> dict[str, Any]:
    first, second, third = st.columns(3)
    settings: dict[str, Any] = {
        "split": first.selectbox("Split", collection.splits, help="Whose judgements are scored."),
        "language": second.selectbox(
            "Language", languages(), help="Keyword search matches this language's word stems."
        ),
        "depth": third.number_input(
            "Results kept for a query", 10, MAX_DEPTH, DEPTH, help="Also the most hard negatives that it can give."
        ),
    }
    if encodes:
        for place, role in ((first, "query"), (second, "passage")):
            meaning = f'Words that the model expects before each {role}, such as "{role}: ", with the space.'
            typed = place.text_input(f"{role.capitalize()} prefix", placeholder="The model's own", help=meaning)
            settings[f"{role}_prefix"] = typed or None
        if visitor.policy().mode != "demo":
            places = {"local": "This computer", "ray": "A Ray cluster"}
            settings["executor"] = third.selectbox("Encode on", list(places), format_func=places.__getitem__)
        with first:
            settings["device"] = layout.device_field("retrieval")
    return settings | {"name": st.text_input("Name of the run", placeholder="The collection's and the model's")}
