"""The corpus as a file to keep, and its receipt."""

import streamlit as st

from pages.frame import guard
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.io.downloads import FORMATS, download, receipt_json

_USES = {
    "CSV": "Opens almost anywhere. A cell that would run as a formula gets an apostrophe; a number never does.",
    "Excel": "For editing by hand. Numbers and dates stay such, codes like 007 stay text, and no formula runs.",
    "JSON Lines": "For scripts: one object a line.",
    "Parquet": "Small and exact. It carries the receipt too, and so the texts of the rows that steps removed.",
}


def render(corpus: Corpus) -> None:
    st.write("One file with every text, its split, its label, its highlights and your other columns.")
    form = st.radio("Format", list(FORMATS), horizontal=True, key="download-format")
    st.caption(_USES[form])
    wanted = (corpus.fingerprint, form)
    made_for, file = st.session_state.get("download-file", (None, None))
    place = st.empty()
    if made_for != wanted:
        file = None
        if place.button(f"Prepare the {form} file", icon=":material/draft:"):
            with showing_errors(), st.spinner("Writing the file and reading it back…"):
                file = download(corpus, form)
                st.session_state["download-file"] = (wanted, file)
    if file:
        label = f"Download {plain(file.file_name)}"
        with place:
            guard.download_button(label, lambda: file.data, file.file_name, type="primary")
        if file.caveat:
            st.info(plain(file.caveat), icon=":material/info:")
        else:
            st.caption("Checked: this file loads back as the same corpus.")
        if file.note:
            st.caption(file.note)
    guard.download_button("Download the receipt", lambda: receipt_json(corpus), "receipt.json", mime="application/json")
    st.caption(
        "The receipt says where the corpus came from, and which rows each step removed and why, with their texts."
    )
