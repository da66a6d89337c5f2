"""Highlights Workbench: the page frame and the navigation."""

import streamlit as st

st.set_page_config(page_title="Highlights Workbench", page_icon=":material/ink_highlighter:", layout="wide")

st.navigation(
    [
        st.Page("pages/audit/page.py", title="Audit", icon=":material/fact_check:", default=True),
        st.Page("pages/train/page.py", title="Train", icon=":material/model_training:", url_path="train"),
        st.Page("pages/review/page.py", title="Review", icon=":material/ink_highlighter:", url_path="review"),
    ],
    position="top",
).run()
