"""Scores that were made elsewhere, measured at once."""

import json

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.risk import table_choice
from pages.evaluate.risk.task_form import GROUP_HELP
from pages.results import calibration
from pages.widgets import visitor
from pages.widgets.memo import remembered
from pyhighlights_core.evaluators.risk import cells
from pyhighlights_core.evaluators.risk.given_scores import likely_columns, measure_scores
from pyhighlights_core.evaluators.risk.outcomes import classes_in


def render() -> None:
    chosen = table_choice.file_table(folded=True)
    if chosen is None:
        return
    source, titles, key = chosen.source, list(chosen.source.columns), f"risk-given {chosen.identity}"
    visitor.allow_work(rows=len(source), runs=0)
    guesses = remembered("risk-guesses", key, lambda: likely_columns(source))
    scores_at, label_at = (titles.index(title) if title else None for title in guesses)
    places = st.columns(5)
    scores = places[0].selectbox("Scores", titles, scores_at, help="Probabilities from 0 to 1.", key=f"{key} scores")
    label = places[1].selectbox("What came true", titles, label_at, key=f"{key} label")
    if not scores or not label:
        st.info("Choose the column with the scores, and the one that says what came true.")
        return
    classes = remembered("risk-labels", (key, label), lambda: classes_in(cells.column_texts(source, label)))
    positive = places[2].selectbox("A score is the chance of", classes[::-1][:200], key=f"{key} {label} positive")
    group = places[3].selectbox(
        "Compare groups by", titles, None, placeholder="No groups", help=GROUP_HELP, key=f"{key} group"
    )
    threshold = places[4].number_input("Threshold", 0.0, 1.0, 0.5, 0.05, help="The score from which the answer is yes.")
    measured = remembered(
        "risk-measured",
        (key, scores, label, group, positive, threshold),
        lambda: measure_scores(source, scores, label, group or "", positive or "", threshold=threshold),
    )
    shown = calibration.show(measured, "risk-given")
    layout.download("The figures (JSON)", "calibration.json", lambda: json.dumps(shown.to_dict(), indent=2))
