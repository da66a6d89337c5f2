"""Risk scores: ask a language model, or bring scores made elsewhere, and see whether they hold."""

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.risk import form, given_scores
from pages.results import calibration
from pages.widgets import visitor
from pages.widgets.choice import linked_choice, remember
from pages.widgets.csv_download import csv_download
from pages.widgets.new_run import new_run
from pages.widgets.plain import plain
from pyhighlights_core.evaluators.risk.connection import key_secrets
from pyhighlights_core.evaluators.risk.report import RiskReport, risk_report, run_title
from pyhighlights_core.evaluators.risk.settings import METHODS
from pyhighlights_core.runs.run import RESUMABLE, Run

_SOURCES = {"model": "A language model, asked here", "table": "A column of my table"}


def render() -> None:
    # A link to a run opens that run, whichever source was chosen last.
    if "scores" not in st.query_params and (form.RUN in st.query_params or "run" in st.query_params):
        remember("scores", "model")
    if linked_choice("Where do the scores come from?", "scores", _SOURCES, all_shown=True) == "table":
        given_scores.render()
        return
    runs = layout.runs_of("risk")
    with new_run(runs):
        form.render()
    if not runs:
        return
    run = layout.choose_run(runs, form.RUN, run_title)
    if run.state == "finished":
        _results(run)
    else:
        layout.show_unfinished(run, lambda: _key(run))


def _key(run: Run) -> dict[str, str]:
    if run.state not in RESUMABLE or not (address := run.manifest.settings["endpoint"]):
        return {}
    key = st.text_input("The endpoint's key, if it needs one", type="password", help="Keys are not kept.", width=400)
    return key_secrets(address, key.strip())


def _results(run: Run) -> None:
    settings = run.manifest.settings
    question, method = run.manifest.inputs["task"]["question"], METHODS[settings["method"]][0].lower()
    st.caption(plain(f"{run.manifest.model} was asked: {question} ({method}, {settings['shots'] or 'no'} examples)"))
    report = _report(str(run.folder), run)
    calibration.show(report.calibration, "risk", report.by_title)
    csv_download("Every row's score (CSV)", "risk-scores.csv", report.scores)


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner="Opening the run…")
def _report(folder: str, _run: Run) -> RiskReport:
    return risk_report(_run)
