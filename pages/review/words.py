"""A text whose words are clicked on and off, to ask the predictor again or to correct the highlight."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from pages.frame import guard
from pages.review import reviewer, what_if
from pages.review.scope import Scope
from pages.widgets import visitor
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.figures.highlights import STYLE
from pyhighlights_core.figures.prediction import LONG, prediction_card
from pyhighlights_core.review.elsewhere import Decided
from pyhighlights_core.review.in_progress import Address, Drafts
from pyhighlights_core.review.verdicts import save_correction

MAX_NOTE_LENGTH = 2000

_HERE = Path(__file__).parent
_clickable = st.components.v2.component(
    "highlights_words",
    html="<div class='root'>\n</div><label class='late-note' hidden><span></span><input autocomplete='off'></label>",
    css=STYLE + (_HERE / "words.css").read_text(encoding="utf-8"),
    js="\n".join((_HERE / name).read_text(encoding="utf-8") for name in ("../widgets/keys.js", "keys.js", "words.js")),
)
_COMPONENT, _LAST_CLICK = "review-words", "review-click"


class Words:
    """Of one text, for the reviewer `name`, whose correction is `saved`. Words corrected `elsewhere` go first.

    What the browser sends names its own text, since the page may have gone on to another before it arrives.
    """

    def __init__(
        self, scope: Scope, sample_id: int, name: str, saved: list[int] | None, elsewhere: Decided | None
    ) -> None:
        self.scope, self.run, self.name, self.saved = scope, scope.run, name, saved
        self.row, self.address = scope.row(sample_id), Address(scope.seed, scope.split, sample_id)
        self.elsewhere = elsewhere
        self.stored = elsewhere.value if elsewhere else sorted(self.row.selected) if saved is None else saved
        self.drafts = Drafts(scope.run, name, visitor.browser_id())

    @guard.callback
    def take_click(self) -> None:
        """Whatever depends on the words calls this first, as a click may arrive together with it."""
        clicked = self._sent("clicked")
        if clicked and clicked["time"] != st.session_state.get(_LAST_CLICK):
            address = Address(*clicked["address"])
            if (address, clicked["selected"]) == (self.address, self.stored):
                self.drafts.discard_drafts([address])
            else:
                self.drafts.save_draft(address, clicked["selected"])
            st.session_state[_LAST_CLICK] = clicked["time"]

    @property
    def draft(self) -> list[int] | None:
        return self.drafts.read().get(self.address)

    def render(
        self, verdict: str | None, on_note: Callable[[Address, str], None], on_resolved: Callable[[], None]
    ) -> None:
        """`on_note` takes a note on a text that was just left. `on_resolved` follows saving or undoing clicks."""
        scope, row, draft = self.scope, self.row, self.draft
        key = ":".join(map(str, (self.run.id, *self.address)))
        selected = self.stored if draft is None else draft
        last_click = st.session_state.get(_LAST_CLICK)
        is_long = len(row.tokens) >= LONG
        whole = is_long and st.session_state.get("whole-text", False)

        def note() -> None:
            if sent := self._sent("note"):
                on_note(Address(*sent["address"]), sent["note"][:MAX_NOTE_LENGTH])

        _clickable(
            key=_COMPONENT,
            data={
                "text": key,
                "run": self.run.id,
                "address": list(self.address),
                "name": scope.name(row.sample_id),
                "verdict": verdict,
                "clicked": last_click,
                "markup": prediction_card(*scope.sides(row), folded=not whole) + scope.legend([row]),
                "selected": selected,
                "cookie": reviewer.cookie(self.name),
                "longestNote": MAX_NOTE_LENGTH,
            },
            on_clicked_change=self.take_click,
            on_note_change=note,
        )

        # Drawn last: the first answer loads the model, and the buttons need not wait for that.
        answer = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Save as the right words",
                f"keep:{key}",
                shortcut="S",
                disabled=not self.name,
                on_click=self._save,
                args=[selected, last_click, on_resolved],
            )
            if draft is not None:
                st.button("Undo my clicks", f"undo:{key}", type="tertiary", on_click=self._undo, args=[on_resolved])
                st.badge("Not saved yet", color="orange", icon=":material/edit:")
            elif self.elsewhere and self.elsewhere.value != self.saved:
                st.caption(plain(f"These words were chosen {self.elsewhere.origin}."), width="content")
            elif self.saved is not None:
                st.button("Remove my correction", f"remove:{key}", type="tertiary", on_click=self._remove)
                st.badge("Saved", color="green", icon=":material/check:")
            if is_long:
                st.toggle("Unfold the whole text", key="whole-text", persist_state="session")
        with answer, showing_errors():
            if not what_if.has_model(scope):
                st.caption("Click words on and off to correct them. This run's model is not here to answer again.")
            elif selected == sorted(row.selected):
                st.caption("Click words on and off to see the answer from those alone. Shift and click takes a range.")
            else:
                st.markdown(f":material/psychology: {plain(what_if.answer(scope, row, selected))}")

    def _sent(self, name: str) -> Any:
        sent = (st.session_state.get(_COMPONENT) or {}).get(name)
        return sent if sent and sent["run"] == self.run.id else None

    @guard.callback
    def _save(self, selected: list[int], last_click: float | None, on_resolved: Callable[[], None]) -> None:
        """Saves what is on screen: the words as drawn, or a click since. Another tab may have changed the draft."""
        clicked = self._sent("clicked")
        if clicked and clicked["time"] != last_click and Address(*clicked["address"]) == self.address:
            selected = clicked["selected"]
        self.take_click()
        save_correction(self.run, self.scope.corpus, self.address, self.name, self.elsewhere, selected=selected)
        self.drafts.discard_drafts([self.address])
        on_resolved()

    @guard.callback
    def _undo(self, on_resolved: Callable[[], None]) -> None:
        self.take_click()
        self.drafts.discard_drafts([self.address])
        on_resolved()

    @guard.callback
    def _remove(self) -> None:
        save_correction(self.run, self.scope.corpus, self.address, self.name, None, selected=None)
