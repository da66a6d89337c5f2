"""Highlights Workbench: the page frame and the navigation."""

from pathlib import Path

import streamlit as st

st.set_page_config(page_title="Highlights Workbench", page_icon=":material/ink_highlighter:", layout="wide")
st.logo(Path(__file__).parent / "pages" / "frame" / "logo.svg", size="medium")
# Streamlit leaves a hand's breadth empty above the title, which would push the answer off a laptop's screen.
st.html("<style>[data-testid=stMainBlockContainer] { padding-top: 4rem; max-width: 84rem; }</style>")

st.navigation(
    [
        st.Page("pages/audit/page.py", title="Audit", icon=":material/fact_check:", default=True),
        st.Page("pages/train/page.py", title="Train", icon=":material/model_training:", url_path="train"),
        st.Page("pages/review/page.py", title="Review", icon=":material/ink_highlighter:", url_path="review"),
    ],
    position="top",
).run()
