"""Streamlit's own command line, as `highlights app` runs it."""

from streamlit.runtime.pages_manager import PagesManager
from streamlit.web.cli import main

# Seeing a `pages` folder, Streamlit looks the first visitor's link up in it, and covers the right page with
# "Page not found". `st.navigation` turns that off, but only from the second request on.
PagesManager.uses_pages_directory = False
main(prog_name="streamlit")
