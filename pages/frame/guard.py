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
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.frame import gate
from pages.widgets import visitor
from pages.widgets.choice import keep_choices, remember
from pages.widgets.plain import plain, show_error
from pyhighlights_core.errors import InputError, RunDeleted, message
from pyhighlights_core.runs.run import Run

Arguments = ParamSpec("Arguments")

# How long after the new page has gone out a press that was made on the old one may still arrive.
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
    buttons: set[str]
    applied: bool = False
    drawn_at: float | None = None
    is_recent: bool = True
    is_seen: bool = False
    """The user has acted on the new page. Requests keep their order, so none from the old one can follow."""

    def age(self) -> None:
        """As a request comes in. The time that the server takes over a drawing never counts."""
        if self.drawn_at is not None and time.monotonic() - self.drawn_at >= _REPEAT_SECONDS:
            self.is_recent = False

    def answers(self, request: object) -> bool:
        runs = self.done.runs if self.done else ()
        return self.request == request and (self.is_recent or any(run.is_active for run in runs))


@dataclass
class _State:
    """A plain object: a second click stops the script at its next use of Streamlit, the session state included."""

    lock: "threading.RLock" = field(default_factory=threading.RLock)
    last: _Record | None = None
    failure: str = ""
    confirmation: str = ""
    page: str | None = None
    timer_redraws: bool = False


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
            state, query, buttons = _state(), st.query_params.to_dict(), _pressed_buttons()
            asked = (write.__module__, write.__qualname__, request(*arguments, **named))
            with st.spinner(spinner) if spinner else nullcontext(), state.lock:
                if state.last and state.last.answers(asked):
                    state.last.applied, state.last.drawn_at, state.last.is_recent = False, None, True
                else:
                    _require_runs(*arguments, *named.values())
                    state.last = _Record(asked, write(*arguments, **named), query, buttons)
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
    return lambda draw: st.fragment(_checked(draw, timed=run_every is not None), run_every=run_every)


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


def settle(page: str = "") -> None:
    """Before each page: wait for a write under way, finish what follows the last one, and say how it went."""
    if visitor.has_expired():
        visitor.reset_session()
        st.info(visitor.EXPIRED, icon=":material/schedule:")
        return
    state, place = _state(), st.empty()
    with state.lock:
        last = state.last
    has_navigated = page != state.page or getattr(get_script_run_ctx(), "is_history_navigation", False)
    done = _follow_up(last, has_navigated, state.timer_redraws) if last else None
    keep_choices(has_navigated)
    # A timer leaves the confirmation, which may not have been read, and whose going would move every button.
    if done or has_navigated or not state.timer_redraws:
        state.confirmation = done.message if done else ""
    state.page, state.timer_redraws = page, False
    if _forget_deleted_run() and not done:
        state.failure = state.failure or str(RunDeleted())
    if state.failure:
        with place:
            _show_failure(state)
    elif state.confirmation:
        place.success(plain(state.confirmation), icon=":material/check_circle:")


def drawn() -> None:
    """After each page."""
    if (last := _state().last) and last.drawn_at is None:
        last.drawn_at = time.monotonic()


def _follow_up(last: _Record, has_navigated: bool, by_timer: bool) -> Done | None:
    """What is still to be confirmed, once it is applied."""
    if has_navigated:
        last.is_recent, last.is_seen = False, True
    elif not last.is_seen and last.done and _is_from_old_page(last, last.done):
        last.applied = False
    elif last.drawn_at is not None and not by_timer:
        last.is_seen = True
    last.age()
    if last.done and not last.applied:
        _apply(last, last.done)
        return last.done
    return last.done if last.is_recent else None


def _is_from_old_page(last: _Record, done: Done) -> bool:
    """A second press brings the old page's tabs with it, and its URL unless the browser has changed that already."""
    pressed_again = bool(last.buttons & _pressed_buttons())
    return any(
        pressed_again or st.session_state.get(name) == value != st.query_params.get(name) == last.old_query.get(name)
        for name, value in done.opens.items()
    )


def _pressed_buttons() -> set[str]:
    """Also one that is no longer drawn, of which the session state says nothing."""
    context = get_script_run_ctx()
    return {one.id for one in context.session_state.get_widget_states() if one.trigger_value} if context else set()


def _apply(last: _Record, done: Done) -> None:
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


def _checked(draw: Callable[Arguments, None], timed: bool = False) -> Callable[Arguments, None]:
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
        context = get_script_run_ctx()
        is_alone = bool(context and context.fragment_ids_this_run)
        if is_alone and state.last:
            state.last.age()
        # It stays set if `draw` ends in a rerun of the page.
        state.timer_redraws = timed
        draw(*arguments, **named)
        state.timer_redraws = False
        if is_alone:
            drawn()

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
