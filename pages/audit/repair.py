"""The repair section: choices, before and after, and the button that stores the copy."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from pages.audit.evidence import show_rows
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key, switch_to
from pages.widgets.plain import on_page, plain, show_error, showing_errors
from pyhighlights_core.audit.conflicts import Conflicts, check_conflicts
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.repair_plan import CONFLICT_RULES, ConflictRule
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.summary import removal_sentence, removed_rows
from pyhighlights_core.wording import split_name

# Up to this size a preview takes a second or two, and follows each choice unasked.
_INSTANT_ROWS = 30_000


@st.cache_resource(max_entries=visitor.cache_entries(2), show_spinner=False)
def _conflicts(key: tuple[str, str], _corpus: Corpus) -> Conflicts:
    return check_conflicts(_corpus)


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner="Working out the repair…")
def _try_repair(key: tuple[str, str], settings: dict[str, Any], _corpus: Corpus) -> Corpus | Note:
    """The repaired corpus, or why there is none: a refusal is worth caching too."""
    try:
        return Repair(**settings).apply(_corpus)
    except InputError as error:
        return error.note


@guard.dialog("Repair a copy", width="large")
def dialog(corpus: Corpus, near: NearSettings) -> None:
    st.caption("Repair makes a copy, and the original stays. The test split loses only its own repeats and blanks.")
    settings = asdict(_choices(corpus, near))
    wanted = (cache_key(corpus), settings)
    if sum(corpus.sizes.values()) > _INSTANT_ROWS and st.session_state.get("repair-preview") != wanted:
        st.button("Preview the repair", on_click=st.session_state.update, args=({"repair-preview": wanted},))
        return
    repaired = _try_repair(*wanted, corpus)
    if isinstance(repaired, Note):
        show_error(repaired)
        return
    step = repaired.receipt.steps[-1]
    st.markdown(f"**{plain(removal_sentence(step))}**")
    if not step.removed:
        return
    for column, (split, after) in zip(st.columns(len(step.rows_after)), step.rows_after.items(), strict=True):
        before = step.rows_before[split]
        column.metric(f"{split_name(split).capitalize()} rows", f"{before:,} → {after:,}", border=True)
    for note in step.notes:
        (st.warning if note.severity == "warning" else st.caption)(plain(on_page(note)))
    with st.expander("The rows that go"):
        show_rows(removed_rows(step))
        st.caption("The copy's receipt lists every one.")
    if st.button("Store the repaired copy", type="primary", icon=":material/build:"):
        with showing_errors():
            switch_to(repaired)


def _choices(corpus: Corpus, near: NearSettings) -> Repair:
    exact = st.checkbox("Remove exact copies and blank texts", value=True)
    similar = st.checkbox(
        f"Remove near-duplicates (at least {near.threshold:.0%} alike)",
        value=True,
        help="Within one split, two near-duplicates with different labels both stay.",
    )
    groups = False
    if corpus.group is not None and len(corpus.splits) > 1:
        groups = st.checkbox(f"Keep each “{plain(corpus.group)}” in one split, removing its other rows", value=True)
    rule: ConflictRule = "majority"
    conflicts = _conflicts(cache_key(corpus), corpus)
    if conflicts.texts:
        question = f"{plain(conflicts.findings()[0].sentence)} What should happen to such a text?"
        rule = st.radio(question, list(CONFLICT_RULES), format_func=CONFLICT_RULES.__getitem__)
        with st.expander("See these texts"):
            show_rows(conflicts.examples())
    return Repair(exact, similar, near.threshold, groups, rule)
