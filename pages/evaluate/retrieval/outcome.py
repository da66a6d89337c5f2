"""A finished search: the answer, its scores, then its queries, its collection and its files."""

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.retrieval import findings, form, queries
from pages.widgets import visitor
from pages.widgets.choice import linked_choice
from pages.widgets.csv_download import csv_download
from pages.widgets.plain import plain
from pyhighlights_core.evaluators.retrieval.audit import CollectionAudit, audit_collection
from pyhighlights_core.evaluators.retrieval.metrics import MEASURES
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult, json_lines
from pyhighlights_core.figures.retrieval import query_scores
from pyhighlights_core.runs.run import Run

_USUAL_CUTOFFS = (1, 3, 5, 10, 20, 50, 100, 1000)


def render(run: Run) -> None:
    result, audit = _opened(str(run.folder), run)
    answer, choice = st.columns([5, 1])
    with choice:
        usual = (k for k in _USUAL_CUTOFFS if k <= result.settings.depth)
        k = int(linked_choice("Results that count", "k", {str(k): f"Top {k}" for k in (*result.settings.k, *usual)}))
    answer.subheader(plain(result.headline(k)), anchor=False)
    answer.markdown(plain(result.comparison(k)))
    for fault in (finding for finding in audit.findings if finding.is_fault):
        st.markdown(f":orange-badge[:material/warning: Collection] {plain(fault.sentence)}")
    for note in result.notes:
        st.caption(plain(note))
    st.button("Try another model", type="primary", icon=":material/swap_horiz:", on_click=form.open_on, args=(run,))
    views = {"scores": "Scores", "queries": "Worst queries", "audit": "Audit", "downloads": "Downloads"}
    st.session_state.setdefault("retrieval-view", views.get(st.query_params.get("view", ""), "Scores"))
    tabs = st.tabs(list(views.values()), key="retrieval-view", on_change="rerun")
    view, tab = next((view, tab) for view, tab in zip(views, tabs, strict=True) if tab.open)
    st.query_params["view"] = view
    with tab:
        if view == "audit":
            st.markdown(f"**{audit.verdict}.** {plain(result.collection.name)} has {result.collection.summary}.")
            findings.render(audit)
        else:
            {"scores": _scores, "queries": queries.render, "downloads": _downloads}[view](result, k)


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner="Opening the run…")
def _opened(folder: str, _run: Run) -> tuple[RetrievalResult, CollectionAudit]:
    result = RetrievalResult(_run)
    return result, audit_collection(result.collection)


def _scores(result: RetrievalResult, k: int) -> None:
    table = result.table(k).map("{:.3f}".format).rename(index=plain).reset_index(names="Search")
    st.table(table.rename(columns=plain), hide_index=True, border="horizontal")
    terms = [f"**{title}:** {meaning.format(k=k)}" for title, meaning in MEASURES.values()]
    st.caption("  \n".join([*terms, "**BM25:** ordinary keyword search, which a model should beat."]))
    metric = f"nDCG@{k}"
    series = {result.model: result.per_query(k)[metric], "BM25": result.per_query(k, baseline=True)[metric]}
    st.plotly_chart(query_scores(series, metric), config={"displayModeBar": False})


def _downloads(result: RetrievalResult, k: int) -> None:
    buttons, notes = st.container(horizontal=True), st.container()
    with buttons:
        csv_download("Every query's scores (CSV)", "scores.csv", result.per_query(k).reset_index(), notes)
        layout.download("Ranking (TREC run)", "run.trec", result.trec_run)
        layout.download("Judgements (TREC qrels)", "qrels.txt", result.trec_qrels)
    st.markdown("**Hard negatives** rank high for a query, though nobody judged them. They serve to train a model.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        most = result.settings.depth
        number = st.number_input("For each query", 1, most, min(10, most), width=160)
        layout.download(
            "Hard negatives (JSON Lines)", "negatives.jsonl", lambda: json_lines(result.hard_negatives(number))
        )
