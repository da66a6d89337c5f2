"""Which texts are gone through: a queue, narrowed by filters. The URL holds both."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.frame import guard
from pages.review import reviewer
from pages.review.scope import Scope
from pages.widgets import visitor
from pages.widgets.plain import plain
from pyhighlights_core.audit.shortcuts.shortcut import Judgements
from pyhighlights_core.results.predictions import Outcome, filter_predictions
from pyhighlights_core.results.slices import rows_of_slice
from pyhighlights_core.review.in_progress import Claims
from pyhighlights_core.review.queues import (
    QUEUES,
    Queue,
    earlier_sample,
    exclude_ids,
    judged_ids,
    named_by,
    next_unjudged,
    queue_rows,
)
from pyhighlights_core.review.summary import Share, share_right
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

_OUTCOMES: dict[str, Outcome | None] = {"All": None, "Right": "right", "Wrong": "wrong"}
_BY_TITLE = {title: name for name, (title, *_) in QUEUES.items()}
# The session key of the texts that were opened since the list was last shown.
VISITED = "review-visited"


@dataclass(frozen=True)
class ChosenQueue:
    name: Queue
    sample_ids: np.ndarray
    why_empty: str
    claims: Claims | None = None
    """Only where texts are shared out."""

    def order(self, verdicts: pd.DataFrame) -> np.ndarray:
        """A text that was just judged stays among the unreviewed, or there would be no way back to it."""
        if self.name != "unreviewed":
            return self.sample_ids
        return exclude_ids(self.sample_ids, self._taken(verdicts, self.claims.of_others() if self.claims else set()))

    def _taken(self, verdicts: pd.DataFrame, held: set[int]) -> set[int]:
        return (judged_ids(verdicts, "", self.name) - st.session_state.get(VISITED, set())) | held

    @guard.callback
    def open_first(self, scope: Scope, after: int | None = None) -> None:
        """The first text that is still to be judged, past the text `after`. If none is, the list opens its first."""
        name, start = reviewer.name(), None if after is not None else int(self.sample_ids[0])

        def choose(held: set[int]) -> int | None:
            # Read now: a colleague, or another tab, may have gone on since the page was drawn.
            following = next_unjudged(self.sample_ids, judged_ids(scope.verdicts(), name, self.name) | held, after)
            return start if following is None and not self.claims else following

        self._open(choose)

    @guard.callback
    def open_any(self, scope: Scope, candidates: np.ndarray) -> None:
        """The first of `candidates` that no colleague has taken since they were listed."""

        def choose(held: set[int]) -> int | None:
            return next_unjudged(candidates, self._taken(scope.verdicts(), held) if self.claims else set())

        self._open(choose)

    @guard.callback
    def _open(self, choose: Callable[[set[int]], int | None]) -> None:
        if (chosen := self.claims.claim_text(choose) if self.claims else choose(set())) is not None:
            st.session_state.setdefault(VISITED, set()).add(chosen)
            open_text(chosen)


def open_text(sample_id: int | None) -> None:
    """With None, the list."""
    if sample_id is None:
        st.query_params.pop("example", None)
        st.session_state.pop(VISITED, None)
    else:
        st.query_params["example"] = str(sample_id)


def start_over() -> None:
    """Other texts are about to be shown, so a page or a text's number would name something else."""
    st.session_state["page"] = 1
    open_text(None)


def leave_slice() -> None:
    """A slice belongs to one split of one run."""
    for name in ("slice", "value"):
        st.query_params.pop(name, None)
    start_over()


