"""The Audit page's section on what predicts the label."""

import pandas as pd
import streamlit as st

from pages.audit.evidence import BADGES, Decided, show_answer, show_table
from pages.frame import guard
from pages.widgets import probes, visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain, showing_errors
from pages.widgets.row_table import row_list, row_table
from pyhighlights_core.audit.shortcuts import Judgement, Judgements, Shortcut, ShortcutResult, ablation_gate, sentences
from pyhighlights_core.audit.shortcuts.shortcut import MIN_STRENGTH, TELLTALE_PRECISION, TELLTALE_TEXTS
from pyhighlights_core.audit.sides import Sides
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.figures.highlights import highlighted_html
from pyhighlights_core.figures.leakage import row_caption
from pyhighlights_core.figures.shortcuts import ranking_figure
from pyhighlights_core.workspace.shortcut_judgements import load_judgements, set_judgement

_ANSWERS: dict[Judgement, str] = {"evidence": "Yes, it is evidence", "artefact": "No, it is an artefact"}
_TEXTS_A_PAGE = 5
_TERMS = {
    "Texts": "How many distinct training texts have the feature.",
    "Precision": "The share of those texts that are of the class.",
    "Lift": "How many times likelier the class is with the feature than overall.",
    "Strength": "How closely feature and class go together, from 0 (unrelated) to 1 (always).",
    "In highlights": "How often the feature lies inside the gold highlights of its class.",
}


def render(corpus: Corpus, result: ShortcutResult, decided: Decided = list) -> None:
    with showing_errors():
        judgements = load_judgements(visitor.workspace(), corpus)
        for finding in decided(result.findings(judgements)):
            st.markdown(f"{BADGES[finding.severity]} {plain(finding.sentence)}")
            if finding.severity == "unknown":
                st.caption(plain(finding.advice))
        st.caption("A shortcut is anything but the evidence that gives the label away: a sign-off, a length, a column.")
        if not result.with_judged(judgements):
            return
        if result.null_maxima:
            st.plotly_chart(ranking_figure(result, judgements), config={"displayModeBar": False})
            st.caption(
                f"Permutation test: with the labels shuffled {len(result.null_maxima)} times, even the best feature "
                "seldom passed the dashed line. In this test, copies of a text count once, as do the "
                "texts of a template that has one class."
            )
        _inspect(corpus, result, judgements)
        with st.expander("The ranking as a table"):
            _table(result, judgements)
        if any(frame["highlights"].notna().any() for frame in corpus.splits.values()):
            _gate(corpus)


def render_one_side(sides: Sides, decided: Decided = list) -> None:
    """Draws nothing unless the texts are pairs."""
    if findings := sides.one_side_findings():
        st.subheader("Each side alone", anchor=False)
        show_answer(decided(findings))
        show_table(sides.table())
        st.subheader("What predicts the label", anchor=False)


def _inspect(corpus: Corpus, result: ShortcutResult, judgements: Judgements) -> None:
    # One phrase may predict on both sides of a pair.
    by_key = {one.feature.key + "@" * (one.feature.side or 0): one for one in result.with_judged(judgements)}
    with st.container(border=True):
        key = st.selectbox(
            "Read the texts that have",
            by_key,
            format_func=lambda key: f"{by_key[key].feature.title} → {by_key[key].class_name}",
            key=f"shortcut-{corpus.fingerprint}",
        )
        shortcut = by_key[key]
        st.markdown(
            f"**{plain(sentences.reading(shortcut, judgements))}.** {plain(sentences.describe(shortcut, result.split))}"
        )
        _ask_judgement(corpus, shortcut, judgements)
        probes.beside_shortcut(corpus, shortcut)
        tabs = st.tabs([plain(f"Texts of class {shortcut.class_name}"), "Exceptions"])
        for tab, in_class in zip(tabs, (True, False), strict=True):
            with tab:
                _texts(result, shortcut, in_class, list(by_key).index(key))


def _texts(result: ShortcutResult, shortcut: Shortcut, in_class: bool, place: int) -> None:
    def draw(page: pd.DataFrame) -> None:
        for example in result.marked(shortcut, page):
            st.caption(plain(row_caption(example.name, example.split, example.class_name)))
            show_html(highlighted_html(example.text, example.spans))

    holders, name = result.holders(shortcut, in_class), "shortcut-texts" if in_class else "shortcut-exceptions"
    key = f"{name}-{place}"
    row_list(holders, key, f"{name}.csv", draw, _TEXTS_A_PAGE, ["id", "row", "label", "text"])
    if holders.empty:
        st.caption("No text of another class has this feature.")


def _ask_judgement(corpus: Corpus, shortcut: Shortcut, judgements: Judgements) -> None:
    current = shortcut.judgement(judgements)
    if not (shortcut.significant or current):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Is it a fair reason for the label?", width="content")
        for judgement, words in _ANSWERS.items():
            chosen = judgement == current
            st.button(
                words,
                f"{judgement} {shortcut.feature.key}",
                type="primary" if chosen else "secondary",
                icon=":material/check:" if chosen else None,
                on_click=_save_judgement,
                args=(corpus, shortcut, judgement),
            )
        if current:
            st.button("Undo", type="tertiary", on_click=_save_judgement, args=(corpus, shortcut, None))
    st.caption("The verdict follows your answer, which is kept for its copies and versions too.")


@guard.callback
def _save_judgement(corpus: Corpus, shortcut: Shortcut, judgement: Judgement | None) -> None:
    set_judgement(visitor.workspace(), corpus, shortcut, judgement)


def _table(result: ShortcutResult, judgements: Judgements) -> None:
    table = result.table(judgements, most=len(result.shortcuts))
    config = {name: st.column_config.Column(help=meaning) for name, meaning in _TERMS.items()}
    row_table(table, "shortcut-ranking", "shortcuts.csv", **config)
    terms = " ".join(f"**{name}**: {meaning}" for name, meaning in _TERMS.items() if name in table)
    st.caption(
        f"{terms} A shortcut counts in the verdict from strength {MIN_STRENGTH}; a phrase also from {TELLTALE_TEXTS} "
        f"texts at a precision of {TELLTALE_PRECISION:.0%}; and one that you judged an artefact always."
    )


def _gate(corpus: Corpus) -> None:
    with st.expander("What is left without the highlights?"):
        st.caption("Blanks out the highlighted words and scans again. If they are all the evidence, nothing is left.")
        key = f"ablation-{corpus.fingerprint}"
        if key not in st.session_state and st.button("Blank them out and scan"):
            with st.spinner("Scanning…"):
                st.session_state[key] = ablation_gate(corpus).sentence
        if key in st.session_state:
            st.markdown(plain(st.session_state[key]))
