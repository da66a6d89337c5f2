"""The stored model, asked about other words or another text."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from pages.review.scope import Scope, title_of
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import showing_errors
from pyhighlights_core.corpus.prediction import Prediction, each_prediction
from pyhighlights_core.figures.prediction import Shown, prediction_card
from pyhighlights_core.review.what_if import answer_sentence
from pyhighlights_core.runs.run import Run

if TYPE_CHECKING:
    from pyhighlights_core.training.stored_model import StoredModel

_MAX_CHARACTERS = 50_000
# A fold's label, and the session key that says whether it is open.
SIMILAR = "Similar training texts"


def has_stored_model(scope: Scope) -> bool:
    return scope.run.model_path(scope.seed).exists()


def answer(scope: Scope, row: Prediction, selected: list[int]) -> str:
    probabilities = _model(scope.run, scope.seed).answer(row.tokens, selected)
    return answer_sentence(row, scope.run.classes, len(selected), probabilities)


def try_text(scope: Scope, start: str = "", key: str = "new") -> None:
    if not has_stored_model(scope):
        st.info("This run has no stored model, so it cannot read a new text. Choose a run that was trained here.")
        return
    with st.form(f"trial:{key}", border=False):
        text = st.text_area(
            "Change the text" if start else "Type or paste a text",
            start,
            max_chars=max(_MAX_CHARACTERS, 2 * len(start)),
            key=f"typed:{key}",
        )
        st.form_submit_button("See what is selected", icon=":material/ink_highlighter:")
    if not text.strip() or text == start:
        return
    models = [(scope.run, scope.seed)]
    if scope.other and scope.other[0].model_path(scope.other[1]).exists():
        models.append(scope.other)
    sides = [
        Shown(
            next(each_prediction(_model(run, seed).predict([text]))),
            run.classes,
            title_of(run, seed) if len(models) > 1 else "",
        )
        for run, seed in models
    ]
    show_html(prediction_card(*sides, folded=False))
    st.caption("This is only a trial: nothing is saved.")


def extras(scope: Scope, row: Prediction) -> None:
    """Folded away, and computed only while open, so that they never slow a step."""
    key = f"{scope.run.id}:{scope.split}:{row.sample_id}"
    if has_stored_model(scope) and (editing := _expander("Edit this text")).open:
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


def _model(run: Run, seed: int) -> "StoredModel":
    visitor.allow_run(run)
    return _load_model(str(run.folder), seed, run)


@st.cache_resource(max_entries=visitor.cache_entries(2), show_spinner="Loading the model…")
def _load_model(folder: str, seed: int, _run: Run) -> "StoredModel":
    from pyhighlights_core.training.stored_model import StoredModel

    return StoredModel(_run, seed)
