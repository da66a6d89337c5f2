"""One text at a time: read it, judge it, go on."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.review import reviewer, unsaved, what_if, words
from pages.review.queues import VISITED, Chosen, open_text, start_over
from pages.review.saving import saving, show_failure
from pages.review.scope import Scope, predicted_splits
from pages.widgets.choice import remember
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.review.queues import judged_by, next_open, without
from pyhighlights_core.review.verdicts import VERDICTS, Verdict, values_of
from pyhighlights_core.review.verdicts_share import share_right
from pyhighlights_core.wording import count, split_name

_LONGEST_NOTE = 2000
_LAST, _HELD = "review-last", "review-held"


def render(scope: Scope, queue: Chosen) -> None:
    # Finding similar texts can take minutes, and no click inside a fragment would interrupt that.
    (_draw if st.session_state.get(what_if.SIMILAR) else _draw_alone)(scope, queue)


@st.fragment
def _draw_alone(scope: Scope, queue: Chosen) -> None:
    """A step redraws only this, and so costs the same however many texts and runs there are."""
    if "example" not in st.query_params or st.session_state.get(what_if.SIMILAR):
        st.rerun()
    _draw(scope, queue)


def _draw(scope: Scope, queue: Chosen) -> None:
    with showing_errors():
        example = st.query_params["example"]
        if example.isdecimal() and len(example) < 19 and int(example) in scope.predictions.index:
            _Desk(scope, queue, int(example)).draw()
        else:
            st.info("This split has no text of that number.")
            st.button("Show all texts", icon=":material/list:", on_click=open_text, args=[None])


def _say_what_teaches(scope: Scope) -> None:
    if scope.split != "train" and "train" in predicted_splits(scope.run, scope.seed):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Corrections to {split_name(scope.split)} texts teach the model nothing.", width="content")
            st.button("Switch to training texts", type="tertiary", icon=":material/school:", on_click=_open_training)


def _open_training() -> None:
    remember("split", "train")
    start_over()


class _Desk:
    """Widgets are keyed by their text, so a key that is pressed twice cannot judge the next text unread."""

    def __init__(self, scope: Scope, queue: Chosen, sample_id: int) -> None:
        st.session_state.setdefault(VISITED, set()).add(sample_id)
        self.scope, self.queue, self.sample_id, self.name = scope, queue, sample_id, reviewer.name()
        self.key = f"{scope.run.id}:{scope.seed}:{scope.split}:{sample_id}:{self.name}"
        self.address = (scope.run, scope.seed, scope.split, sample_id, self.name)
        self.place = words.Address(scope.seed, scope.split, sample_id)
        self.store, self.verdicts, self.corrections = scope.store, scope.verdicts(), scope.corrections()
        self.order = queue.order(self.verdicts)
        self.done = judged_by(self.verdicts, self.name, queue.name)
        self.correction, self.judgement = self._mine(self.corrections), self._mine(self.verdicts)

    def _mine(self, rows: pd.DataFrame) -> dict[Any, Any]:
        places = (
            at for at, who in enumerate(values_of(rows, "sample_id", "reviewer")) if who == (self.sample_id, self.name)
        )
        return next((dict(rows.iloc[at]) for at in places), {})

    @property
    def _has_unsaved_words(self) -> bool:
        return self.place in words.drafted(self.scope.run)

    def draw(self) -> None:
        scope, row = self.scope, self.scope.row(self.sample_id)
        text_column, verdict_column = st.columns([3.1, 1], gap="medium")
        with verdict_column, st.container(key="review-verdict", gap="xsmall"):
            self._verdict()
        with text_column:
            self._steps()
            # Always a container, so that the text below keeps its place, and the browser does not draw it anew.
            with st.container():
                unsaved.render(scope.run, "desk", apart_from=self.place)
            _say_what_teaches(scope)
            words.render(scope, row, self.name, self.correction.get("selected"), self._save_words, self._settled)
            self._progress()
            what_if.extras(scope, row)

    def _steps(self) -> None:
        order, places = self.order, np.flatnonzero(self.order == self.sample_id)
        place = int(places[0]) if len(places) else -1
        where = f"{place + 1:,} of {len(order):,}" if place >= 0 else "Not in this queue"
        with st.container(horizontal=True, vertical_alignment="center"):
            for label, key, to in ("Previous", "Left", place - 1), ("Next", "Right", place + 1):
                target = order[to] if 0 <= to < len(order) else None
                st.button(label, label, shortcut=key, disabled=target is None, on_click=open_text, args=[target])
            st.markdown(f"**{where}** &nbsp; :small[(text no. {self.sample_id})]", width="stretch")
            st.button("Show all texts", type="tertiary", icon=":material/list:", on_click=open_text, args=[None])

    def _verdict(self) -> None:
        reviewer.field(self.name)
        st.markdown("**Are these words a fair reason?**")
        given = self.judgement.get("verdict")
        for number, (verdict, title) in enumerate(VERDICTS.items(), 1):
            st.button(
                title,
                key=f"{verdict}:{self.key}",
                shortcut=str(number),
                type="primary" if verdict == given else "secondary",
                icon=":material/check:" if verdict == given else None,
                disabled=not self.name,
                width="stretch",
                on_click=self._judge,
                args=[verdict],
            )
        with st.container(key="review-note"):
            st.text_input(
                "Note (N)",
                self.judgement.get("note", ""),
                max_chars=_LONGEST_NOTE,
                key=f"note:{self.key}",
                placeholder="Saved as you type",
                autocomplete="off",
                live=True,
                disabled=not self.name,
                on_change=self._note,
            )
        asked = given == "wrong label" and self.correction.get("label") is None
        classes = self.scope.run.classes
        with st.container(key="review-label"):
            st.session_state[f"label:{self.key}"] = self.correction.get("label")
            st.selectbox(
                "**Which label is right?** (L)" if asked else "Corrected label (L)",
                range(len(classes)),
                index=None,
                format_func=classes.__getitem__,
                key=f"label:{self.key}",
                placeholder="Leave it as it is",
                disabled=not self.name,
                on_change=self._relabel,
            )
        if given:
            st.button("Take my verdict back", type="tertiary", on_click=self._judge, args=[None])
        st.caption("Wrong label: the corpus is at fault.")

    def _progress(self) -> None:
        show_failure()
        if st.session_state.get(_HELD) == self.key and self._has_unsaved_words:
            st.warning("Your verdict is saved. To go on, save the words that you clicked, or undo the clicks.")
        judged = len(self.order) - len(without(self.order, self.done))
        if judged and judged == len(self.order):
            st.success("You have judged every text of this queue. The Verdicts tab sums them up.")
        lines = [st.session_state.pop(_LAST, ""), f"You have judged {judged:,} in this queue."]
        if corrected := (self.corrections["reviewer"] == self.name).sum():
            lines.append(f"You have corrected {count(corrected, f'{split_name(self.scope.split)} text')}.")
        if self.queue.name == "random":
            lines.append(share_right(self.verdicts, self.order).sentence)
        st.caption(plain(" ".join(lines).strip()))

    @saving
    def _judge(self, verdict: Verdict | None) -> None:
        self.store.judge(*self.address, verdict, sampled=self.queue.name == "random")
        relabelled = self.correction.get("label") is not None
        if relabelled and self.judgement.get("verdict") == "wrong label" != verdict:
            self.store.correct_label(*self.address, None)
        if verdict:
            st.session_state[_LAST] = f"Saved for text {self.sample_id}: {VERDICTS[verdict].lower()}."
            # A wrong label raises the question of the right one, so that text stays.
            if verdict != "wrong label" or relabelled:
                self._go_on()

    @saving
    def _note(self) -> None:
        self.store.note(*self.address, st.session_state[f"note:{self.key}"])

    @saving
    def _relabel(self) -> None:
        label = st.session_state[f"label:{self.key}"]
        self.store.correct_label(*self.address, label)
        if label is not None and self.judgement.get("verdict") == "wrong label":
            self._go_on()

    def _save_words(self, selected: list[int] | None) -> None:
        self.store.correct_words(*self.address, selected)

    def _settled(self) -> None:
        if st.session_state.pop(_HELD, None) == self.key:
            self._go_on()

    def _go_on(self) -> None:
        if self._has_unsaved_words:
            st.session_state[_HELD] = self.key
            return
        # Read again: a colleague, or another tab, may have gone on meanwhile.
        done = judged_by(self.scope.verdicts(), self.name, self.queue.name)
        if (following := next_open(self.order, done, after=self.sample_id)) is not None:
            open_text(following)
