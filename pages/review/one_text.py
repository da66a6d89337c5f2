"""One text at a time: read it, judge it, go on."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.frame import guard
from pages.review import reviewer, unsaved, what_if
from pages.review.queues import VISITED, ChosenQueue, open_text, random_share, start_over
from pages.review.scope import Scope, predicted_splits
from pages.review.words import MAX_NOTE_LENGTH, Words
from pages.widgets.choice import remember
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.corpus.label_sets import asked_label
from pyhighlights_core.review.in_progress import Address
from pyhighlights_core.review.queues import exclude_ids, judged_ids
from pyhighlights_core.review.verdicts import VERDICTS, Verdict, column_values, reviewer_id, save_correction
from pyhighlights_core.wording import count, split_name

_LAST, _HELD = "review-last", "review-held"


def render(scope: Scope, queue: ChosenQueue) -> None:
    # Finding similar texts can take minutes, and no click inside a fragment would interrupt that.
    (_draw if st.session_state.get(what_if.SIMILAR) else _draw_fragment)(scope, queue)


@guard.fragment()
def _draw_fragment(scope: Scope, queue: ChosenQueue) -> None:
    """A step redraws only this, and so costs the same however many texts and runs there are."""
    if "example" not in st.query_params or st.session_state.get(what_if.SIMILAR):
        st.rerun()
    _draw(scope, queue)


def _draw(scope: Scope, queue: ChosenQueue) -> None:
    with showing_errors():
        example = st.query_params["example"]
        if example.isdecimal() and len(example) < 19 and int(example) in scope.predictions.index:
            _TextView(scope, queue, int(example)).draw()
        else:
            st.info("This split has no text of that number.")
            st.button("Show all texts", icon=":material/list:", on_click=open_text, args=[None])


def _suggest_training_split(scope: Scope) -> None:
    if scope.split != "train" and "train" in predicted_splits(scope.run, scope.seed):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Corrections to {split_name(scope.split)} texts teach the model nothing.", width="content")
            st.button("Switch to training texts", type="tertiary", icon=":material/school:", on_click=_open_training)


def _open_training() -> None:
    remember("split", "train")
    start_over()


class _TextView:
    """Widgets are keyed by their text, so a key that is pressed twice cannot judge the next text unread."""

    def __init__(self, scope: Scope, queue: ChosenQueue, sample_id: int) -> None:
        visited = st.session_state.setdefault(VISITED, set())
        is_new = sample_id not in visited
        visited.add(sample_id)
        if is_new and queue.claims:
            # A link or a reload opens a text without claiming it.
            queue.open_any(scope, np.array([sample_id]))
        self.scope, self.queue, self.sample_id, self.name = scope, queue, sample_id, reviewer.name()
        self.key = f"{scope.run.id}:{scope.seed}:{scope.split}:{sample_id}:{self.name}"
        self.run = scope.run
        self.address = (scope.run, scope.seed, scope.split, sample_id, self.name)
        self.store, self.verdicts, self.corrections = scope.store, scope.verdicts(), scope.corrections()
        self.order = queue.order(self.verdicts)
        self.done = judged_ids(self.verdicts, self.name, queue.name)
        self.correction, self.own_verdict = self._own_row(self.corrections), self._own_row(self.verdicts)
        decisions = scope.decisions()
        words = scope.elsewhere(decisions, sample_id, "highlights", self.name)
        self.words = Words(scope, sample_id, self.name, self.correction.get("selected"), words)
        self.decided = scope.elsewhere(decisions, sample_id, "label", self.name)
        self.label = self.decided.value if self.decided else self.correction.get("label")

    def _own_row(self, rows: pd.DataFrame) -> dict[Any, Any]:
        own = (self.sample_id, reviewer_id(self.name))
        owners = enumerate(column_values(rows, "sample_id", "reviewer"))
        return next((dict(rows.iloc[at]) for at, (text, name) in owners if (text, reviewer_id(name)) == own), {})

    def draw(self) -> None:
        scope, row = self.scope, self.words.row
        text_column, verdict_column = st.columns([3.1, 1], gap="medium")
        with verdict_column, st.container(key="review-verdict", gap="xsmall"):
            self._verdict()
        with text_column:
            self._steps()
            # Always a container, so that the text below keeps its place, and the browser does not draw it anew.
            with st.container():
                unsaved.render(scope.run, "one-text", apart_from=self.words.address)
            _suggest_training_split(scope)
            self.words.render(self.own_verdict.get("verdict"), self._late_note, self._on_resolved)
            self._progress()
            what_if.extras(scope, row)

    def _steps(self) -> None:
        order, places = self.order, np.flatnonzero(self.order == self.sample_id)
        place = int(places[0]) if len(places) else -1
        where = f"{place + 1:,} of {len(order):,}" if place >= 0 else "Not in this queue"
        with st.container(horizontal=True, vertical_alignment="center", key="steps-review"):
            for label, key, ahead in (
                ("Previous", "Left", order[: max(place, 0)][::-1]),
                ("Next", "Right", order[place + 1 :]),
            ):
                step = self.queue.open_any
                st.button(label, label, shortcut=key, disabled=not len(ahead), on_click=step, args=[self.scope, ahead])
            st.markdown(f"**{where}** &nbsp; :small[{plain(self.scope.name(self.sample_id))}]", width="stretch")
            st.button("Show all texts", type="tertiary", icon=":material/list:", on_click=open_text, args=[None])

    def _verdict(self) -> None:
        reviewer.field(self.name)
        st.markdown("**Are these words a fair reason?**")
        given = self.own_verdict.get("verdict")
        with st.container(key="review-verdicts", gap="xsmall"):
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
            st.session_state.setdefault(f"note:{self.key}", self.own_verdict.get("note", ""))
            st.text_input(
                "Note (N)",
                max_chars=MAX_NOTE_LENGTH,
                key=f"note:{self.key}",
                placeholder="Saved as you type",
                autocomplete="off",
                live=True,
                disabled=not self.name,
                on_change=self._note,
            )
        asked = given == "wrong label" and self.label is None
        classes = self.scope.run.classes
        with st.container(key="review-label"):
            st.session_state[f"label:{self.key}"] = None if self.label == self.words.row.label else self.label
            st.selectbox(
                "**Which label is right?** (L)" if asked else "Corrected label (L)",
                [label for label in range(len(classes)) if label != self.words.row.label],
                index=None,
                format_func=classes.__getitem__,
                key=f"label:{self.key}",
                placeholder="Leave it as it is",
                disabled=not self.name,
                on_change=self._relabel,
            )
        if self.correction.get("label") is not None and asked_label(corpus := self.scope.corpus):
            text = f"This holds in “{corpus.name}” alone. To change the labels in your file, fix the text in Audit."
            st.caption(plain(text))
        if self.decided and self.decided.value != self.correction.get("label"):
            st.caption(plain(f"The label “{classes[self.decided.value]}” was chosen {self.decided.origin}."))
        if given:
            st.button("Take my verdict back", f"back:{self.key}", type="tertiary", on_click=self._judge, args=[None])
        st.caption("Wrong label: the corpus is at fault.")

    def _progress(self) -> None:
        if st.session_state.get(_HELD) == self.key and self.words.draft is not None:
            st.warning("Your verdict is saved. To go on, save the words that you clicked, or undo the clicks.")
        if self.scope.is_removed(self.scope.decisions(), self.sample_id):
            st.info("This row was removed on the Audit page, so a correction here changes nothing.")
        judged = len(self.order) - len(exclude_ids(self.order, self.done))
        if judged and judged == len(self.order):
            st.success("You have judged every text of this queue. The Verdicts tab sums them up.")
        lines = [st.session_state.pop(_LAST, ""), f"You have judged {judged:,} in this queue."]
        if corrected := list(map(reviewer_id, self.corrections["reviewer"].tolist())).count(reviewer_id(self.name)):
            lines.append(f"You have corrected {count(corrected, f'{split_name(self.scope.split)} text')}.")
        if self.queue.name == "random":
            lines.append(random_share(self.scope, self.verdicts, self.order).sentence)
        st.caption(plain(" ".join(lines).strip()))

    @guard.callback
    def _judge(self, verdict: Verdict | None) -> None:
        self.store.judge(*self.address, verdict, sampled=self.queue.name == "random")
        if verdict:
            st.session_state[_LAST] = f"Saved for {self.scope.name(self.sample_id)}: {VERDICTS[verdict].lower()}."
            # A wrong label raises the question of the right one, so that text stays.
            if verdict != "wrong label" or self.label is not None:
                self._advance()

    @guard.callback
    def _note(self) -> None:
        self.store.note(*self.address, st.session_state[f"note:{self.key}"])

    @guard.callback
    def _late_note(self, address: Address, note: str) -> None:
        self.store.note(self.run, *address, self.name, note)
        st.session_state[_LAST] = (
            f"Note saved for {self.scope.corpus.provenance.name(address.split, address.sample_id)}."
        )
        if address == self.words.address:
            st.session_state[f"note:{self.key}"] = note

    @guard.callback
    def _relabel(self) -> None:
        label = st.session_state[f"label:{self.key}"]
        # Clearing one's own correction from a deleted run takes it back, and says nothing new.
        is_own = label is None and self.label == self.correction.get("label")
        seen = None if is_own else self.decided
        save_correction(self.run, self.scope.corpus, self.words.address, self.name, seen, label=label)
        if label is not None and self.own_verdict.get("verdict") == "wrong label":
            self._advance()

    def _on_resolved(self) -> None:
        if st.session_state.pop(_HELD, None) == self.key:
            self._advance()

    @guard.callback
    def _advance(self) -> None:
        self.words.take_click()
        if self.words.draft is None:
            self.queue.open_first(self.scope, after=self.sample_id)
        else:
            st.session_state[_HELD] = self.key
