"""A choice that the URL holds, so that a link can be sent, and that outlasts a visit to another page."""

from collections.abc import Mapping

import streamlit as st


def remember(name: str, value: str) -> None:
    st.session_state[name] = st.query_params[name] = value


def linked_choice(label: str, name: str, titles: Mapping[str, str], help: str | None = None) -> str | None:
    """One key of `titles`, by default the first. None if there is nothing to choose."""
    linked = st.query_params.get(name)
    wanted = linked or st.session_state.get(name)
    if linked and linked not in titles and linked != st.session_state.get(name):
        st.toast(f"The link names a {name} that is not here.", icon=":material/link_off:", duration="long")
    if not titles:
        return None
    key = f"{name}-choice"
    current = str(wanted) if wanted in titles else next(iter(titles))
    st.session_state[key] = current
    remember(name, current)
    st.selectbox(
        label,
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        help=help,
        on_change=lambda: remember(name, st.session_state[key]),
    )
    return current
