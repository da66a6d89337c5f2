"""Preprocessing steps that the user adds and orders."""

import uuid
from collections.abc import Callable
from typing import Any, Final, get_args

import streamlit as st

from pages.audit.evidence import show_rows
from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key, switch_to
from pages.widgets.plain import sentences, showing_errors
from pyhighlights_core import prepare
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.corpus.votes import HighlightRule, has_annotators
from pyhighlights_core.prepare import Preprocessor, summary
from pyhighlights_core.prepare.aggregator import TieRule
from pyhighlights_core.wording import count, listing, split_name

# A step outlasts a look at another tab, so its settings must too.
_PERSIST: Final = "session"
_WORDS = {"majority": "Most annotators", "union": "Any annotator", "intersection": "Every annotator"}
_COPIES = {"test": "The one in the test split", "train": "The one in the training split"}
_TIES = {"drop": "Remove the text", "keep": "Take the first annotator's label"}


def _copies(corpus: Corpus, key: str) -> Preprocessor:
    st.caption("Each text is kept once, ignoring letter case and spacing. Blank texts go too.")
    first = st.radio(
        "Which copy stays", list(_COPIES), format_func=_COPIES.__getitem__, key=key, persist_state=_PERSIST
    )
    return prepare.LeakageRemover(prepare.PRIORITY[:: 1 if first == "test" else -1])


def _length(corpus: Corpus, key: str) -> Preprocessor:
    st.caption("Long texts slow training down. They are removed whole, since cutting one could cut off its evidence.")
    usual = max(1, int(next(iter(corpus.splits.values()))["tokens"].map(len).quantile(0.95)))
    most = st.number_input(f"Most {corpus.unit} in a text", 1, value=usual, key=key, persist_state=_PERSIST, width=220)
    return prepare.LengthFilter(most)


def _classes(corpus: Corpus, key: str) -> Preprocessor | None:
    left, right = st.columns(2)
    classes = left.multiselect(
        "Labels" if corpus.multi_label else "Classes",
        label_names(corpus),
        key=key,
        persist_state=_PERSIST,
        help="Choose one to rename, or several to merge.",
    )
    name = right.text_input("Their new name", key=f"{key}-name", persist_state=_PERSIST).strip()
    return prepare.LabelMapper(dict.fromkeys(classes, name)) if classes and name else None


def _no_label(corpus: Corpus, key: str) -> Preprocessor | None:
    st.caption(
        "Its texts stay, with their other labels."
        if corpus.multi_label
        else 'For a label such as "?" that is no class. Its texts stay, and are neither learnt from nor scored.'
    )
    classes = st.multiselect("Labels to take off", label_names(corpus), key=key, persist_state=_PERSIST)
    return prepare.LabelMapper(dict.fromkeys(classes)) if classes else None


def _annotators(corpus: Corpus, key: str) -> Preprocessor:
    st.caption("A text gets the label with most votes. To merge classes first, put that step above this one.")
    left, right = st.columns(2)
    words = left.radio(
        "Keep a word highlighted by",
        get_args(HighlightRule),
        format_func=_WORDS.__getitem__,
        key=key,
        persist_state=_PERSIST,
    )
    ties = right.radio(
        "When the vote is tied",
        get_args(TieRule),
        format_func=_TIES.__getitem__,
        key=f"{key}-ties",
        persist_state=_PERSIST,
    )
    return prepare.AnnotationAggregator(highlights=words, ties=ties)


def _splits(corpus: Corpus, key: str) -> Preprocessor:
    st.caption("A model learns from training texts, is tuned on validation texts, and is scored on test texts.")
    with st.container(horizontal=True):
        val = st.number_input("Validation, %", 0, 49, 10, key=f"{key}-val", persist_state=_PERSIST, width=150)
        test = st.number_input("Test, %", 0, 49, 10, key=f"{key}-test", persist_state=_PERSIST, width=150)
        seed = st.number_input(
            "Seed", 0, key=f"{key}-seed", persist_state=_PERSIST, width=150, help="Another number picks other rows."
        )
    resplit = st.checkbox("Split all rows anew, replacing the present splits", key=key, persist_state=_PERSIST)
    side = None
    if corpus.parts:
        side = st.selectbox(
            "Keep together",
            [None, *corpus.parts],
            format_func=lambda part: f"Rows with the same “{part}”" if part else "Only whole copies",
            key=f"{key}-side",
            persist_state=_PERSIST,
            width=320,
            help="Else a model may be scored on a text of which it has seen one part, such as a premise.",
        )
    return prepare.Splitter(val / 100, test / 100, seed, resplit, side)


