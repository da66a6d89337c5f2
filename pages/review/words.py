"""A text whose words are clicked on and off, to ask the predictor again or to correct the highlight."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from pages.review import reviewer, what_if
from pages.review.saving import saving
from pages.review.scope import Scope
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.figures.marked import STYLE
from pyhighlights_core.figures.prediction import LONG, prediction_card
from pyhighlights_core.runs.run import Run

_HERE = Path(__file__)
_clickable = st.components.v2.component(
    "highlights_words",
    html="<div class='root'>\n</div>",
    css=STYLE + _HERE.with_suffix(".css").read_text(encoding="utf-8"),
    js=_HERE.with_suffix(".js").read_text(encoding="utf-8"),
)
_COMPONENT, _DRAFTS, _TAKEN = "review-words", "review-drafts", "review-click"


class Address(NamedTuple):
    seed: int
    split: str
    sample_id: int


def render(
    scope: Scope,
    row: Any,
    name: str,
    saved: list[int] | None,
    save: Callable[[list[int] | None], None],
    settled: Callable[[], None],
) -> None:
    """`saved` is the correction by the reviewer `name`, which `save` stores, or with None removes.

    `settled` is called once clicks have been saved or undone.
    """
    key, original = _key(scope.run, Address(scope.seed, scope.split, row.sample_id)), sorted(row.selected)
    stored = original if saved is None else saved
    if _drafts().get(key) == stored:
        del _drafts()[key]
    selected = _drafts().get(key, stored)
    is_long = len(row.tokens) >= LONG
    whole = is_long and st.session_state.get("whole-text", False)
    _clickable(
        key=_COMPONENT,
        data={
            "text": key,
            "clicked": st.session_state.get(_TAKEN),
            "markup": prediction_card(*scope.sides(row), folded=not whole) + scope.legend([row]),
            "selected": selected,
            "cookie": reviewer.cookie(name),
        },
        on_clicked_change=lambda: None,
    )

    @saving
    def keep() -> None:
        save(_drafts().get(key, stored))
        _drafts().pop(key, None)
        settled()

    @saving
    def undo() -> None:
        if _drafts().pop(key, None) is None:
            save(None)
        settled()

    # Drawn last: the first answer loads the model, and the buttons need not wait for that.
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save as the right words", f"keep:{key}", shortcut="S", disabled=not name, on_click=keep)
        if key in _drafts():
            st.button("Undo my clicks", type="tertiary", on_click=undo)
            st.badge("Not saved yet", color="orange", icon=":material/edit:")
        elif saved is not None:
            st.button("Remove my correction", type="tertiary", on_click=undo)
            st.badge("Saved", color="green", icon=":material/check:")
        if is_long:
            st.toggle("Unfold the whole text", key="whole-text", persist_state="session")
    with answer, showing_errors():
        if not what_if.has_model(scope):
            st.caption("Click words on and off to correct them. This run has no stored model to answer again.")
        elif selected == original:
            st.caption("Click words on and off to see what the predictor answers. Shift and click marks a stretch.")
        else:
            st.markdown(f":material/psychology: {plain(what_if.answer(scope, row, selected))}")


def drafted(run: Run) -> list[Address]:
    """The texts with clicks that are not saved."""
    parts = (key.rsplit(":", 3) for key in _drafts())
    return [Address(int(seed), split, int(number)) for run_id, seed, split, number in parts if run_id == run.id]


def discard(run: Run, addresses: Iterable[Address]) -> None:
    for address in addresses:
        _drafts().pop(_key(run, address), None)


def _key(run: Run, address: Address) -> str:
    """Sent to the browser, so without the server's folder."""
    return f"{run.id}:{address.seed}:{address.split}:{address.sample_id}"


def _drafts() -> dict[str, list[int]]:
    """The words as clicked, by text. The latest click is taken here, as it may arrive together with Save."""
    drafts: dict[str, list[int]] = st.session_state.setdefault(_DRAFTS, {})
    clicked = (st.session_state.get(_COMPONENT) or {}).get("clicked")
    if clicked and clicked["time"] != st.session_state.get(_TAKEN):
        st.session_state[_TAKEN] = clicked["time"]
        drafts[clicked["text"]] = clicked["selected"]
    return drafts
