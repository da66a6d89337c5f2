"""The drift section: how validation and test differ from training."""

import streamlit as st

from pages.audit.evidence import Decided, show_answer, show_table
from pyhighlights_core.audit.drift import Drift
from pyhighlights_core.figures.leakage import class_shares


def render(drift: Drift, decided: Decided = list) -> None:
    st.subheader("Do the splits look alike?", anchor=False)
    if findings := drift.findings():
        show_answer(decided(findings))
    else:
        st.caption("Not checked: it takes a training split and another one to compare it with.")
    if not drift.splits:
        return
    show_table(
        drift.comparison(),
        median_length=st.column_config.NumberColumn("Typical length", help="The median number of tokens in a text."),
        training_median_length="Typical length in training",
        unseen_words=st.column_config.NumberColumn("Words not in training", format="percent"),
        expected_unseen_words=st.column_config.NumberColumn(
            "Usual share of new words", format="percent", help="What more texts like the training ones would bring."
        ),
    )
    shares = drift.examples()
    if len(shares.columns) > 2:
        st.caption("The classes whose share differs most between the splits:")
        st.plotly_chart(class_shares(shares), key="class-shares", config={"displayModeBar": False})
