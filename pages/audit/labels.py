"""The labels section: texts with several labels, labels worth a second look, and how far annotators agree."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.audit.background import ENCODER_LANGUAGE, ENCODER_ON, offered_encoders
from pages.audit.evidence import Decided, show_answer, show_rows, show_table
from pages.audit.fix.desk import open_doubted_labels
from pages.widgets.corpus_picker import cache_key
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain
from pages.widgets.row_table import row_list
from pyhighlights_core.audit.conflicts import Conflicts
from pyhighlights_core.audit.label_errors import LabelErrors
from pyhighlights_core.audit.labels.annotators import APART, Annotators
from pyhighlights_core.audit.labels.cards import card_html
from pyhighlights_core.audit.labels.splits import SPLIT_APART
from pyhighlights_core.audit.labels.swaps import SWAP
from pyhighlights_core.corpus.agreement import SCALE, Agreement, agreement
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import quoted

_ROWS_A_PAGE = 4
_SEARCHED = ["id", "row", "split", "label", "suggested", "text"]
_DOWNLOADS = {"English": "all-MiniLM-L6-v2, 90 MB", "Many languages": "paraphrase-multilingual-MiniLM-L12-v2, 480 MB"}


def render_conflicts(conflicts: Conflicts, decided: Decided = list) -> None:
    st.subheader("Conflicting labels", anchor=False)
    show_answer(decided(conflicts.findings()))
    if conflicts.texts:
        show_rows(conflicts.conflict_rows(), "conflicts", twin_text=None)
        other = "other labels" if conflicts.index.multi_label else "another label"
        st.caption(f"A row's twin is a copy of its text with {other}.")


def render_label_errors(errors: LabelErrors, decided: Decided = list) -> None:
    st.subheader("Wrong labels", anchor=False)
    findings = decided(errors.findings())
    swaps, apart = ([one for one in findings if one.code == code] for code in (SWAP, APART))
    for number, (finding, swap) in enumerate(zip(swaps, errors.swaps, strict=True), 1):
        show_answer([finding])
        with st.expander(plain(f"The rows of {swap.title(errors.index)}")):
            show_rows(errors.index.frame(errors.clearest_first(swap)), f"swapped-classes-{number}")
    if splits := [one for one in findings if one.code == SPLIT_APART]:
        show_answer(splits)
    (main,) = (one for one in findings if one.code not in (SWAP, SPLIT_APART, APART))
    answer, step = st.columns([7, 2])
    with answer:
        show_answer([main])
    if len(errors.rows) and not main.dismissed:
        step.button("Decide them one by one", icon=":material/build:", width="stretch", on_click=open_doubted_labels)
    _doubted_rows(errors)
    if errors.confusion_sentence and len(errors.index.classes) > 2:
        with st.expander(plain(f"Which classes get confused. {errors.confusion_sentence}")):
            show_rows(
                errors.confusions(),
                "confused-classes",
                label="Labelled",
                suggested="Looks like",
                share=st.column_config.NumberColumn("Share of that label's rows", format="percent"),
            )
    if errors.index.multi_label and len(errors.rows):
        with st.expander("The doubts, label by label"):
            show_rows(errors.by_label(), "doubts-by-label", missing="Looks missing", wrong="Looks wrongly given")
    if apart:
        show_answer(apart)
    if errors.annotators:
        _annotators(errors, errors.annotators)


def _doubted_rows(errors: LabelErrors) -> None:
    def draw(page: pd.DataFrame) -> None:
        doubts = zip(errors.rows[page.index].tolist(), page["suggested"], strict=True)
        show_html("".join(card_html(errors.index, *doubt) for doubt in doubts))

    row_list(errors.examples(None), "doubtful-labels", "doubtful-labels.csv", draw, _ROWS_A_PAGE, _SEARCHED)
    if len(errors.rows):
        st.caption(plain(f"The most doubtful first, and copies only once. {errors.method_sentence}"))


def _annotators(errors: LabelErrors, annotators: Annotators) -> None:
    with st.expander("The annotators, side by side"):
        share = partial(st.column_config.NumberColumn, format="percent")
        show_table(
            annotators.table.round(3),
            differing=share("Differing"),
            others_differing=share("The others, on like texts"),
        )
        st.caption(
            "A label differs if no other annotator of its text chose it. "
            "Where a text has one annotator, it differs if a model that learnt from the other rows chooses another."
        )
        for number, outlier in enumerate(annotators.outliers):
            st.markdown(plain(f"The texts on which {quoted(outlier.name)} differs:"))
            show_rows(errors.index.frame(outlier.rows), f"annotator-apart-{number + 1}")


def render_encoder_settings() -> None:
    if not (offered := offered_encoders()):
        return
    with st.expander("Label check settings"):
        # Above the tick, which starts the download.
        st.radio(
            "The texts' language",
            list(offered),
            horizontal=True,
            key=ENCODER_LANGUAGE,
            persist_state="session",
            captions=[_DOWNLOADS.get(name, "") for name in offered],
        )
        st.checkbox("Find more wrong labels with a language model", key=ENCODER_ON, persist_state="session")
        st.caption(
            "This sentence encoder goes by meaning, and not only by wording. It is downloaded once from Hugging Face, "
            "and no text is sent anywhere. The first check can take a few minutes; its work is kept for the next."
        )


@st.cache_resource(max_entries=8, show_spinner="Comparing the annotators…")
def _agreement(_corpus: Corpus, key: tuple[str, str]) -> Agreement | None:
    return agreement(_corpus)


def render_agreement(corpus: Corpus) -> None:
    if found := _agreement(corpus, cache_key(corpus)):
        _agreement_cards(found)


def _agreement_cards(found: Agreement) -> None:
    cards = (("labels", found.labels, found.label_sentence), ("words", found.words, found.word_sentence))
    for column, (subject, alpha, sentence) in zip(st.columns(2, border=True), cards, strict=True):
        column.metric(f"Annotators' agreement on {subject}", None if alpha is None else f"{alpha:.2f}")
        column.write(sentence)
    st.caption(SCALE)
