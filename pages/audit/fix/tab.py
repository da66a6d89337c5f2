"""The Fix tab: the worklist, bulk actions, any row by id, and the history."""

import streamlit as st

from pages.audit.fix import flagged, history, keys, many, rows
from pages.audit.fix.desk import FIND, FLAGGED, HISTORY, MANY, VIEW, Desk
from pages.frame import guard
from pages.review import reviewer
from pages.widgets.memo import remembered
from pages.widgets.plain import plain, sentences, showing_errors
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.wording import count


def render(desk: Desk, audit: Audit) -> None:
    _draw(desk, audit, desk.stage)


@guard.fragment()
def _draw(desk: Desk, audit: Audit, stage: tuple[bool, bool]) -> None:
    """A decision redraws only this, unless the verdict above now has another next step."""
    with showing_errors():
        desk.refresh()
        if desk.stage != stage:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.session_state.setdefault(VIEW, FLAGGED)
            view = st.segmented_control(
                "View",
                [FLAGGED, MANY, FIND, HISTORY],
                key=VIEW,
                required=True,
                label_visibility="collapsed",
                persist_state="session",
            )
            if (worklist := desk.worklist) and worklist.rows_flagged:
                left = f"{worklist.rows_left:,} of {count(worklist.rows_flagged, 'flagged row')} left"
                st.progress(1 - worklist.rows_left / worklist.rows_flagged, left)
            if not reviewer.name():
                with st.container(width=230):
                    reviewer.short_field()
        _last_action(desk, has_key=view == FLAGGED)
        with st.container(), showing_errors():
            if view == FLAGGED and desk.worklist:
                flagged.render(desk, desk.worklist)
            elif view == FLAGGED:
                st.caption("The flagged rows appear here at the end of the audit.")
            elif view == MANY:
                many.render(desk, audit)
            elif view == FIND:
                _find(desk)
            else:
                history.render(desk)
        keys.listen(desk, has_item=view == FLAGGED)


def _last_action(desk: Desk, has_key: bool) -> None:
    """Always one line, so that the rows below keep their place."""
    with st.container(horizontal=True, vertical_alignment="center", key="fix-last"):
        if not (last := desk.last):
            st.caption("Every decision can be undone. The file that you loaded is never overwritten.")
            return
        st.button(
            "Redo" if last.is_undo else "Undo",
            f"fix-{'redo' if last.is_undo else 'key-u'}-{last.id}",
            icon=":material/redo:" if last.is_undo else ":material/undo:",
            type="tertiary",
            shortcut="U" if has_key and not last.is_undo else None,
            disabled=desk.editor is not None,
            on_click=desk.undo_last,
            args=(last,),
        )
        warning = f" :orange[:material/warning:] {sentences(last.notes)}" if last.notes else ""
        st.caption(f"**{plain(last.summary)}**{warning}", width="stretch")


def _find(desk: Desk) -> None:
    label = "Id, row number or words"
    query = (st.text_input(label, key="fix-query", type="search", persist_state="session") or "").strip()
    # Not again after each edit, or a row would leave the list as soon as its words are corrected.
    found = remembered("fix-found", (desk.id, query), lambda: desk.draft.find(query)) if query else []
    if query and not found:
        st.caption("No row has this id, this number or these words.")
    rows.render(desk, found, f"{desk.id}-found-{hash(query)}")
