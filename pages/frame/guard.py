"""The one way for a page to write, and to run code that `app.py` does not come before.

- `action` wraps a write that is called where its button is drawn: `if st.button("Start"): _start(...)`.
- `callback` wraps a write that is a widget's `on_click` or `on_change`.
- `fragment`, `dialog` and `download_button` stand in for Streamlit's.

Each checks, at the moment it runs, that its user still has access. Those that wrap a function also check that its
runs still exist: the arguments that are a `Run`, or have one as `.run`. A test fails on a way round.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from pages.frame import gate
from pages.widgets import visitor
from pages.widgets.choice import remember
from pages.widgets.plain import plain, show_error
from pyhighlights_core.errors import InputError, RunDeleted, message
from pyhighlights_core.runs.run import Run

Arguments = ParamSpec("Arguments")

# How long a press that was made on the old page may take to arrive.
_REPEAT_SECONDS = 3.0
_STATE = "guard"
_in_callback = ContextVar("in_callback", default=False)


@dataclass(frozen=True)
class Done:
    """What follows an action. The page is drawn again, with `message` on top."""

    message: str = ""
    opens: Mapping[str, str] = field(default_factory=dict)
    """Choices that the URL holds, such as {"corpus": fingerprint}."""
    then: Callable[[], object] | None = None
    """Changes the session state, but no widget's value. It may be called twice."""
    runs: Sequence[Run] = ()
    """The runs that it started. While one is at work, the same request starts no more."""


@dataclass
class _Record:
    request: object
    done: Done | None
    old_query: Mapping[str, str]
    time: float = field(default_factory=time.monotonic)
    applied: bool = False

    @property
    def is_recent(self) -> bool:
        return time.monotonic() - self.time < _REPEAT_SECONDS

    def answers(self, request: object) -> bool:
        runs = self.done.runs if self.done else ()
        return self.request == request and (self.is_recent or any(run.is_active for run in runs))


@dataclass
class _State:
    """A plain object: a second click stops the script at its next use of Streamlit, the session state included."""

    lock: "threading.RLock" = field(default_factory=threading.RLock)
    last: _Record | None = None
    failure: str = ""


def action(
    request: Callable[..., object], spinner: str = ""
) -> Callable[[Callable[Arguments, Done | None]], Callable[Arguments, None]]:
    """`request` takes the write's arguments. An equal result, straight after, is a second press and writes nothing.

    The write raises `InputError` to its caller. If it returns None, the script goes on. From its first write on it
    must not use Streamlit, which could stop it half way: what follows goes into the `Done` that it returns.
    """

    def decorate(write: Callable[Arguments, Done | None]) -> Callable[Arguments, None]:
        @wraps(write)
        def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
            if not _has_access():
                st.rerun()
            state, query = _state(), st.query_params.to_dict()
            asked = (write.__module__, write.__qualname__, request(*arguments, **named))
            with st.spinner(spinner) if spinner else nullcontext(), state.lock:
                if state.last and state.last.answers(asked):
                    state.last.applied = False
                else:
                    _require_runs(*arguments, *named.values())
                    state.last = _Record(asked, write(*arguments, **named), query)
                last = state.last
            if last.done:
                _apply(last, last.done)
                st.rerun()

        return guarded

    return decorate


def callback(write: Callable[Arguments, object]) -> Callable[Arguments, None]:
    """For a write that sets a value, so that a repeat changes nothing. The next drawing says why one failed."""

    @wraps(write)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        if _in_callback.get():
            write(*arguments, **named)  # So that its failure stops the outer one too.
            return
        if not _has_access():
            return
        state = _state()
        with state.lock:
            state.last, outside = None, _in_callback.set(True)
            try:
                _require_runs(*arguments, *named.values())
                write(*arguments, **named)
            except (InputError, OSError) as error:
                cause = message(error)
                state.failure = cause.with_text(f"Not saved. {cause.text}")
            finally:
                _in_callback.reset(outside)

    return guarded


def fragment(run_every: float | None = None) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    return lambda draw: st.fragment(_checked(draw), run_every=run_every)


def dialog(title: str, **options: Any) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    return lambda draw: st.dialog(title, **options)(_checked(draw))


def download_button(label: str, data: Callable[[], str | bytes], file_name: str, **options: Any) -> None:
    """`data` is called on the click, outside the script, and only for someone who still has access."""
    claims = st.user.to_dict()

    def checked() -> str | bytes:
        if gate.login_refusal(claims) is not None:
            raise InputError("A download was refused: its user has lost access.", code="no-access")
        return data()

    st.download_button(label, checked, file_name, on_click="ignore", icon=":material/download:", **options)


def settle() -> None:
    """Before each page: wait for a write under way, finish what follows the last one, and say how it went."""
    if visitor.has_expired():
        visitor.reset_session()
        st.info(visitor.EXPIRED, icon=":material/schedule:")
        return
    state, place = _state(), st.empty()
    with state.lock:
        last = state.last
    done = last.done if last and (last.is_recent or not last.applied) else None
    if last and done:
        _apply(last, done)
    if _forget_deleted_run() and not done:
        state.failure = state.failure or str(RunDeleted())
    if state.failure:
        with place:
            _show_failure(state)
    elif done and done.message:
        place.success(plain(done.message), icon=":material/check_circle:")


def _apply(last: _Record, done: Done) -> None:
    # A second press brings the old page's URL and tabs with it.
    is_stale = any(
        st.session_state.get(name) == value != st.query_params.get(name) == last.old_query.get(name)
        for name, value in done.opens.items()
    )
    if is_stale or not last.applied:
        for name, value in done.opens.items():
            remember(name, value)
        if done.then:
            done.then()
        last.applied = True


def _forget_deleted_run() -> bool:
    """Whether the run that was open is gone. The page then opens another, and none of its texts."""
    run_id = st.session_state.get("run")
    if not run_id or visitor.workspace().holds_run(run_id):
        return False
    del st.session_state["run"]
    if st.query_params.get("run") != run_id:
        return False
    for name in ("run", "example"):
        st.query_params.pop(name, None)
    return True


def _checked(draw: Callable[Arguments, None]) -> Callable[Arguments, None]:
    @wraps(draw)
    def checked(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        if not _has_access():
            st.rerun()
        state = _state()
        try:
            _require_runs(*arguments, *named.values())
        except RunDeleted as error:
            state.failure = state.failure or str(error)
            st.rerun()
        # Always a place, so that what is below keeps its position and is not drawn anew.
        with st.empty():
            _show_failure(state)
        draw(*arguments, **named)

    return checked


def _show_failure(state: _State) -> None:
    if state.failure:
        show_error(state.failure)
        state.failure = ""


def _has_access() -> bool:
    return gate.refusal() is None and not visitor.has_expired()


def _require_runs(*arguments: object) -> None:
    for argument in arguments:
        if isinstance(run := getattr(argument, "run", argument), Run):
            run.require_exists()


def _state() -> _State:
    return st.session_state.setdefault(_STATE, _State())
