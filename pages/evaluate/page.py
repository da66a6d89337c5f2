"""Evaluate: a pretrained model on one text, and three ways to question a corpus with one."""

import importlib

import streamlit as st

from pages.widgets.choice import remember
from pages.widgets.plain import showing_errors

PARTS = {
    "one-text": ("One text", "Paste a text and name your own labels. A model scores them, with no training."),
    "zero-shot": (
        "Zero-shot",
        "On a whole corpus: can a model tell your classes apart from their descriptions alone, with no training?",
    ),
    "risk": ("Risk", "Are risk scores worth believing? When a model says 80%, is it right 8 times in 10?"),
    "retrieval": ("Retrieval", "Does a search model find the documents that answer a question?"),
}

st.title("Ask a ready-made model", anchor=False)
wanted = st.query_params.get("part") or st.session_state.get("part")
st.session_state["part-choice"] = part = str(wanted) if wanted in PARTS else "one-text"
remember("part", part)
st.segmented_control(
    "What to evaluate",
    list(PARTS),
    format_func=lambda name: PARTS[name][0],
    key="part-choice",
    on_change=lambda: remember("part", st.session_state["part-choice"] or part),
    label_visibility="collapsed",
)
st.caption(PARTS[part][1])
with showing_errors():
    # Only the chosen part's libraries are loaded.
    importlib.import_module(f"pages.evaluate.{part.replace('-', '_')}.section").render()
