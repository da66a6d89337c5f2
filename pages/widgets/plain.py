"""Users' words on a page. Streamlit reads most labels as Markdown; these keep text as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pyhighlights_core.errors import InputError


def plain(text: object) -> str:
    """`text` for a place that Streamlit renders as Markdown: labels, captions, alerts, radio options."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    # Links, emoji codes, icons and arrows are found after unescaping; a word joiner keeps them apart unseen.
    escaped = re.sub(r"(\\[:@]|www|\\-(?=\\[->])|\\[<>](?=\\[-=])|\\~(?=\\=))(?=\S)", "\\1\u2060", escaped)
    return escaped.replace("\n", "  \n")


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show bad input as a message in place of the rest of the block."""
    try:
        yield
    except (InputError, OSError) as error:
        st.error(plain(error), icon=":material/error:")
