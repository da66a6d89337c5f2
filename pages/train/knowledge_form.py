"""The grounded method's entries and links."""

import streamlit as st

from pages.widgets.uploads import one_file
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.io.formats.decoding import decode


def render(corpus: Corpus) -> tuple[list[str], str | None]:
    with st.container(border=True):
        left, right = st.columns([3, 2])
        with right:
            upload = one_file("Or load the explanations from a text file", "knowledge-file", type="txt")
        loaded = decode(upload.getvalue(), upload.name, None)[0] if upload else ""
        entries = left.text_area("Explanations, one a line", loaded, height=180).strip().splitlines()
        links = right.selectbox(
            "Column with each text's explanation numbers",
            corpus.other_columns,
            index=None,
            help="Cells such as 0, 2. The first explanation is 0. An empty cell means that none applies.",
        )
    if not corpus.other_columns:
        st.info("This corpus has no column that could link its texts to explanations. Add one, and load it again.")
    elif not entries or not links:
        st.info("Give the explanations and choose the column, and Start appears.")
    return entries, links
