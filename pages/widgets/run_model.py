"""A run's model in the server's memory, shared by the pages and sessions that ask it."""

import streamlit as st

from pages.widgets import visitor
from pyhighlights_core.explain.predictor import Predictor, predictor_of
from pyhighlights_core.runs.run import Run


def model_of(run: Run, seed: int) -> Predictor:
    visitor.allow_run(run)
    return _loaded(str(run.folder), run.manifest.created, seed, run)


@st.cache_resource(max_entries=visitor.cache_entries(2), show_spinner="Loading the model…")
def _loaded(folder: str, created: float, seed: int, _run: Run) -> Predictor:
    """`created` tells a run from a deleted one that had its folder."""
    return predictor_of(_run, seed)
