"""What sending to Label Studio and reading from it share: the address and key, and work that can be cancelled."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.plain import plain, sentences, showing_errors
from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.client import Progress, Server, TransferCancelled
from pyhighlights_core.runs.run import Run

_LAST_ADDRESS = "label-studio-address"
# Most transfers end within this time, and then need no progress bar.
_SECONDS_TO_WAIT = 3


def server_offered() -> bool:
    return visitor.may_type_addresses() or bool(visitor.configured_address("label-studio"))


def in_use() -> bool:
    """Whether the server has a Label Studio of its own, or this user has reached one."""
    return bool(visitor.configured_address("label-studio") or st.session_state.get(_LAST_ADDRESS))


def login_fields() -> Callable[[], Server]:
    """Draws the fields. Call the result once the form is submitted: it raises for what may not be reached."""
    own = visitor.configured_address("label-studio")
    preset = visitor.configured_key(own, "label-studio")
    address, key = own, ""
    left, right = st.columns(2)
    if visitor.may_type_addresses():
        address = left.text_input(
            "Label Studio address",
            st.session_state.get(_LAST_ADDRESS, own),
            placeholder="http://localhost:8080",
            help="No Label Studio yet? `make label-studio` starts one, and prints its address and key.",
        )
    else:
        left.markdown(f"This demo's Label Studio is at {plain(own)}.")
    if visitor.may_type_addresses() or not preset:
        key = right.text_input(
            "Key",
            type="password",
            autocomplete="off",
            placeholder="Already set for this server's own Label Studio" if preset else "Your access token",
            help="In Label Studio, under Account & Settings: a personal or a legacy token. It is not stored here.",
        )

    def server() -> Server:
        url = visitor.reachable_address(address.strip() or own)
        found = Server.at(url, key.strip() or visitor.configured_key(url, "label-studio") or "")
        st.session_state[_LAST_ADDRESS] = found.url
        return found

    return server


class Transfer:
    """Runs beside the page, which a click inside a dialog could not interrupt. Closing the dialog does not stop it."""

    def __init__(self, request: object, work: Callable[[Progress], Any]) -> None:
        self.request = request
        self.done, self.total, self.cancelled = 0, 0, False
        self.result: Any = None
        self.error: Exception | None = None
        self.reported = False
        self.thread = threading.Thread(target=self._execute, args=[work], daemon=True)

    @property
    def running(self) -> bool:
        return self.thread.is_alive()

    def _report(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        if self.cancelled and done < total:
            raise TransferCancelled("Cancelled.", code="cancelled")

    def _execute(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.result = work(self._report)
        except (InputError, OSError) as error:
            self.error = error
        except Exception as error:
            # Its type alone, here and in the log: an error from the client may hold the key.
            logging.getLogger(__name__).error("A transfer failed with %s", type(error).__name__)
            self.error = InputError(
                f"It stopped on an unexpected {type(error).__name__}. Nothing is lost: try again.",
                code="unexpected-error",
            )


@dataclass(eq=False)
class Slot:
    """Holds a dialog's transfer. A plain object, since a second click can stop a write to the session state."""

    key: str
    run: Run
    transfer: Transfer | None = None


def slot_for(purpose: str, run: Run) -> Slot:
    key = f"{purpose}-{run.id}"
    return st.session_state.setdefault(key, Slot(key, run))


def clear_finished(slot: Slot) -> None:
    """For a dialog that is opened anew. A failure that nobody has seen yet stays."""
    if (last := slot.transfer) and not last.running and (last.reported or not last.error):
        del st.session_state[slot.key]


@guard.action(lambda slot, request, work: (slot, request), spinner="Connecting…")
def start(slot: Slot, request: object, work: Callable[[Progress], Any]) -> None:
    """`request` holds all that `work` depends on."""
    if not (slot.transfer and slot.transfer.running):
        transfer = Transfer(request, work)
        transfer.thread.start()
        slot.transfer = transfer
        transfer.thread.join(_SECONDS_TO_WAIT)
    elif slot.transfer.request != request:
        raise InputError("The last one is still under way. Wait for it, or cancel it.", code="busy")


@guard.callback
def _cancel(transfer: Transfer) -> None:
    transfer.cancelled = True


def follow(
    slot: Slot, doing: Callable[[int, int], str], show: Callable[[Any], None], reopen: str | None = None
) -> None:
    """The progress of the slot's transfer, if it has one, and then `show` of its result.

    Only a rerun of the page ends the timer, and that closes the dialog. A page that opens it again when the
    session key `reopen` is set gets that rerun.
    """
    if (transfer := slot.transfer) is None:
        return
    timed = transfer.running

    @guard.fragment(run_every=1 if timed else None)
    def draw() -> None:
        if reopen and timed and not transfer.running:
            st.session_state[reopen] = True
            st.rerun()
        transfer.reported = not transfer.running
        with showing_errors():
            if not transfer.reported:
                done, total = transfer.done, transfer.total
                bar, button = st.columns([5, 1], vertical_alignment="bottom")
                state = "Stopping…" if transfer.cancelled else doing(done, total) if total else "Connecting…"
                bar.progress(min(done / total, 1.0) if total else 0.0, state)
                button.button(
                    "Cancel", on_click=_cancel, args=[transfer], disabled=transfer.cancelled, key=f"{slot.key}-cancel"
                )
            elif isinstance(transfer.error, TransferCancelled):
                st.info(sentences([transfer.error.note]), icon=":material/cancel:")
            elif transfer.error:
                raise transfer.error
            else:
                show(transfer.result)

    draw()
