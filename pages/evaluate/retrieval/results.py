"""A finished search: the answer, its scores, then its queries, its collection and its files."""

import pandas as pd
import streamlit as st

from pages.evaluate import layout
from pages.evaluate.retrieval import findings, form
from pages.widgets import visitor
from pages.widgets.choice import linked_choice
from pages.widgets.csv_download import csv_download
from pages.widgets.plain import plain, sentences
from pyhighlights_core.evaluators.retrieval.audit import CollectionAudit, audit_collection
from pyhighlights_core.evaluators.retrieval.metrics import METRICS
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult, json_lines
from pyhighlights_core.figures.retrieval import query_scores
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import quoted

_USUAL_CUTOFFS = (1, 3, 5, 10, 20, 50, 100, 1000)
_MAX_QUERIES, _MAX_DOCUMENTS, _FIRST_CHARACTERS = 1000, 20, 240


def render(run: Run) -> None:
    result, audit = _load_result(str(run.folder), run)
    answer, choice = st.columns([5, 1])
    with choice:
        usual = (k for k in _USUAL_CUTOFFS if k <= result.settings.depth)
        k = int(linked_choice("Results that count", "k", {str(k): f"Top {k}" for k in (*result.settings.k, *usual)}))
    answer.subheader(plain(result.headline(k)), anchor=False)
    answer.markdown(plain(result.comparison(k)))
    for fault in (finding for finding in audit.findings if finding.is_fault):
        st.markdown(f":orange-badge[:material/warning: Collection] {plain(fault.sentence)}")
    for note in result.notes:
        st.caption(sentences([note]))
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
            {"scores": _scores, "queries": _worst_queries, "downloads": _downloads}[view](result, k)


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner="Opening the run…")
def _load_result(folder: str, _run: Run) -> tuple[RetrievalResult, CollectionAudit]:
    result = RetrievalResult(_run)
    return result, audit_collection(result.collection)


def _scores(result: RetrievalResult, k: int) -> None:
    table = result.table(k).map("{:.3f}".format).rename(index=plain).reset_index(names="Search")
    st.table(table.rename(columns=plain), hide_index=True, border="horizontal")
    terms = [f"**{title}:** {meaning.format(k=k)}" for title, meaning in METRICS.values()]
    st.caption("  \n".join([*terms, "**BM25:** ordinary keyword search, which a model should beat."]))
    metric = f"nDCG@{k}"
    series = {result.model: result.per_query(k)[metric], "BM25": result.per_query(k, baseline=True)[metric]}
    st.plotly_chart(query_scores(series, metric), config={"displayModeBar": False})


def _worst_queries(result: RetrievalResult, k: int) -> None:
    metric = f"nDCG@{k}"
    scores = result.per_query(k)
    worst = scores.head(_MAX_QUERIES)
    titles = {str(qid): f"{row[metric]:.2f} · {qid} · {quoted(row['text'], 140)}" for qid, row in worst.iterrows()}
    # Another search has other queries, and that is no broken link.
    if st.query_params.get("query") not in titles:
        st.query_params.pop("query", None)
    which = "the worst first" if len(worst) == len(scores) else f"of the worst {len(worst):,}"
    qid = linked_choice(f"Query, {which}, with its nDCG", "query", titles)
    st.markdown(f"**{plain(scores.loc[qid, 'text']) or 'This query is empty.'}**")
    baseline = result.has_baseline and st.toggle(
        f"Show what keyword search found instead (nDCG {result.per_query(k, baseline=True).loc[qid, metric]:.2f})",
        key="retrieval-show-baseline",
    )
    found, missed = result.inspect(qid, k, baseline)
    left, right = st.columns(2)
    with left:
        _documents(f"Found in the top {k}", found, "No document shares a word with this query.")
    with right:
        _documents("Relevant, but missed", missed, "Nothing was missed.")


def _documents(title: str, rows: pd.DataFrame, if_none: str) -> None:
    st.markdown(f"**{title}** ({len(rows):,})")
    if rows.empty:
        st.caption(if_none)
    for rank, docid, grade, text in rows.head(_MAX_DOCUMENTS).itertuples(index=False):
        place = "Not among the results" if pd.isna(rank) else f"Rank {rank:,.0f}"
        text = "This document is missing from the collection." if pd.isna(text) else text
        with st.container(border=True, gap=None):
            st.markdown(f"{_badge(grade)} :small[{place} · document {plain(docid)}]")
            st.text(text if len(text) <= _FIRST_CHARACTERS else f"{text[:_FIRST_CHARACTERS]}…")
            if len(text) > _FIRST_CHARACTERS:
                with st.popover("Read all", type="tertiary"):
                    st.text(text)
    if len(rows) > _MAX_DOCUMENTS:
        st.caption(f"The first {_MAX_DOCUMENTS} are shown.")


def _badge(grade: float) -> str:
    if pd.isna(grade):
        return ":gray-badge[:material/help: Not judged]"
    if grade > 0:
        return f":green-badge[:material/check: Relevant, grade {grade:.0f}]"
    return ":red-badge[:material/close: Not relevant]"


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
