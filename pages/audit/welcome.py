"""The ways to get a corpus in, and what the demo has to show."""

import streamlit as st

from pages.audit import loading, published
from pages.widgets import visitor
from pages.widgets.corpus_picker import switch_to
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.datasets import builtin
from pyhighlights_core.hosting import showcase
from pyhighlights_core.hosting.story import Story


def render() -> None:
    demo = st.container()
    own, research = st.tabs(["Your own corpus", "A published corpus"])
    with own:
        has_files = loading.render()
    with research:
        published.render()
    if not has_files:
        with demo:
            _offer_demo()


def _offer_demo() -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            "**New here?** The demo is a set of generated hotel reviews with faults planted in it.", width="stretch"
        )
        if st.button("Open the demo", type="primary", icon=":material/play_arrow:"):
            switch_to(builtin(showcase.CORPUS if visitor.demo() else "demo"))
        if st.button("Open the toy corpus", help="Generated strings of letters with no faults, to test a method on."):
            switch_to(builtin("toy"))


def introduce(corpus: Corpus) -> None:
    """Above the audit of a demo corpus."""
    demo = visitor.demo()
    if demo and corpus.fingerprint == demo.showcase.first.fingerprint and (story := demo.showcase.story()):
        _tell(story)
    elif corpus.receipt.source.get("builtin") in ("demo", showcase.CORPUS) and not corpus.receipt.steps:
        st.caption(
            "These are generated hotel reviews, each labelled positive or negative, with faults planted in them. "
            "The audit finds the faults, you fix them, and a model then highlights the words it goes by."
        )


def _tell(story: Story) -> None:
    with st.expander("Why it matters, in one minute", expanded=True):
        st.caption(plain(story.introduction))
        steps = story.steps()
        for number, (column, step) in enumerate(zip(st.columns(len(steps)), steps, strict=True), 1):
            with column:
                st.markdown(f"##### {number}\\. {plain(step.title)}\n{plain(step.sentence)}")
                st.caption(plain(step.caption))
                show_html(step.reading.html())
        if visitor.workspace().holds_run(story.before.run):
            query = {"run": story.before.run, "view": "One run", "evidence": "Probes"}
            label, icon = "Try a phrase of your own on the first model", ":material/science:"
            st.page_link("pages/results/page.py", label=label, icon=icon, query_params=query)
