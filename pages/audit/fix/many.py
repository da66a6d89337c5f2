"""Bulk actions: the choices, what would change, and the one button that does it."""

from collections.abc import Callable

import streamlit as st

from pages.audit.fix.desk import COPIES, PHRASE, SUGGESTIONS, TASK, Desk
from pages.widgets.memo import remembered
from pages.widgets.plain import on_page, plain, sentences
from pages.widgets.row_table import row_table
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.personal_data import NOT_FOUND
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.repair_plan import CONFLICT_RULES, ConflictRule
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.corpus.votes import HighlightRule
from pyhighlights_core.fixing.bulk import Preview, accept_suggestions, keep_one_copy, remove_phrase
from pyhighlights_core.fixing.label_sets import change_labels, merge_conflicts
from pyhighlights_core.fixing.masking import mask_personal_data
from pyhighlights_core.fixing.phrases import suspect_phrases
from pyhighlights_core.wording import count, quoted, split_name

# Up to this size a preview takes a second or two, and follows each choice unasked.
_INSTANT_ROWS = 30_000
_TYPED = "fix-phrase"
MASK, LABELS, CONFLICTS = "Mask personal data", "Add or remove a label", "Settle conflicting labels"
_MERGES: dict[HighlightRule, str] = {"union": "Any copy", "majority": "Most copies", "intersection": "Every copy"}


def render(desk: Desk, audit: Audit) -> None:
    tasks = {COPIES: _copies, PHRASE: _phrase}
    if desk.draft.base.classes:
        tasks[SUGGESTIONS] = _suggestions
    if desk.draft.base.multi_label:
        tasks[LABELS] = _labels
        if audit.conflicts and audit.conflicts.texts:
            tasks[CONFLICTS] = _conflicts
    if audit.personal_data and audit.personal_data.found:
        tasks[MASK] = _mask
    if st.session_state.get(TASK, COPIES) not in tasks:
        st.session_state[TASK] = COPIES
    choices, result = st.columns([1, 2.2], gap="medium")
    with choices:
        task = st.radio("What to do", list(tasks), key=TASK, label_visibility="collapsed", persist_state="session")
        with st.container(border=True):
            chosen = tasks[task](desk, audit)
    if chosen:
        with result:
            _preview(desk, task, *chosen)


def _copies(desk: Desk, audit: Audit) -> tuple[object, Callable[[], Preview]]:
    corpus, threshold = desk.draft.base, audit.near_settings.threshold
    st.caption("Where a text is in several splits, the test copy stays. Rows that you chose to keep stay too.")
    exact = st.checkbox("Exact copies and blank texts", value=True)
    similar = st.checkbox(
        f"Near-duplicates (at least {threshold:.0%} alike)",
        value=True,
        help="Within one split, two near-duplicates with different labels both stay.",
    )
    groups = False
    if corpus.group is not None and len(corpus.splits) > 1:
        groups = st.checkbox(f"Keep each “{plain(corpus.group)}” in one split, removing its other rows", value=True)
    rule: ConflictRule = "majority"
    if corpus.classes and (not audit.conflicts or audit.conflicts.texts or desk.draft.is_ahead):
        rule = st.radio(
            "Where copies have different labels", list(CONFLICT_RULES), format_func=CONFLICT_RULES.__getitem__
        )
    repair = Repair(exact, similar, threshold, groups, rule)
    return (exact, similar, threshold, groups, rule), lambda: keep_one_copy(desk.draft, repair)


def _phrase(desk: Desk, audit: Audit) -> tuple[object, Callable[[], Preview]] | None:
    asked = (desk.id, audit.shortcuts is None, dict(audit.marks))
    ready = [
        one for one in remembered("fix-phrases", asked, lambda: suspect_phrases(audit)) if one not in desk.draft.phrases
    ]
    phrase = st.text_input("Phrase or footer", key=_TYPED, persist_state="session").strip()
    st.caption("It goes from every text, in any letter case and spacing, also in later versions of this file.")
    if ready:
        st.markdown("**Found by the audit**")
    for number, one in enumerate(ready):
        fill = {_TYPED: one}
        st.button(
            plain(quoted(one, 200)), f"fix-ready-{number}", wrap=True, on_click=st.session_state.update, args=[fill]
        )
    return (phrase, lambda: remove_phrase(desk.draft, phrase)) if phrase else None


