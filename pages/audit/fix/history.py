"""The edit log, by action and newest first, with undo and redo."""

import math
from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

from pages.audit.fix.desk import Desk
from pages.frame import guard
from pages.review import reviewer
from pages.widgets.memo import remembered
from pages.widgets.plain import plain
from pyhighlights_core.fixing import history
from pyhighlights_core.fixing.history import Action
from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.decisions import Entry

Line = TypeVar("Line")
_LINES_A_PAGE = 10


def render(desk: Desk) -> None:
    draft, log = desk.draft, desk.log
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input("Search the history", type="search", placeholder="An id, a name or some words") or ""
        with st.container(width=260):
            reviewer.field(reviewer.name(), is_needed=False)
        guard.download_button(
            "Download the history",
            lambda: as_csv(history.history_table(draft.followed_by(log.decisions()))),
            "history.csv",
            mime="text/csv",
            disabled=not draft.decisions.entries,
        )
    for note in draft.view.out_of_reach():
        st.warning(plain(note), icon=":material/warning:")
    found = remembered("fix-history", (desk.id, draft.decisions.seen, query), lambda: history.search(draft, query))
    if not found:
        st.caption("Nothing matches." if draft.decisions.entries else "Nothing has been decided yet.")
    for action, matches in _page(found, "fix-actions"):
        with st.container(border=True, gap="xsmall"):
            _action(desk, action, matches)


def _page(lines: Sequence[Line], key: str) -> Sequence[Line]:
    pages = math.ceil(len(lines) / _LINES_A_PAGE)
    page = st.pagination(pages, key=f"{key}-{pages}") if pages > 1 else 1
    return lines[(page - 1) * _LINES_A_PAGE : page * _LINES_A_PAGE]


def _action(desk: Desk, action: Action, matches: Sequence[Entry]) -> None:
    first = action.entries[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        who = plain(f"{history.author_name(first)} · {history.when(first)} · {first.place.title()}")
        summary = plain(history.summary(desk.draft, action.entries))
        st.markdown(f"{_badge(desk, action.entries)}**{summary}**  \n:small[:gray[{who}]]", width="stretch")
        if not action.is_undoing:
            _buttons(desk, action.entries, "action")
    if len(action.entries) == 1:
        st.caption(plain(history.detail(desk.draft, first)))
        return
    edits = st.expander(count(len(matches), "edit"), key=f"fix-edits-{desk.id}-{action.id}", on_change="rerun")
    if edits.open:
        with edits:
            for entry in _page(matches, f"fix-edit-page-{action.id}"):
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(_badge(desk, [entry]) + plain(history.detail(desk.draft, entry)), width="stretch")
                    if not action.is_undoing:
                        _buttons(desk, [entry], "edit")


def _badge(desk: Desk, entries: Sequence[Entry]) -> str:
    undone = sum(entry.id in desk.draft.decisions.undone and not entry.undoes for entry in entries)
    return f":gray-badge[{'Undone' if undone == len(entries) else f'{undone:,} undone'}] " if undone else ""


def _buttons(desk: Desk, entries: Sequence[Entry], noun: str) -> None:
    decisions, key = desk.draft.decisions, f"{noun}-{desk.id}-{entries[0].id}"
    standing = [entry.id for entry in entries if entry.id not in decisions.undone]
    if len(standing) < len(entries):
        args = (history.undoings(decisions, entries), True)
        st.button(
            f"Redo this {noun}",
            f"fix-redo-{key}",
            icon=":material/redo:",
            type="tertiary",
            on_click=desk.undo,
            args=args,
        )
    if standing:
        st.button(
            f"Undo this {noun}",
            f"fix-undo-{key}",
            icon=":material/undo:",
            type="tertiary",
            on_click=desk.undo,
            args=[standing],
        )
