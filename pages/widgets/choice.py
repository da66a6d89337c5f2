"""A choice that the URL holds, so that a link can be sent, and that outlasts a visit to another page."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import partial

import streamlit as st

# The session key of the run that this user started last, until a page has opened it.
AWAITED_RUN = "awaited-run"
# The names and values that the URL has held on this page, and that were replaced.
_REPLACED = "replaced-choices"


@dataclass
class _Field:
    value: str
    changes: int = 0


def remember(name: str, value: str) -> None:
    if (before := st.query_params.get(name)) not in (None, value):
        st.session_state.setdefault(_REPLACED, set()).add((name, before))
    st.session_state[name] = st.query_params[name] = value


def keep_choices(has_navigated: bool) -> None:
    """Each click and each timer sends the URL that the browser had then, which may be from before a choice.

    So only a link or the Back button returns to a value that was replaced.
    """
    replaced = st.session_state.setdefault(_REPLACED, set())
    if has_navigated:
        replaced.clear()
    for name, value in st.query_params.to_dict().items():
        if (name, value) in replaced and st.session_state.get(name, value) != value:
            st.query_params[name] = st.session_state[name]


def open_awaited_run(ready: Container[str]) -> None:
    """Once it is `ready`, and unless a link names another."""
    if st.session_state.get(AWAITED_RUN, "") in ready and "run" not in st.query_params:
        remember("run", st.session_state.pop(AWAITED_RUN))


def linked_choice(
    label: str,
    name: str,
    titles: Mapping[str, str],
    on_change: Callable[[], None] | None = None,
    all_shown: bool = False,
) -> str:
    """One key of `titles`, by default the first."""
    linked = st.query_params.get(name)
    wanted = linked or st.session_state.get(name)
    if linked and linked not in titles and linked != st.session_state.get(name):
        st.toast(f"The link names a {name} that is not here.", icon=":material/link_off:", duration="long")
    current = str(wanted) if wanted in titles else next(iter(titles))
    remember(name, current)

    def changed(value: str) -> None:
        remember(name, value)
        if on_change:
            on_change()

    steady_choice(label, name, titles, current, changed, key=f"{name}-choice", all_shown=all_shown)
    return current


def steady_choice(
    label: str,
    name: str,
    titles: Mapping[str, str],
    current: str,
    on_change: Callable[[str], None],
    key: str,
    all_shown: bool = False,
    help: str | None = None,
) -> None:
    """A choice whose titles may change between two clicks, as when a run is renamed or added.

    It follows the URL's `name`. A click that was made on an earlier page brings that page's choice, which is no change.
    """
    linked = st.query_params.get(name)
    # Until it has drawn a choice that was made elsewhere, the browser sends the field's old one, as if it were picked.
    # A new key makes that another field's.
    field = st.session_state.setdefault(f"{key}-field", _Field(current))
    if field.value != current:
        field.value, field.changes = current, field.changes + 1
    key = f"{key}-{field.changes}" if field.changes else key

    def changed() -> None:
        # The browser sends the title that it shows. One from before a change comes through as it is.
        if (value := st.session_state[key]) in titles and value != current and st.query_params.get(name) == linked:
            field.value = value
            on_change(value)

    st.session_state[key] = current
    widget: Callable[..., object] = partial(st.radio, horizontal=True) if all_shown else st.selectbox
    widget(
        label, list(titles), format_func=lambda value: titles.get(value, value), key=key, on_change=changed, help=help
    )
