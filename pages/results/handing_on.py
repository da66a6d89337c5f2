"""What leaves the app with a run: its report, its archive, or its model alone."""

import io
from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.frame import guard
from pages.results import loaded
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.audit.audit import audit_corpus
from pyhighlights_core.audit.personal_data import NOT_FOUND
from pyhighlights_core.explain.exported import contents, model_file_name, write_model
from pyhighlights_core.explain.predictor import is_of_function, model_at_hand
from pyhighlights_core.report.html import render_report
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.runs.archive import archive_name, write_archive
from pyhighlights_core.runs.run import Run


@guard.dialog("Hand it on")
def offer(run: Run) -> None:
    if run.capabilities.has_predictions:
        with st.container(border=True), showing_errors():
            _report(run)
    with st.container(border=True):
        st.markdown("**The whole run,** with its verdicts, corrections and corpus, to import elsewhere.")
        data = partial(_written, write_archive, run)
        guard.download_button("Export", data, archive_name(run), mime="application/zip", disabled=run.is_active)
    if model_at_hand(run) and not is_of_function(run):
        with st.container(border=True), showing_errors():
            st.markdown(f"**The model,** for Python's `load_model(path).predict(texts)`. {plain(contents(run))}")
            data = partial(_written, write_model, run)
            guard.download_button("Model only", data, model_file_name(run), mime="application/zip")


def _report(run: Run) -> None:
    st.markdown(
        "**A report** for whoever signs the model off: one page with the verdict on its data, its scores, weak slices, "
        "probes, the reviewers' verdicts, examples, and what was not checked."
    )
    masked = st.checkbox("Mask e-mail addresses and phone, card and account numbers", True, help=NOT_FOUND)
    place = st.empty()
    # Not on the click that downloads it, where a long audit would show no progress, and an error no cause.
    if place.button("Write the report", type="primary", icon=":material/description:"):
        audit = loaded.of_corpus(Entry.of(run), "audit", audit_corpus)
        with st.spinner("Writing the report…"):
            page = render_report(run, None, masked, audit)
        name = f"{archive_name(run).removesuffix('.zip')}-report.html"
        with place:
            guard.download_button("Download the report", lambda: page, name, mime="text/html", type="primary")


def _written(write: Callable[[Run, io.BytesIO], object], run: Run) -> bytes:
    file = io.BytesIO()
    write(run, file)
    return file.getvalue()
