"""The run's model, asked about other words or another text."""

from typing import Any

import streamlit as st

from pages.review.scope import Scope, title_of
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain, showing_errors
from pages.widgets.run_model import model_of
from pyhighlights_core.corpus.parts import join_parts, split_parts
from pyhighlights_core.corpus.prediction import Prediction
from pyhighlights_core.explain.predictor import model_at_hand
from pyhighlights_core.figures.prediction import legend, prediction_card
from pyhighlights_core.review.what_if import on_text, on_words

_MAX_CHARACTERS = 50_000
# A fold's label, and the session key that says whether it is open.
SIMILAR = "Similar training texts"


def has_model(scope: Scope) -> bool:
    return model_at_hand(scope.run, scope.seed)


def answer(scope: Scope, row: Prediction, selected: list[int]) -> str:
    return on_words(model_of(scope.run, scope.seed), row, scope.run.classes, selected)


def try_text(scope: Scope, start: str = "", key: str = "new") -> None:
    if not has_model(scope):
        st.info("This run's model is not here, so it cannot read a new text. Choose a run from the Train page.")
        return
    text = _typed_text(scope, start, key)
    if not text.strip() or text == start:
        return
    other = scope.other and Scope(*scope.other, scope.split)
    asked = [scope, other] if other and has_model(other) and other.corpus.parts == scope.corpus.parts else [scope]
    sides = [
        one.shown(
            on_text(model_of(one.run, one.seed), text, one.corpus.tokenizer),
            title_of(one.run, one.seed) * (len(asked) > 1),
        )
        for one in asked
    ]
    # Beside a stored text, the page has a legend already.
    signs = legend([side.row for side in sides], signed=True) if sides[0].signed and not start else ""
    show_html(signs + prediction_card(*sides, folded=False))
    st.caption("This is only a trial: nothing is saved.")


def _typed_text(scope: Scope, start: str, key: str) -> str:
    """A field for each column that the corpus's texts were joined from."""
    labels = [plain(name) for name in scope.corpus.parts] or ["Change the text" if start else "Type or paste a text"]
    starts = split_parts(start) if len(labels) > 1 else [start]
    with st.form(f"trial:{key}", border=False):
        cells = [
            st.text_area(label, cell, max_chars=max(_MAX_CHARACTERS, 2 * len(cell)), key=f"typed:{key}" + "+" * place)
            for place, (label, cell) in enumerate(zip(labels, starts + [""] * len(labels), strict=False))
        ]
        action = "See what is selected" if scope.run.capabilities.has_model else "See its answer"
        st.form_submit_button(action, icon=":material/ink_highlighter:")
    return join_parts(cells) if len(cells) > 1 else cells[0]


def extras(scope: Scope, row: Prediction) -> None:
    """Folded away, and computed only while open, so that they never slow a step."""
    key = f"{scope.run.id}:{scope.split}:{row.sample_id}"
    if has_model(scope) and (editing := _expander("Edit this text")).open:
        with editing, showing_errors():
            try_text(scope, row.text, key)
    if scope.run.capabilities.has_occlusion and (occluding := _expander("Which words does the answer rest on?")).open:
        from pages.evaluate.zero_shot import occlusion

        with occluding, showing_errors():
            occlusion.render(scope.run, scope.split, row.sample_id)
    if "train" in scope.corpus.splits and (similar := _expander(SIMILAR)).open:
        from pages.evaluate.retrieval import neighbours

        with similar, showing_errors():
            neighbours.render(scope.corpus, row.text, "review")


def _expander(label: str) -> Any:
    return st.expander(label, key=label, on_change="rerun")
