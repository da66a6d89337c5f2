"""A list of any length, which can be searched, paged to its end and downloaded."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.frame import guard
from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv

_LINES_A_PAGE = 100
# Up to so many lines are taken in at a glance.
_FEW = 5


def row_table(frame: pd.DataFrame, key: str, file_name: str | None, /, **column_config: Any) -> None:
    """`frame` as a table, or nothing if it is empty. Without a `file_name` it has no download.

    A column that is configured as None is in the download only.
    """
    shown = [name for name in frame if column_config.get(name, name) is not None]

    def draw(page: pd.DataFrame) -> None:
        # A row over 64 pixels high wraps its text.
        row_height = 88 if "text" in shown and page["text"].astype("str").str.len().median() > 60 else 35
        st.dataframe(
            page[shown],
            hide_index=True,
            height=min(38 + row_height * len(page), 400),
            row_height=row_height,
            placeholder="",
            column_config={name: config for name, config in column_config.items() if name in shown},
        )

    row_list(frame, key, file_name, draw, _LINES_A_PAGE, shown)


def row_list(
    frame: pd.DataFrame,
    key: str,
    file_name: str | None,
    draw: Callable[[pd.DataFrame], None],
    page_size: int,
    searched: Sequence[str],
) -> None:
    """For a list that is no table: `draw` gets the lines of one page. The search looks in the columns `searched`."""
    if not frame.empty:
        _browse(frame, key, file_name, draw, page_size, searched, _download_note(frame) if file_name else "")


@guard.fragment()
def _browse(
    frame: pd.DataFrame,
    key: str,
    file_name: str | None,
    draw: Callable[[pd.DataFrame], None],
    page_size: int,
    searched: Sequence[str],
    note: str,
) -> None:
    found, wanted, page = frame, "", 1
    if len(frame) > _FEW or file_name:
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right"):
            if len(frame) > _FEW:
                wanted = _search_box(key)
                found = frame[_holds(frame[list(searched)], wanted)] if wanted else frame
                st.caption(f"{len(found):,} of {len(frame):,}" if wanted else f"{len(frame):,} in all", width="stretch")
            if (pages := math.ceil(len(found) / page_size)) > 1:
                # Another search, or another list, starts on its first page.
                page = st.pagination(pages, max_visible_pages=5, key=f"{key}-page-{len(found)}-{wanted}")
            if file_name:
                guard.download_button(
                    "CSV",
                    lambda: as_csv(frame),
                    file_name,
                    mime="text/csv",
                    key=f"{key}-download",
                    type="tertiary",
                    help="Download the whole list.",
                )
    if len(found):
        draw(found.iloc[(page - 1) * page_size : page * page_size])
    else:
        st.caption("Nothing in this list matches.")
    if note:
        st.caption(note)


def _search_box(key: str) -> str:
    typed = st.text_input(
        "Search this list",
        key=f"{key}-search",
        type="search",
        placeholder="Search this list",
        label_visibility="collapsed",
        width=240,
    )
    return (typed or "").strip()


def _holds(frame: pd.DataFrame, wanted: str) -> np.ndarray:
    """Whether a cell of each line holds `wanted`, in any letter case."""
    found = np.zeros(len(frame), bool)
    for _, cells in frame.items():
        found |= cells.astype("str").str.contains(wanted, case=False, regex=False, na=False).to_numpy(bool)
    return found


def _download_note(frame: pd.DataFrame) -> str:
    """No formula starts with a letter or a digit, so most lines need no closer look."""
    suspect = np.zeros(len(frame), bool)
    for _, cells in frame.select_dtypes(exclude=["number", "bool"]).items():
        suspect |= cells.astype("str").str.match(r"[^A-Za-z0-9]", na=False).to_numpy(bool)
    return apostrophe_note(frame[suspect])
