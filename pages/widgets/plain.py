"""Users' words on a page. Streamlit reads most labels as Markdown; these keep text as text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import streamlit as st

from pages.widgets.controls import CONTROLS
from pages.widgets.owner import policy
from pyhighlights_core.errors import InputError, message
from pyhighlights_core.hosting.demo import without_server_paths
from pyhighlights_core.notes import as_note

_ADDRESS = re.compile(r"(https?://[^\s`\"]*[\w/])")
_SIGN = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit finds links, emoji codes, icons and arrows after unescaping. A word joiner breaks them up unseen.
_STILL_MARKUP = re.compile(r"(\\[:@]|www|\\-(?=\\[->])|\\[<>](?=\\[-=])|\\~(?=\\=))(?=\S)")


def plain(text: object) -> str:
    """`text` for a place that Streamlit renders as Markdown: labels, captions, alerts, radio options."""
    # An address is set as code, which is no link either, and can be copied intact.
    pieces = [
        f"`{piece}`" if position % 2 else _STILL_MARKUP.sub("\\1\u2060", _SIGN.sub(r"\\\1", piece))
        for position, piece in enumerate(_ADDRESS.split(str(text)))
    ]
    return re.sub(r"\s*\n\s*", "  \n", "".join(pieces))


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show bad input as a message in place of the rest of the block."""
    try:
        yield
    except (InputError, OSError) as error:
        show_error(message(error))


def show_error(text: str, icon: str = ":material/error:") -> None:
    """A failure in red. The demo's visitors see no path of the server in it."""
    shown = on_page(text)
    with suppress(InputError):  # The error may be that the settings cannot be read.
        shown = without_server_paths(shown) if policy().mode == "demo" else shown
    st.error(plain(shown), icon=icon)


def on_page(sentence: str) -> str:
    """A note or an error, with the page's control for each option where the command line has a flag."""
    return as_note(sentence).render(lambda hint: CONTROLS.get(hint.option, ""))


def sentences(notes: Iterable[str]) -> str:
    """Several notes as one paragraph of Markdown."""
    return plain(" ".join(map(on_page, notes)))
