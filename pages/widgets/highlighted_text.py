"""A text with some of its characters marked, shown exactly as typed."""

import streamlit as st

from pyhighlights_core.figures.highlights import STYLE


def show_html(markup: str) -> None:
    """Draw markup built by `pyhighlights_core.figures.highlights`, which has escaped the user's text."""
    st.html(f"<style>{STYLE}</style>{markup}")
