"""The leakage section: exact copies, near-duplicates, groups, and what the leak costs."""

import math

import pandas as pd
import streamlit as st

from pages.audit.evidence import show_answer, show_rows
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pyhighlights_core.audit.cost import LeakCost
from pyhighlights_core.audit.groups import GroupLeakage
from pyhighlights_core.audit.leakage import Leakage
from pyhighlights_core.audit.near.check import LOWEST_THRESHOLD, THRESHOLD, NearDuplicates, NearSettings
from pyhighlights_core.audit.near.paraphrases import ENCODERS
from pyhighlights_core.figures.leakage import highlighted_pairs, leakage_matrix

_PAIRS, _PAIRS_A_PAGE = 60, 5


def near_settings() -> NearSettings:
    """What is chosen in `render_near_settings`, which may be drawn later on the page or not at all."""
    percent = st.session_state.get("near-threshold", 100 * THRESHOLD)
    return NearSettings(percent / 100, ENCODERS.get(st.session_state.get("near-encoder", "No")))


def render_near_settings() -> None:
    with st.expander("Near-duplicate settings"):
        st.slider(
            "How alike must two texts be?",
            round(100 * LOWEST_THRESHOLD),
            100,
            round(100 * THRESHOLD),
            step=5,
            format="%d%%",
            key="near-threshold",
            persist_state="session",
            help="The share of words that both texts have, in the same order. Signs, numbers and links do not count. "
            "One word can change a short text's meaning, so texts of under 8 words that differ in one "
            "are listed only below 80%.",
        )
        st.radio(
            "Also look for paraphrases: the same thing said in other words",
            ["No", *(name for name, model in ENCODERS.items() if visitor.policy().offers(model, "embedding"))],
            horizontal=True,
            key="near-encoder",
            persist_state="session",
            help="Downloads a small language model once, and can take a few minutes.",
        )


def render_exact(leakage: Leakage) -> None:
    st.subheader("Copies across splits", anchor=False)
    show_answer(leakage.leak_findings())
    if len(examples := leakage.examples()):
        _matrix(leakage.report(), "exact")
        show_rows(examples.drop(columns="twin_text"))
        st.caption("Letter case and spacing are ignored. Rows are counted from 0 in each split.")
    st.subheader("Repeats within a split", anchor=False)
    show_answer(leakage.repeat_findings())
    if len(repeats := leakage.repeat_examples()):
        with st.expander("The most repeated texts"):
            show_rows(repeats[["copies", "split", "text"]])


def render_near(near: NearDuplicates) -> None:
    st.subheader("Near-duplicates", anchor=False)
    show_answer(near.findings())
    _browse_pairs(near)


def render_groups(groups: GroupLeakage) -> None:
    st.subheader("Shared groups", anchor=False)
    if groups.column is None:
        st.caption("Not checked. If a column names each text's author, document or patient, load it as the group.")
        return
    show_answer(groups.findings())
    if len(examples := groups.examples()):
        _matrix(groups.report(), "groups")
        st.caption("The shared groups, with their number of texts in each split:")
        show_rows(examples)


def render_cost(cost: LeakCost) -> None:
    """Draws nothing where nothing leaks."""
    if not (findings := cost.findings()):
        return
    st.subheader("What the leak costs", anchor=False)
    show_answer(findings)
    show_rows(
        cost.scores(),
        accuracy=st.column_config.NumberColumn("Right, as the corpus is", format="percent"),
        accuracy_without_copies=st.column_config.NumberColumn("Right, with no copies in training", format="percent"),
    )


def _matrix(report: pd.DataFrame, key: str) -> None:
    st.plotly_chart(leakage_matrix(report), key=f"{key}-matrix", config={"displayModeBar": False})


@guard.fragment()
def _browse_pairs(near: NearDuplicates) -> None:
    kinds = {
        "Across splits": near.examples(_PAIRS),
        "Within a split": near.within_examples(_PAIRS),
        "With different labels": near.conflict_examples(_PAIRS),
        "Paraphrases": near.paraphrase_examples(_PAIRS),
    }
    found = [kind for kind, pairs in kinds.items() if len(pairs)]
    if not found:
        return
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        kind = st.radio("Pairs", found, horizontal=True, label_visibility="collapsed") if len(found) > 1 else found[0]
        pages = math.ceil(len(kinds[kind]) / _PAIRS_A_PAGE)
        page = st.pagination(pages, key=f"near-page-{kind}-{pages}") if pages > 1 else 1
    st.caption("From most to least alike, with differences in bold. A text found whole inside another counts as 100%.")
    show_html(highlighted_pairs(kinds[kind].iloc[(page - 1) * _PAIRS_A_PAGE : page * _PAIRS_A_PAGE]))
