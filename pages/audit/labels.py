"""The labels section: texts with several labels, labels worth a second look, and how far annotators agree."""

import streamlit as st

from pages.audit.evidence import Decided, show_answer, show_rows
from pages.widgets.corpus_picker import cache_key
from pyhighlights_core.audit.conflicts import Conflicts
from pyhighlights_core.audit.label_errors import LabelErrors
from pyhighlights_core.corpus.agreement import SCALE, Agreement, agreement
from pyhighlights_core.corpus.corpus import Corpus


def render_conflicts(conflicts: Conflicts, decided: Decided = list) -> None:
    st.subheader("Conflicting labels", anchor=False)
    show_answer(decided(conflicts.findings()))
    if conflicts.texts:
        show_rows(conflicts.conflict_rows(), "conflicts", twin_text=None)
        st.caption("A row's twin is a copy of its text with another label.")


def render_label_errors(errors: LabelErrors, decided: Decided = list) -> None:
    st.subheader("Suggestions for review", anchor=False)
    show_answer(decided(errors.findings()))
    show_rows(
        errors.examples(None),
        "doubtful-labels",
        confidence=st.column_config.NumberColumn("Model's confidence", format="percent"),
    )


@st.cache_resource(max_entries=8, show_spinner="Comparing the annotators…")
def _agreement(_corpus: Corpus, key: tuple[str, str]) -> Agreement | None:
    return agreement(_corpus)


def render_agreement(corpus: Corpus) -> None:
    """Draws nothing for a corpus without annotators."""
    found = _agreement(corpus, cache_key(corpus))
    if found is None:
        return
    cards = (("labels", found.labels, found.label_sentence), ("words", found.words, found.word_sentence))
    for column, (subject, alpha, sentence) in zip(st.columns(2, border=True), cards, strict=True):
        column.metric(f"Annotators' agreement on {subject}", None if alpha is None else f"{alpha:.2f}")
        column.write(sentence)
    st.caption(SCALE)
