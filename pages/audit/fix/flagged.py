"""One item of the worklist at a time: read it, answer, go on."""

from functools import partial

import streamlit as st

from pages.audit.fix import keys, rows
from pages.audit.fix.desk import Desk
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain
from pyhighlights_core.audit.labels.cards import Neighbour, reason_html
from pyhighlights_core.audit.near.difference import diff_spans
from pyhighlights_core.corpus.label_sets import set_name
from pyhighlights_core.corpus.personal_data.search import find
from pyhighlights_core.figures.highlights import Span
from pyhighlights_core.fixing.doubts import reason_to_doubt
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.history import author_name, statement, when
from pyhighlights_core.fixing.label_decisions import progress_sentence
from pyhighlights_core.fixing.questions import TITLES, Answer, Question, question, reason_of, set_all
from pyhighlights_core.fixing.worklist import Item, Worklist

_MOST_ANSWERS = 9


def render(desk: Desk, worklist: Worklist) -> None:
    if not (desk.is_pinned and desk.position is not None):
        desk.position = worklist.next_open(desk.position)
    if (position := desk.position) is None:
        _finished(desk, worklist)
        return
    desk.visited.add(position)
    item, key = worklist.item(position), f"{desk.id}-{position}"
    asked = question(desk.draft, item)
    rows_column, answers_column = st.columns([3.1, 1], gap="medium")
    with rows_column, st.container(key="fix-item", gap="xsmall"):
        if asked:
            st.markdown(f":orange-badge[{TITLES[asked.issue]}] {plain(asked.sentence)}")
            for entry in asked.said:
                st.markdown(
                    f"**{plain(author_name(entry))}** ({entry.place}, {when(entry)}): {plain(statement(entry))}"
                )
        else:
            st.markdown(":green-badge[:material/check: Decided] You can still change these rows.")
        reason = reason_of("label") if item.kind == "label" else reason_of(asked.issue) if asked else ""
        rows.render(desk, item.rows, key, reason, partial(_marks, desk.draft, item))
        if item.kind == "label":
            _why(desk.draft, item)
            _progress(desk, worklist, position)
    with answers_column:
        with st.container(key="fix-answers", gap="xsmall"):
            if asked:
                _answers(desk, item, asked, f"{key}-{asked.issue}-{desk.draft.decisions.seen}")
        _steps(desk, worklist, position)
        st.caption(keys.HELP)


def _marks(draft: Draft, item: Item, row: int) -> list[Span]:
    text = draft.state(row).text
    if item.kind == "near-leak":
        return diff_spans(text, draft.state(item.rows[int(row == item.rows[0])]).text)[0]
    if item.kind == "personal-data":
        return [Span(one.start, one.end, hint=f"Becomes {one.placeholder}") for one in find(text)]
    return reason_to_doubt(draft, item, row).spans if item.kind == "label" else []


def _why(draft: Draft, item: Item) -> None:
    spans, nearest = reason_to_doubt(draft, item, item.rows[0])
    neighbours = [Neighbour(draft.name(row), draft.state(row).label, draft.state(row).text) for row in nearest]
    show_html(reason_html(item.subject, bool(spans), neighbours))


def _progress(desk: Desk, worklist: Worklist, position: int) -> None:
    if not (errors := desk.label_errors):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(progress_sentence(errors)), width="stretch")
        if errors.decisions.is_exhausted and (following := worklist.next_of_another_kind(position)) is not None:
            st.button(
                "Skip the other labels",
                "fix-past-labels",
                type="tertiary",
                icon=":material/skip_next:",
                disabled=desk.editor is not None,
                on_click=desk.go_to,
                args=(following,),
            )


def _answers(desk: Desk, item: Item, asked: Question, key: str) -> None:
    """Keyed by the item and the log, so that a second press cannot answer the next question unread."""
    draft = desk.draft

    def button(answer: Answer, shortcut: str) -> None:
        st.button(
            plain(answer.title),
            f"fix-key-{shortcut.lower()}-{key}",
            shortcut=shortcut,
            width="stretch",
            wrap=True,
            disabled=desk.editor is not None,
            on_click=desk.write,
            args=(answer.edits, draft.decisions.seen),
        )

    for number, answer in enumerate(asked.answers[:_MOST_ANSWERS], 1):
        button(answer, str(number))
    button(asked.keep, "K")
    is_about_labels = asked.issue in ("conflict", "label") and len(item.rows) > 1
    if is_about_labels and draft.base.multi_label:
        is_locked = desk.editor is not None
        chosen = st.multiselect(
            "Other labels for all",
            desk.labels,
            key=f"fix-all-{key}",
            placeholder="Other labels for all",
            label_visibility="collapsed",
            disabled=is_locked,
        )
        if chosen:
            edits = partial(set_all, draft, item.rows, "label", set_name(chosen), reason_of(asked.issue))
            arguments = (edits, draft.decisions.seen)
            st.button("Give all these", f"fix-give-{key}", disabled=is_locked, on_click=desk.write, args=arguments)
    elif is_about_labels and len(draft.base.classes) > 2:
        st.selectbox(
            "Another label for all",
            draft.base.classes,
            index=None,
            key=f"fix-all-{key}",
            placeholder="Another label for all",
            label_visibility="collapsed",
            disabled=desk.editor is not None,
            on_change=_label_all,
            args=(desk, draft, item, f"fix-all-{key}", reason_of(asked.issue)),
        )


def _label_all(desk: Desk, draft: Draft, item: Item, widget: str, reason: str) -> None:
    if (label := st.session_state[widget]) is not None:
        desk.write(partial(set_all, draft, item.rows, "label", label, reason), draft.decisions.seen)


def _steps(desk: Desk, worklist: Worklist, position: int) -> None:
    """Back also goes through what was decided here, and Skip only through what is left."""
    earlier = worklist.open_positions[worklist.open_positions < position][-1:].tolist()
    previous = max((one for one in (*earlier, *desk.visited) if one < position), default=None)
    following = worklist.next_open(position + 1)
    with st.container(horizontal=True, gap="xsmall", key="steps-fix"):
        for label, arrow, target, is_possible in (
            ("Back", "Left", previous, previous is not None),
            ("Skip" if position in worklist.open_positions else "Next", "Right", following, following != position),
        ):
            st.button(
                label,
                f"fix-key-arrow{arrow.lower()}-",
                shortcut=arrow,
                width="stretch",
                disabled=not is_possible or desk.editor is not None,
                on_click=desk.go_to,
                args=(target,),
            )


def _finished(desk: Desk, worklist: Worklist) -> None:
    done = "Every flagged row is decided." if worklist.rows_flagged else "No row is flagged."
    then = " Press **Audit again**, above, to see where the corpus stands now." * desk.draft.is_ahead
    st.success(done + then, icon=":material/check_circle:")