def choose(scope: Scope) -> ChosenQueue:
    classes = scope.run.classes
    linked: dict[str, Any] = {"bind": "query-params", "on_change": start_over}
    row = st.container(horizontal=True, wrap=False, vertical_alignment="bottom")
    name = _BY_TITLE[row.selectbox("Queue", _BY_TITLE, key="queue", **linked)]
    # A filtered sample would no longer be a fair one.
    linked["disabled"] = name == "random"
    search = row.text_input(
        "Search", placeholder="A word, phrase or id", icon=":material/search:", key="search", **linked
    )
    with row.popover("Filter", icon=":material/filter_alt:"):
        outcome = st.segmented_control("Answer", list(_OUTCOMES), default="All", required=True, key="answer", **linked)
        label, predicted = (
            st.selectbox(title, classes, index=None, placeholder="Any class", key=title.lower(), **linked)
            for title in ("Label", "Predicted")
        )
    if name != "random":
        _name_filters({"answer": _OUTCOMES[outcome or "All"], "label": label, "predicted": predicted})
    filters = {
        "label": None if label is None else classes.index(label),
        "predicted": None if predicted is None else classes.index(predicted),
        "outcome": _OUTCOMES[outcome or "All"],
        "search": search or "",
    }
    whole = sample_ids(scope, name)
    if name == "random" or not len(whole):
        return ChosenQueue(name, whole, QUEUES[name][2])
    matching = whole[np.isin(whole, _matching(f"{scope.key}:{scope.corpus.provenance.source.id}", filters, scope))]
    matching = _in_slice(scope, matching)
    claims = Claims(scope.run, scope.seed, scope.split, reviewer.name(), reviewer.session())
    why_empty = QUEUES[name][2] if len(matching) else "No text matches."
    return ChosenQueue(name, matching, why_empty, claims if name == "unreviewed" else None)


def _name_filters(filters: dict[str, str | None]) -> None:
    """They are folded away, and a link from Results may have set them."""
    place = st.container()
    if named := [f"{name} **{plain(value)}**" for name, value in filters.items() if value is not None]:
        with place.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/filter_alt: Only {', '.join(named)}", width="content")
            st.button("Clear the filter", type="tertiary", icon=":material/close:", on_click=_clear_filters)


def _clear_filters() -> None:
    st.session_state.update(answer="All", label=None, predicted=None)
    start_over()


def _in_slice(scope: Scope, matching: np.ndarray) -> np.ndarray:
    """Those in the slice that a link from Results names, if one does."""
    column, value = st.query_params.get("slice"), st.query_params.get("value", "")
    if column is None:
        return matching
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/filter_alt: Only the slice **{plain(column)}: {plain(value)}**", width="content")
        st.button("Leave the slice", type="tertiary", icon=":material/close:", on_click=leave_slice)
    return matching[np.isin(matching, _slice(scope.key, column, value, scope))]


@st.cache_resource(max_entries=visitor.cache_entries(8), show_spinner="Gathering the slice…")
def _slice(key: str, column: str, value: str, _scope: Scope) -> np.ndarray:
    return np.asarray(rows_of_slice(_scope.run, column, value, _scope.seed, _scope.split))


def random_share(scope: Scope, verdicts: pd.DataFrame, draw: np.ndarray | None = None) -> Share:
    draw = sample_ids(scope, "random") if draw is None else draw
    earlier = scope.store.drawn_by_position(scope.run, scope.seed, scope.split)
    return share_right(verdicts, draw, earlier_sample(scope.run, draw, earlier))


def sample_ids(scope: Scope, name: Queue) -> np.ndarray:
    """Of a whole queue, in its order."""
    judgements = load_judgements(visitor.workspace(), scope.corpus) if name in ("wrong-words", "artefact") else {}
    return _sample_ids(scope.key, name, judgements, scope.run.finished_seeds, scope)


@st.cache_resource(max_entries=visitor.cache_entries(32), show_spinner="Gathering the queue…")
def _sample_ids(key: str, name: Queue, judgements: Judgements, seeds: tuple[int, ...], _scope: Scope) -> np.ndarray:
    return np.asarray(queue_rows(name, _scope.run, _scope.corpus, judgements, _scope.predictions)["sample_id"])


@st.cache_resource(max_entries=visitor.cache_entries(32), show_spinner=False)
def _matching(key: str, filters: dict[str, Any], _scope: Scope) -> np.ndarray:
    unsearched: dict[str, Any] = filters | {"search": ""}
    rows = filter_predictions(_scope.predictions, **unsearched)
    found = np.asarray(filter_predictions(rows, search=filters["search"])["sample_id"])
    if not filters["search"]:
        return found
    return np.union1d(
        found, np.intersect1d(rows["sample_id"], named_by(_scope.corpus, _scope.split, filters["search"]))
    )
