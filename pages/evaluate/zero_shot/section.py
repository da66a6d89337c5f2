"""Zero-shot: the form that starts runs on one corpus, those under way, and the results of all."""

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.zero_shot import form, results
from pages.widgets import visitor
from pages.widgets.choice import remember
from pages.widgets.corpus_picker import corpus_picker
from pages.widgets.edited_corpus import edited_or_as_stored
from pages.widgets.new_run import new_run
from pages.widgets.plain import showing_errors
from pyhighlights_core.runs.run import ACTIVE


def render() -> None:
    _follow_link()
    corpus = corpus_picker()
    if corpus is None:
        st.info("There is no corpus yet. Load yours, or open the demo.")
        st.page_link("pages/audit/page.py", label="Go to Audit", icon=":material/arrow_forward:")
        return
    edited = edited_or_as_stored(corpus)
    runs = [
        run
        for run in layout.runs_of("zero-shot")
        if {corpus.fingerprint, edited.fingerprint} & {run.manifest.corpus, run.manifest.inputs.get("source")}
    ]
    with new_run(runs):
        form.render(edited)
    states = {run: run.state for run in runs}
    # Containers that are always there, so that the results keep their place as runs come and go.
    under_way, finished, stopped = st.container(), st.container(), st.container()
    for run, state in reversed(states.items()):
        if state != "finished":
            with under_way if state in ACTIVE else stopped:
                layout.show_unfinished(run)
    with finished, showing_errors():
        results.render([run for run, state in states.items() if state == "finished"])


def _follow_link() -> None:
    """Other pages link by `run` alone. Here that becomes its corpus and the result to look at."""
    if linked := st.query_params.pop("run", None):
        with showing_errors():
            workspace = visitor.workspace()
            run = workspace.run(linked)
            if run.manifest.kind == "zero-shot":
                source = str(run.manifest.inputs.get("source"))
                remember("corpus", source if workspace.holds(source) else run.corpus_fingerprint)
                remember("result", run.id)
