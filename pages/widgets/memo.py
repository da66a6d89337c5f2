"""What a session has read, kept so that a click reads nothing again."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from pyhighlights_core.errors import InputError

Result = TypeVar("Result")


def remembered(slot: str, asked: object, work: Callable[[], Result], keep_error: bool = False) -> Result:
    """The last result of `work` for as long as the same is asked. A failure is tried again, unless `keep_error`."""
    key = f"remembered-{slot}"
    if st.session_state.get(key, (None,))[0] != asked:
        forget(slot)
        try:
            with st.spinner("Reading…"):
                st.session_state[key] = (asked, work(), None)
        except InputError as error:
            if not keep_error:
                raise
            st.session_state[key] = (asked, None, error.note)
    _, result, failure = st.session_state[key]
    if failure is not None:
        raise InputError(failure.text, *failure.hints, code=failure.code)
    return result


def forget(*slots: str) -> None:
    for slot in slots:
        st.session_state.pop(f"remembered-{slot}", None)
