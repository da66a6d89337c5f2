"""Who is judging: the logged-in name, else a typed one that the browser remembers."""

import uuid
from urllib.parse import quote, unquote

import streamlit as st

from pages.widgets import visitor
from pages.widgets.plain import plain
from pyhighlights_core.review.verdicts import normalize_name

# A cookie, not the URL: a link sent to a colleague must not make them judge under the sender's name.
_COOKIE, _TYPED, _FIELD = "highlights-reviewer", "reviewer", "reviewer-field"
_SESSION, _SHORT_FIELD = "reviewer-session", "reviewer-short-field"
_SECONDS_KEPT = 365 * 24 * 3600
_LONGEST = 80


def name() -> str:
    """Empty until one is given."""
    if _TYPED not in st.session_state:
        st.session_state[_TYPED] = unquote(st.context.cookies.get(_COOKIE, ""))[:_LONGEST]
    return normalize_name(visitor.reviewer_name() or st.session_state[_TYPED])


def session() -> str:
    """Tells this tab from others before a name is given."""
    return str(st.session_state.setdefault(_SESSION, uuid.uuid4().hex))


def field(current: str, is_needed: bool = True) -> None:
    if visitor.reviewer_name():
        st.caption(plain(f"{'Judging' if is_needed else 'Working'} as {current}"))
        return
    st.text_input(
        "Your name" if current or not is_needed else "**Type your name to start**",
        current,
        key=_FIELD,
        icon=":material/person:",
        on_change=lambda: st.session_state.update({_TYPED: st.session_state[_FIELD][:_LONGEST]}),
    )


def short_field() -> None:
    """Where work can begin without a name."""
    st.text_input(
        "Your name",
        key=_SHORT_FIELD,
        placeholder="Your name, for the history",
        label_visibility="collapsed",
        on_change=lambda: st.session_state.update({_TYPED: st.session_state[_SHORT_FIELD][:_LONGEST]}),
    )


def cookie(current: str) -> str | None:
    """What the page should set, so that a new tab knows the typed name."""
    if not current or visitor.reviewer_name():
        return None
    return f"{_COOKIE}={quote(current, safe='')}; path=/; max-age={_SECONDS_KEPT}; samesite=lax"