def _weights(corpus: Corpus, key: str) -> Preprocessor:
    st.caption("These weights would even out the classes. Training uses their square roots. No row changes.")
    return prepare.ClassWeights()


_FORMS: dict[str, Callable[[Corpus, str], Preprocessor | None]] = {
    "Rename or merge classes": _classes,
    "Take a label off": _no_label,
    "Combine the annotators": _annotators,
    "Remove long texts": _length,
    "Remove copies": _copies,
    "Cut validation and test splits": _splits,
    "Show class weights": _weights,
}


def _applies(form: object, corpus: Corpus) -> bool:
    if form is _annotators:
        return has_annotators(corpus)
    if form is _weights and corpus.multi_label:
        return False
    return bool(corpus.classes) or form not in (_classes, _no_label, _weights)


def render(corpus: Corpus, opened: Corpus | None = None) -> None:
    """`corpus` may be `opened` with its edits. The steps that are not saved yet outlast an edit."""
    st.write("Add steps, see what each one changes, and save the result as a new corpus. This one stays as it is.")
    plan, entries = _draft(visitor.browser_id(), cache_key(opened or corpus))
    for key in entries.keys() - st.session_state.keys():
        st.session_state[key] = entries[key]
    result, complete = corpus, True
    for position in range(len(plan)):
        with st.container(border=True):
            after = _step(result, plan, position)
        result, complete = after or result, complete and after is not None
    prefixes = tuple(key for _, key in plan)
    entries.update({key: st.session_state[key] for key in map(str, st.session_state) if key.startswith(prefixes)})
    with st.container(horizontal=True):
        for title, form in _FORMS.items():
            if _applies(form, corpus):
                st.button(title, icon=":material/add:", on_click=plan.append, args=((title, uuid.uuid4().hex),))
    if not complete:
        st.caption("Finish or delete the steps that have no result yet. Then you can save.")
    if not plan or not complete:
        return
    changed = result.fingerprint != corpus.fingerprint
    rows = listing(count(rows, f"{split_name(name)} row") for name, rows in result.sizes.items())
    unsaved = f"**Result:** {rows}. :orange-badge[:material/edit: Not saved yet]"
    st.write(unsaved if changed else "These steps change nothing, so there is nothing to save.")
    if st.button("Save as a new corpus", type="primary", disabled=not changed):
        with showing_errors():
            switch_to(result, then=plan.clear)


@st.cache_resource(max_entries=visitor.cache_entries(50), show_spinner=False)
def _draft(browser: str, key: tuple[str, str]) -> tuple[list[tuple[str, str]], dict[str, Any]]:
    """The steps that are not saved yet, and what their fields hold. Kept by browser, so that a reload loses none."""
    return [], {}


def _step(corpus: Corpus, plan: list[tuple[str, str]], position: int) -> Corpus | None:
    """Draw one step, and return what it makes of `corpus`, or None while it cannot run."""
    title, key = plan[position]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{position + 1}. {title}**", width="stretch")
        for label, icon, target in (("Up", "arrow_upward", position - 1), ("Down", "arrow_downward", position + 1)):
            st.button(
                label,
                f"{label}-{key}",
                icon=f":material/{icon}:",
                type="tertiary",
                disabled=not 0 <= target < len(plan),
                on_click=_move,
                args=(plan, (title, key), target),
            )
        st.button(
            "Delete",
            f"delete-{key}",
            icon=":material/close:",
            type="tertiary",
            on_click=_move,
            args=(plan, (title, key)),
        )
    with showing_errors():
        step = _FORMS[title](corpus, key)
        if step is None:
            st.caption("Fill this in to see the result.")
            return None
        result = _apply_step(corpus, step, (*cache_key(corpus), _history(corpus), repr(step)))
        done = result.receipt.steps[-1]
        st.info(sentences(summary.sentences(done)))
        if done.removed:
            with st.expander("See the removed rows"):
                show_rows(summary.removed_rows(done), "removed-rows", key)
                st.caption("The saved corpus's receipt lists every one.")
        return result
    return None


def _move(plan: list[tuple[str, str]], step: tuple[str, str], target: int | None = None) -> None:
    # A double click arrives twice.
    if step in plan:
        plan.remove(step)
        if target is not None:
            plan.insert(target, step)


def _history(corpus: Corpus) -> str:
    """Equal rows may have come by different ways, and a cached result carries its receipt."""
    return repr([corpus.receipt.source, *((step.step, step.settings) for step in corpus.receipt.steps)])


@st.cache_resource(max_entries=8, show_spinner="Applying the step…")
def _apply_step(_corpus: Corpus, _step: Preprocessor, identity: tuple[str, ...]) -> Corpus:
    return _step.apply(_corpus)
