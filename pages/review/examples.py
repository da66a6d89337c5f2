"""The predictions themselves: filters, and a page of marked texts. The URL holds both."""

import math
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from pages.widgets.marked_text import show_html
from pyhighlights_core.analysis.predictions import Outcome, filter_predictions, read_predictions
from pyhighlights_core.analysis.summary import tally
from pyhighlights_core.figures.prediction import legend, prediction_card
from pyhighlights_core.runs.run import Run

_PAGE_SIZE = 10
_OUTCOMES: dict[str, Outcome | None] = {"All": None, "Right": "right", "Wrong": "wrong"}


def start_over() -> None:
    """Other texts are about to be shown, so a page or a text's number would name something else."""
    st.session_state["page"] = 1
    st.query_params.pop("example", None)


def render(run: Run, seed: int, split: str) -> None:
    predictions = _predictions(str(run.folder), seed, split, run)
    if example := st.query_params.get("example"):
        st.button("Show all texts", icon=":material/arrow_back:", on_click=start_over)
        _cards(run, predictions[predictions["sample_id"].astype(str) == example])
        return

    rows = _filtered(run, predictions)
    pages = max(1, math.ceil(len(rows) / _PAGE_SIZE))
    count_column, pager_column = st.columns(2, vertical_alignment="center")
    count_column.markdown(f"**{tally(rows)}**")
    page = pager_column.pagination(pages, key="page", bind="query-params", width="stretch")
    _cards(run, rows.iloc[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE])


@st.cache_resource(max_entries=6, show_spinner="Reading the predictions…")
def _predictions(folder: str, seed: int, split: str, _run: Run) -> pd.DataFrame:
    return read_predictions(_run, split, [seed])


def _filtered(run: Run, predictions: pd.DataFrame) -> pd.DataFrame:
    linked: dict[str, Any] = {"bind": "query-params", "on_change": start_over}
    outcome_column, label_column, predicted_column, search_column = st.columns([2, 2, 2, 3])
    outcome = outcome_column.segmented_control(
        "Answer", list(_OUTCOMES), default="All", required=True, key="answer", **linked
    )
    label, predicted = (
        column.selectbox(title, run.classes, index=None, placeholder="Any class", key=title.lower(), **linked)
        for column, title in ((label_column, "Label"), (predicted_column, "Predicted"))
    )
    search = search_column.text_input(
        "Search", placeholder="A word or phrase", icon=":material/search:", key="search", **linked
    )
    return filter_predictions(
        predictions,
        label=None if label is None else run.classes.index(label),
        predicted=None if predicted is None else run.classes.index(predicted),
        outcome=_OUTCOMES[outcome or "All"],
        search=search or "",
    )


def _cards(run: Run, rows: pd.DataFrame) -> None:
    if rows.empty:
        st.info("No text matches.")
        return
    cards = []
    for row in rows.itertuples():
        link = urlencode({"run": run.id, "seed": row.seed, "split": row.split, "example": row.sample_id})
        cards.append(prediction_card(row, run.classes, f"?{link}"))
    show_html(legend(with_gold=rows["highlights"].notna().any()))
    show_html("".join(cards))
