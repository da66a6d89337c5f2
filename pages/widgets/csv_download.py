"""A table as a CSV download."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.frame import guard
from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv


def csv_download(label: str, file_name: str, table: pd.DataFrame, note_in: DeltaGenerator | None = None) -> None:
    """If cells get an apostrophe, a caption says how many: after the button, or in `note_in`."""
    guard.download_button(label, lambda: as_csv(table), file_name, mime="text/csv")
    if note := apostrophe_note(table):
        (note_in or st).caption(note)
