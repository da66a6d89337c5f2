"""Some rows, each with the controls that change it."""

import math
import uuid
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from pages.audit.fix.desk import Desk, Editor
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain
from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.corpus.label_sets import NO_LABELS, labels_in, set_name
from pyhighlights_core.figures.highlights import Span, highlighted_html
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.questions import retyped, text_parts
from pyhighlights_core.wording import count, split_name
from pyhighlights_core.workspace.decisions import Field

_ROWS_A_PAGE, _LONGEST_IN_DEMO = 5, 50_000


def render(
    desk: Desk, rows: Sequence[int], key: str, reason: str = "", marks: Callable[[int], list[Span]] | None = None
) -> None:
    """`marks` gives the words to mark in one of `rows`."""
    desk.page = 1
    if (pages := math.ceil(len(rows) / _ROWS_A_PAGE)) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(count(len(rows), "row"), width="stretch")
            desk.page = st.pagination(
                pages, max_visible_pages=5, key=f"fix-page-{key}-{pages}", disabled=desk.editor is not None
            )
    shown = rows[(desk.page - 1) * _ROWS_A_PAGE : desk.page * _ROWS_A_PAGE]
    # Typed text stays in view, whatever has happened to the list.
    shown = [desk.editor.row, *shown] if desk.editor and desk.editor.row not in shown else shown
    for place, row in enumerate(shown):
        with st.container(border=True, key=f"fix-row-{place}", gap="xsmall"):
            _controls(desk, row, f"{key}-{row}", reason)
            if desk.editor and desk.editor.row == row:
                _editor(desk, desk.editor, reason)
            else:
                _text(desk.draft, row, marks(row) if marks and row in rows else [])
            if desk.draft.base.multi_label:
                _labels(desk, row, f"fix-key-l-{key}-{row}", reason)


def _controls(desk: Desk, row: int, key: str, reason: str) -> None:
    draft, state, name = desk.draft, desk.draft.state(row), plain(desk.draft.name(row))
    is_locked = desk.editor is not None
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        badge = " :red-badge[:material/delete: Removed]" * state.is_removed
        badge += " :orange-badge[:material/group: People disagree]" * (row in draft.clashes)
        st.markdown(f"**{name}**{badge}", width="stretch")
        fields: list[tuple[Field, str, str, Sequence[str], int]] = [("split", "m", state.split, SPLITS, 125)]
        if draft.base.classes and not draft.base.multi_label:
            fields.insert(0, ("label", "l", state.label, [*draft.base.classes, ""], 180))
        for field, letter, value, options, width in fields:
            widget = f"fix-key-{letter}-{key}"
            st.session_state[widget] = value
            st.selectbox(
                f"{field.capitalize()} of {name}",
                options,
                format_func=split_name if field == "split" else lambda label: label or "(no label)",
                key=widget,
                label_visibility="collapsed",
                width=width,
                disabled=is_locked or state.is_removed,
                on_change=_chosen,
                args=(desk, draft, row, field, widget, reason),
            )
        st.button(
            "Edit text",
            f"fix-key-e-{key}",
            type="tertiary",
            icon=":material/edit:",
            disabled=is_locked or state.is_removed,
            on_click=_open_editor,
            args=(desk, draft, row),
        )
        edit = draft.edit(row, "removed", not state.is_removed, reason)
        st.button(
            "Put back" if state.is_removed else "Remove",
            f"fix-key-x-{key}-{state.is_removed}",
            type="tertiary",
            icon=":material/restore_from_trash:" if state.is_removed else ":material/delete:",
            disabled=is_locked,
            on_click=desk.write,
            args=(lambda: [edit], draft.decisions.seen),
        )


def _labels(desk: Desk, row: int, widget: str, reason: str) -> None:
    draft, state = desk.draft, desk.draft.state(row)
    st.session_state[widget] = list(labels_in(state.label or NO_LABELS))
    st.multiselect(
        f"Labels of {plain(draft.name(row))}",
        desk.labels,
        key=widget,
        placeholder="None of the labels" if state.label else "Not labelled yet",
        label_visibility="collapsed",
        disabled=desk.editor is not None or state.is_removed,
        on_change=_labels_chosen,
        args=(desk, draft, row, widget, reason),
    )


def _labels_chosen(desk: Desk, draft: Draft, row: int, widget: str, reason: str) -> None:
    edit = draft.edit(row, "label", set_name(st.session_state[widget]), reason)
    if edit.after != edit.before:
        desk.write(lambda: [edit], draft.decisions.seen)
        # One label more or less may not be the whole answer.
        desk.is_pinned = True


def _text(draft: Draft, row: int, spans: list[Span]) -> None:
    text = draft.state(row).text
    if not text.strip():
        st.caption("No text.")
        return
    faded = " style='text-decoration: line-through'" * draft.state(row).is_removed
    show_html(f"<div class='hw-long'{faded}>{highlighted_html(text, spans, parts=draft.base.parts)}</div>")


def _chosen(desk: Desk, draft: Draft, row: int, field: Field, widget: str, reason: str) -> None:
    if (value := st.session_state[widget]) is not None:
        edit = draft.edit(row, field, value, reason)
        if edit.after != edit.before:
            desk.write(lambda: [edit], draft.decisions.seen)


def _open_editor(desk: Desk, draft: Draft, row: int) -> None:
    desk.editor = desk.editor or Editor(row, draft, f"fix-typed-{uuid.uuid4().hex}")
    desk.is_pinned = True


def _editor(desk: Desk, editor: Editor, reason: str) -> None:
    with st.container(key="fix-editor", gap="xsmall"):
        for widget, (title, cell) in zip(editor.keys, text_parts(editor.draft, editor.row).items(), strict=True):
            st.text_area(
                plain(title) or "Text",
                cell,
                key=widget,
                height="content",
                max_chars=_LONGEST_IN_DEMO if visitor.demo() else None,
                label_visibility="visible" if title else "collapsed",
                persist_state="session",
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Save the text", f"fix-save-{editor.key}", type="primary", on_click=_save, args=(desk, editor, reason)
        )
        st.button("Cancel", f"fix-cancel-{editor.key}", on_click=_close, args=(desk,))
        st.caption("Ctrl+Enter saves. Highlights stay on their words.")


@guard.callback
def _save(desk: Desk, editor: Editor, reason: str) -> None:
    """A write that fails leaves the field open."""
    typed = [st.session_state[widget] for widget in editor.keys]
    desk.write(partial(retyped, editor.draft, editor.row, typed, reason), editor.draft.decisions.seen)
    _close(desk)


def _close(desk: Desk) -> None:
    desk.editor = None
