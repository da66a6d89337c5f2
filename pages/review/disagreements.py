"""Each text on which annotators disagree, with a choice that settles it."""

import math

import streamlit as st

from pages.frame import guard
from pages.review import reviewer
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain
from pages.widgets.row_table import row_table
from pyhighlights_core.figures.highlights import Span, highlighted_html
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.handoff.disagreements import Disagreement
from pyhighlights_core.handoff.feedback import Feedback

_PAGE_SIZE = 3


def render(feedback: Feedback) -> None:
    if not (found := feedback.disagreements):
        return
    st.markdown(
        f"**{feedback_report.disagreement_sentence(feedback)}**",
        help="Your choice is saved at once, and holds for later pulls.",
    )
    start = 0
    if len(found) > _PAGE_SIZE:
        # On the first that is open, but it then stays: a page that turned itself would take the next click.
        first = next((place for place, one in enumerate(found) if not one.settlement), 0)
        key = f"disagreements-{feedback.run.id}-{len(found)}"
        st.session_state.setdefault(key, first // _PAGE_SIZE + 1)
        start = (st.pagination(math.ceil(len(found) / _PAGE_SIZE), key=key) - 1) * _PAGE_SIZE
    for one in found[start : start + _PAGE_SIZE]:
        with st.container(border=True):
            _show_text(one)
            _ask(feedback, one)
    if len(found) > _PAGE_SIZE:
        with st.expander("All of them as a table"):
            row_table(feedback_report.disagreement_table(feedback), "pull-disagreements", "disagreements.csv")


def _show_text(disagreement: Disagreement) -> None:
    st.markdown(f"**{plain(disagreement.title)}**")
    if disagreement.subject == "label":
        _show_highlights(disagreement, ())
        return
    for option in disagreement.given_options:
        name, text = st.columns([1, 3], vertical_alignment="center")
        name.text(option.source)
        with text:
            _show_highlights(disagreement, option.answer if isinstance(option.answer, tuple) else ())


def _show_highlights(disagreement: Disagreement, words: tuple[int, ...]) -> None:
    spans = [Span(*span) for span in disagreement.spans(words)]
    show_html(f'<div class="hw-long">{highlighted_html(disagreement.text, spans)}</div>')


def _ask(feedback: Feedback, disagreement: Disagreement) -> None:
    options = disagreement.options
    answers = [option.answer for option in options]
    settled = answers.index(disagreement.settlement.answer) if disagreement.settlement else None
    # With the stored choice in its key, the field follows what a colleague has settled.
    key = f"settle-{disagreement.key}-{settled}"
    st.radio(
        plain(disagreement.state),
        range(len(options)),
        settled,
        format_func=lambda place: plain(f"{options[place].source}: {disagreement.format_answer(answers[place])}"),
        key=key,
        on_change=_settle,
        args=[feedback, disagreement, key, reviewer.name()],
    )


@guard.callback
def _settle(feedback: Feedback, disagreement: Disagreement, key: str, by: str) -> None:
    feedback.settle(disagreement, disagreement.options[st.session_state[key]].answer, by)
