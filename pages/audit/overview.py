"""The overview section: sizes, classes, lengths, and where the corpus came from."""

import streamlit as st

from pages.audit.evidence import show_rows
from pages.widgets.plain import on_page, plain
from pyhighlights_core.audit.overview import Overview
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.figures.overview import class_balance_figure, length_figure


def render(corpus: Corpus, overview: Overview) -> None:
    st.table(overview.table().map(plain), hide_index=True, border="horizontal")
    st.caption(
        "A model learns from the **training** split, is stopped by its score on **validation**, and is judged on "
        "**test**. **Gold highlights** are the words that the corpus gives as the evidence. "
        f"Lengths are in {corpus.unit}."
    )
    figures = [class_balance_figure(overview.classes, corpus.multi_label)] if len(overview.classes) else []
    figures.append(length_figure(overview.lengths, corpus.unit))
    for column, figure in zip(st.columns(len(figures)), figures, strict=True):
        column.plotly_chart(figure, config={"displayModeBar": False})
    if overview.co_occurrence is not None and len(overview.co_occurrence):
        with st.expander("Labels that go together"):
            share = st.column_config.NumberColumn("Share of that label's rows", format="percent")
            show_rows(overview.co_occurrence, "labels-together", share=share)
    if notes := corpus.receipt.all_notes:
        st.subheader("About this corpus", anchor=False)
        st.markdown("\n".join(f"- {plain(on_page(note))}" for note in notes))
