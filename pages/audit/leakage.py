"""The leakage section: exact copies, near-duplicates, groups, and what the leak costs."""

import pandas as pd
import streamlit as st

from pages.audit.evidence import Decided, show_answer, show_rows, show_table
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.row_table import row_list
from pyhighlights_core.audit.cost import LeakCost
from pyhighlights_core.audit.groups import GroupLeakage
from pyhighlights_core.audit.leakage import Leakage
from pyhighlights_core.audit.near.check import LOWEST_THRESHOLD, THRESHOLD, NearDuplicates, NearSettings, PairKind
from pyhighlights_core.audit.near.paraphrases import ENCODERS
from pyhighlights_core.audit.sides import Sides
from pyhighlights_core.figures.leakage import highlighted_pairs, leakage_matrix

_PAIRS_A_PAGE = 5
_KINDS: dict[PairKind, str] = {
    "across": "Across splits",
    "within": "Within a split",
    "conflicts": "With different labels",
    "paraphrases": "Paraphrases",
}
_SEARCHED = [prefix + name for prefix in ("", "twin_") for name in ("id", "row", "label", "text")]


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


def render_exact(leakage: Leakage, decided: Decided = list) -> None:
    st.subheader("Copies across splits", anchor=False)
    show_answer(decided(leakage.leak_findings()))
    if len(examples := leakage.examples(None)):
        _matrix(leakage.report(), "exact")
        show_rows(examples, "leaks", twin_text=None)
        st.caption("A row's twin is its copy in the other split. Letter case and spacing are ignored.")
    st.subheader("Repeats within a split", anchor=False)
    show_answer(decided(leakage.repeat_findings()))
    if len(repeats := leakage.repeat_rows()):
        with st.expander("The repeats, each beside its first copy"):
            show_rows(repeats, "repeats", twin_text=None, twin_split=None)
    if len(blanks := leakage.blank_rows()):
        with st.expander("The blank texts"):
            show_rows(blanks, "blank-texts", text=None)


def render_near(near: NearDuplicates, decided: Decided = list) -> None:
    st.subheader("Near-duplicates", anchor=False)
    show_answer(decided(near.findings()))
    _browse_pairs(near)


def render_groups(groups: GroupLeakage, decided: Decided = list) -> None:
    st.subheader("Shared groups", anchor=False)
    if groups.column is None:
        st.caption("Not checked. If a column names each text's author, document or patient, load it as the group.")
        return
    show_answer(decided(groups.findings()))
    if len(examples := groups.examples(None)):
        _matrix(groups.report(), "groups")
        st.caption("The shared groups, with their number of texts in each split:")
        show_rows(examples, "shared-groups")
        with st.expander("Their rows, each beside one in another split"):
            show_rows(groups.shared_rows(), "rows-of-shared-groups", twin_text=None)


def render_shared_sides(sides: Sides, decided: Decided = list) -> None:
    """Draws nothing unless pairs share a side."""
    if findings := sides.sharing_findings():
        st.subheader("Pairs that share a side", anchor=False)
        show_answer(decided(findings))
        with st.expander("Those pairs, each beside the other one"):
            show_rows(sides.shared_rows(), "shared-sides")


def render_cost(cost: LeakCost) -> None:
    """Draws nothing where nothing leaks."""
    if not (findings := cost.findings()):
        return
    st.subheader("What the leak costs", anchor=False)
    show_answer(findings)
    show_table(
        cost.scores(),
        accuracy=st.column_config.NumberColumn("Right, as the corpus is", format="percent"),
        accuracy_without_copies=st.column_config.NumberColumn("Right, with no copies in training", format="percent"),
    )


def _matrix(report: pd.DataFrame, key: str) -> None:
    st.plotly_chart(leakage_matrix(report), key=f"{key}-matrix", config={"displayModeBar": False})


@guard.fragment()
def _browse_pairs(near: NearDuplicates) -> None:
    found = [kind for kind, pairs in near.pair_counts().items() if pairs]
    if not found:
        return
    kind = found[0]
    if len(found) > 1:
        kind = st.radio("Pairs", found, format_func=_KINDS.__getitem__, horizontal=True, label_visibility="collapsed")

    def draw(page: pd.DataFrame) -> None:
        show_html(highlighted_pairs(near.marked(page)))

    row_list(near.pairs(kind), f"near-{kind}", f"near-duplicates-{kind}.csv", draw, _PAIRS_A_PAGE, _SEARCHED)
    st.caption("From most to least alike, with differences in bold. A text found whole inside another counts as 100%.")
