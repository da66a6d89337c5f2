"""The predictions themselves: filters, and a page of marked texts."""

import math
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from pages.widgets.marked_text import show_html
from pyhighlights_core.analysis.predictions import Outcome, filter_predictions, outcomes, read_predictions
from pyhighlights_core.figures.prediction import legend, prediction_card
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

_PAGE_SIZE = 10
_OUTCOMES: dict[str, Outcome | None] = {"All": None, "Right": "right", "Wrong": "wrong"}


def render(run: Run, seed: int, split: str) -> None:
    predictions = _predictions(str(run.folder), seed, split, run)
    if example := st.query_params.get("example"):
        if st.button("Show all texts", icon=":material/arrow_back:"):
            del st.query_params["example"]
            st.rerun()
        _cards(run, predictions[predictions["sample_id"].astype(str) == example])
        return

    rows = _filtered(run, predictions)
    pages = max(1, math.ceil(len(rows) / _PAGE_SIZE))
    # Another set of rows starts again on its first page.
    key = f"page-{run.id}-{split}-{hash(rows['sample_id'].to_numpy().tobytes())}"
    with st.container(horizontal=True, vertical_alignment="center"):
        wrong = int((outcomes(rows) == "wrong").sum())
        st.markdown(f"**{count(len(rows), 'text')}**, {wrong:,} wrong", width="stretch")
        page = st.pagination(pages, key=key)
    _cards(run, rows.iloc[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE])


@st.cache_resource(max_entries=6, show_spinner="Reading the predictions…")
def _predictions(folder: str, seed: int, split: str, _run: Run) -> pd.DataFrame:
    return read_predictions(_run, split, [seed])


def _filtered(run: Run, predictions: pd.DataFrame) -> pd.DataFrame:
    outcome_column, label_column, predicted_column, search_column = st.columns([2, 2, 2, 3])
    outcome = outcome_column.segmented_control("Answer", list(_OUTCOMES), default="All", required=True)
    label, predicted = (
        column.selectbox(title, run.classes, index=None, placeholder="Any class")
        for column, title in ((label_column, "Label"), (predicted_column, "Predicted"))
    )
    return filter_predictions(
        predictions,
        label=None if label is None else run.classes.index(label),
        predicted=None if predicted is None else run.classes.index(predicted),
        outcome=_OUTCOMES[outcome],
        search=search_column.text_input("Search", placeholder="A word or phrase", icon=":material/search:"),
    )


def _cards(run: Run, rows: pd.DataFrame) -> None:
    if rows.empty:
        st.info("No text matches.")
        return
    cards = [
        prediction_card(
            row,
            run.classes,
            "?" + urlencode({"run": run.id, "seed": row.seed, "split": row.split, "example": row.sample_id}),
        )
        for row in rows.itertuples()
    ]
    show_html(legend(with_gold=rows["highlights"].notna().any()))
    show_html("".join(cards))
