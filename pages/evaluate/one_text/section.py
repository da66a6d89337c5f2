"""One text and one's own labels, with no corpus."""

from typing import Any

import streamlit as st

from pages.evaluate import layout
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.choice import remember
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.evaluators.zero_shot.background import Asking
from pyhighlights_core.evaluators.zero_shot.one_text import DEFAULT_PROMPT, TextQuestion, TextScores, split_labels

_ASKING, _TYPED = "one-text-asking", "one-text-typed"
_EXAMPLE = {
    "text": "I was charged twice for my order last week, and I would like the second payment back.",
    "labels": "billing, delivery, a broken product, praise",
}
_MODEL_HELP = "A model for natural language inference (NLI): it judges whether one sentence follows from another."
_PROMPT_HELP = "It goes before each label to make a sentence of it. If it holds {}, the label goes there."
# With the model in memory the answer is there by then, and no progress need be shown.
_SECONDS_TO_WAIT = 0.5


def render() -> None:
    # Streamlit forgets a field that another part of the page has replaced.
    typed = st.session_state.get(_TYPED, _EXAMPLE)
    for name, value in typed.items():
        st.session_state.setdefault(f"one-text-{name}", value)
    left, right = st.columns(2, gap="large")
    with left, st.form("one-text", border=False):
        text = st.text_area("Text", key="one-text-text", height=130)
        labels = st.text_input("Labels, with commas between them", key="one-text-labels")
        pressed = st.form_submit_button("Score the labels", type="primary", icon=":material/play_arrow:")
    with right:
        answer = st.container()
    with st.expander("Expert settings"):
        settings = _settings()
    with answer, showing_errors():
        if pressed:
            st.session_state[_TYPED] = {"text": text, "labels": labels}
            _submit(text, split_labels(labels), settings)
        if asking := st.session_state.get(_ASKING):
            _outcome(asking)


def _settings() -> dict[str, Any]:
    several = st.toggle("Several labels may fit, or none", help="Each label is then scored on its own.")
    return {
        "scoring": "pair" if several else "softmax",
        "prompt": st.text_input("Prompt", DEFAULT_PROMPT, help=_PROMPT_HELP, key="one-text-prompt"),
        "model": visitor.model_field("Model", "nli", "one-text-model", _MODEL_HELP),
        "device": layout.device_field("one-text"),
    }


def _submit(text: str, labels: tuple[str, ...], settings: dict[str, Any]) -> None:
    """A session has one question under way at most, so a second press costs nothing more."""
    _withdraw()
    settings["model"] = visitor.policy().model_name(settings["model"], "nli")
    st.session_state[_ASKING] = Asking(TextQuestion(text, labels, **settings))


def _withdraw() -> None:
    if asking := st.session_state.pop(_ASKING, None):
        asking.withdraw()


def _outcome(asking: Asking) -> None:
    if asking.is_over(_SECONDS_TO_WAIT):
        _show_scores(asking.scores())
    else:
        _waiting(asking)


@guard.fragment(run_every=0.7)
def _waiting(asking: Asking) -> None:
    if asking.is_over():
        st.rerun()
    st.progress(asking.share, asking.doing)
    if st.button("Cancel", icon=":material/stop:", key="one-text-cancel"):
        _withdraw()
        st.rerun()


def _show_scores(found: TextScores) -> None:
    st.subheader(plain(found.headline), anchor=False)
    for label, score in found.scores.items():
        st.progress(float(score), f"{plain(label)} &nbsp; **{score:.0%}**")
    st.caption(found.meaning)
    st.button("Score a whole corpus", icon=":material/arrow_forward:", on_click=remember, args=("part", "zero-shot"))
