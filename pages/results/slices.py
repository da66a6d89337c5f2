"""Where a run fails: its weak slices, each of which opens in Review."""

import pandas as pd
import streamlit as st

from pages.results import loaded, shortcuts
from pages.results.choosing import choose_seed
from pages.widgets import visitor
from pages.widgets.csv_download import csv_download
from pages.widgets.plain import plain
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.results import leaks, slices
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.results.slicing import Slicing
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

_WITHOUT_A_WEAK_ONE = 3


def render(entry: Entry) -> None:
    answer = st.container()
    seed = choose_seed(entry.seeds)
    judgements = load_judgements(visitor.workspace(), loaded.corpus(entry))
    found = loaded.of_run(entry, ("slices", seed, judgements), lambda _: slices.score_slices(_slicing(entry, seed)))
    answer.markdown(f"**{plain(slices.slices_sentence(found))}**")
    link = {"run": entry.run.id, "seed": str(seed), "split": entry.split}
    shown = slices.worth_showing(found)
    _links(shown if shown["significant"].any() else shown.head(_WITHOUT_A_WEAK_ONE), link)
    st.caption(f"{slices.METHOD} Click one to read its texts." if len(found) else slices.METHOD)
    if len(found) and (every := st.expander("Every slice", key="every-slice", on_change="rerun")).open:
        with every:
            _table(found, link)
    if (folded := st.expander("Leaks and artefacts", key="leaks-and-artefacts", on_change="rerun")).open:
        with folded:
            shortcuts.render_slices(entry)


def _slicing(entry: Entry, seed: int) -> Slicing:
    """With the checks that the other tabs keep."""
    return Slicing(
        entry.run,
        loaded.corpus(entry),
        entry.split,
        seed,
        lambda _: loaded.of_corpus(entry, "shortcuts", check_shortcuts),
        lambda _, split: loaded.of_corpus(entry, split, lambda corpus: leaks.leaked_texts(corpus, split)),
    )


def _links(found: pd.DataFrame, link: dict[str, str]) -> None:
    """Page links, not HTML ones, which would start a new session."""
    with st.container(gap="xxsmall"):
        for line, (name, texts, accuracy, rest, reading) in zip(
            found.itertuples(), slices.slices_table(found).itertuples(index=False), strict=True
        ):
            left, right = st.columns([4, 5], vertical_alignment="center", gap="xxsmall")
            query = link | {"slice": line.column, "value": line.value}
            left.page_link(
                "pages/review/page.py", label=plain(name), icon=":material/arrow_forward:", query_params=query
            )
            badge = f":orange-badge[:material/warning: {reading}]" if line.significant else f":gray-badge[{reading}]"
            right.markdown(f"{badge} :small[Right on **{accuracy}** of {texts} texts; the rest {rest}]")


def _table(found: pd.DataFrame, link: dict[str, str]) -> None:
    picked = st.dataframe(
        slices.slices_table(found), hide_index=True, on_select="rerun", selection_mode="single-cell", key="slices"
    )
    csv_download("CSV", "slices.csv", found)
    for row, _ in picked.selection.cells:
        query = link | {"slice": found["column"].iat[row], "value": found["value"].iat[row]}
        st.switch_page("pages/review/page.py", query_params=query)