def _suggestions(desk: Desk, audit: Audit) -> tuple[object, Callable[[], Preview]] | None:
    if not (worklist := desk.worklist):
        st.caption("The suggestions come at the end of the audit.")
        return None
    st.caption("Only those that a simple model is sure of. It can err, so read them first. No person's label changes.")
    held_out = st.checkbox("Also in validation and test", help="Scores would then reward agreeing with that model.")
    return held_out, lambda: accept_suggestions(worklist, held_out)


def _labels(desk: Desk, audit: Audit) -> tuple[object, Callable[[], Preview]] | None:
    labels = label_names(desk.draft.base)
    add, remove, having = (
        st.multiselect(title, labels, key=f"fix-labels-{desk.id}-{title}", persist_state="session")
        for title in ("Add", "Remove", "Only in texts labelled")
    )
    phrase = st.text_input("Only in texts with these words", key="fix-labels-phrase", persist_state="session")
    st.caption("A text's other labels stay. So do the labels that a person decided on, and unlabelled texts.")
    choices = (tuple(add), tuple(remove), tuple(having), phrase)
    return (choices, lambda: change_labels(desk.draft, *choices)) if add or remove else None


def _conflicts(desk: Desk, audit: Audit) -> tuple[object, Callable[[], Preview]] | None:
    if not (worklist := desk.worklist):
        st.caption("The conflicts come at the end of the audit.")
        return None
    rule = st.radio("Give all copies of a text the labels of", list(_MERGES), format_func=_MERGES.__getitem__)
    return rule, lambda: merge_conflicts(worklist, rule)


def _mask(desk: Desk, audit: Audit) -> tuple[object, Callable[[], Preview]] | None:
    if not (found := audit.personal_data):
        return None
    st.caption(
        plain(
            "E-mail addresses and phone, card and account numbers become [email], [phone], [card] and [account]. "
            f"{NOT_FOUND} Rows that you chose to keep stay as they are."
        )
    )
    return None, lambda: mask_personal_data(desk.draft, found)


def _preview(desk: Desk, task: str, choices: object, work: Callable[[], Preview]) -> None:
    asked = (desk.id, task, choices, desk.draft.decisions.seen)
    is_slow = task == COPIES and sum(desk.draft.base.sizes.values()) > _INSTANT_ROWS
    if is_slow and st.session_state.get("fix-previewed") != asked:
        st.button("Show what would change", on_click=st.session_state.update, args=[{"fix-previewed": asked}])
        return
    preview = remembered("fix-preview", asked, work, keep_error=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(preview.sentence)}**", width="stretch")
        if not preview.edits:
            st.caption(sentences(preview.notes))
            return
        label = f"Apply to {count(len(preview.table), 'row')}"
        st.button(label, f"fix-apply-{hash(asked)}", type="primary", on_click=desk.write_many, args=(preview,))
    for note in preview.notes:
        if note.severity == "warning":
            st.warning(plain(on_page(note)), icon=":material/warning:")
    wide = st.column_config.TextColumn
    columns: dict[str, object] = {name: name.capitalize() for name in preview.table} | {"file": None}
    columns |= {
        name: wide(name.capitalize(), width="large")
        for name in (("text",) if "text" in preview.table else ("before", "after"))
    }
    if desk.draft.base.multi_label and "text" in preview.table:
        # A set of labels is longer than a class.
        columns |= {name: wide(name.capitalize(), width=170) for name in ("before", "after")} | {"row": None}
    if task == MASK:
        # Side by side, two long texts would hide the few characters in which they differ.
        columns |= {"id": None, "before": None, "after": None, "masked": wide("To be masked", width="medium")}
        columns["text"] = wide("Text afterwards", width="large")
    row_table(
        preview.table.assign(split=preview.table["split"].map(split_name)), "fix-preview", "preview.csv", **columns
    )
    if others := [note for note in preview.notes if note.severity != "warning"]:
        st.caption(sentences(others))
