"""A probe that a page asked for, in a worker. The request and its progress are events in the run's `probe.log`."""

import os
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from pyhighlights_core.errors import InputError, RunDeleted, message
from pyhighlights_core.explain.predictor import model_at_hand
from pyhighlights_core.explain.probes.probing import Request, answer_request, checked_phrases
from pyhighlights_core.notes import Note, note_details, stored_notes
from pyhighlights_core.runs.events import Event, append_event, read_events_backwards
from pyhighlights_core.runs.launch import start_probe_worker
from pyhighlights_core.runs.run import Cancelled, Run
from pyhighlights_core.wording import quoted

# Until a new worker has taken its lock, nothing tells it from a dead one.
_SECONDS_TO_START = 60
_SECONDS_FOR_LOCK, _POLL_SECONDS = 5, 0.5
_INTERRUPTED = Note("The last probe stopped unexpectedly. Start it again.", code="probe-interrupted")


@dataclass(frozen=True)
class Status:
    is_active: bool = False
    share: float = 0.0
    doing: str = ""
    failure: Note | None = None


def start_probe(run: Run, request: Request) -> None:
    """Returns at once. Asking for the probe that is under way changes nothing."""
    request = replace(request, phrases=list(checked_phrases(request.phrases)))
    run.require_exists()  # Taking the lock would make its folder again.
    if not model_at_hand(run, request.seed):
        raise InputError(f"The run {run.id} has no model here that could be asked.", code="model-not-at-hand")
    with FileLock(run.folder / "probe-request.lock"):
        if probe_status(run).is_active:
            if _latest(run)["requested"]["request"] == asdict(request):
                return
            raise InputError("Another probe of this run is under way. Wait for it, or cancel it.", code="probe-active")
        _log(run).unlink(missing_ok=True)
        append_event(_log(run), "requested", request=asdict(request))
    start_probe_worker(run)


def cancel_probe(run: Run) -> None:
    if probe_status(run).is_active:
        append_event(_log(run), "cancel")


def probe_status(run: Run) -> Status:
    """Of the last request."""
    events = _latest(run)
    if "requested" not in events:
        return Status()
    is_alive = "ended" not in events and _worker_is_alive(run)
    # Again, since a worker that has just let go of its lock wrote its ending first.
    events = _latest(run) or events
    if ended := events.get("ended"):
        return Status(failure=stored_notes([ended["cause"]], ended["details"])[0] if "cause" in ended else None)
    if not is_alive and ("progress" in events or time.time() - events["requested"]["time"] > _SECONDS_TO_START):
        return Status(failure=_INTERRUPTED)
    last = events.get("progress", {"share": 0.0, "doing": "Getting ready"})
    return Status(True, last["share"], "Stopping" if "cancel" in events else last["doing"])


def execute_probe(run: Run) -> None:
    if not run.folder.is_dir():
        return
    with suppress(Timeout, FileNotFoundError), _worker_lock(run).acquire(timeout=_SECONDS_FOR_LOCK):
        if "ended" in (events := _latest(run)) or "requested" not in events:
            return
        cause = _failure_of(run, Request(**events["requested"]["request"]))
        append_event(_log(run), "ended", **({"cause": cause, "details": note_details([cause])} if cause else {}))


def _failure_of(run: Run, request: Request) -> Note | None:
    try:
        with _turn(run):
            _report(run, 0.0, "Loading the model")
            answer_request(run, request, lambda share, feature: _report(run, share, f"Probing {quoted(feature)}"))
    except (Cancelled, RunDeleted):
        return None
    except (InputError, OSError) as error:
        return message(error)
    except Exception as error:
        traceback.print_exc()
        text = f"The probe stopped on {type(error).__name__}: {error}. Details are in {run.folder / 'worker.log'}."
        return Note(text, code="unexpected-error", severity="error")
    return None


@contextmanager
def _turn(run: Run) -> Iterator[None]:
    """Probes take turns among themselves. One takes seconds, so it does not wait for hours of training."""
    runs_queue = Path(os.environ.get("HIGHLIGHTS_QUEUE_LOCK") or run.workspace_root / "queue.lock")
    lock = FileLock(runs_queue.with_name(f"probe-{runs_queue.name}"))
    _report(run, 0.0, "Waiting for its turn")
    while not lock.is_locked:
        _stop_if_unwanted(run)
        with suppress(Timeout):
            lock.acquire(timeout=_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


def _report(run: Run, share: float, doing: str) -> None:
    _stop_if_unwanted(run)
    append_event(_log(run), "progress", share=round(min(share, 1.0), 3), doing=doing)


def _stop_if_unwanted(run: Run) -> None:
    run.require_exists()
    if "cancel" in _latest(run):
        raise Cancelled


def _latest(run: Run) -> dict[str, Event]:
    """The last event of each kind."""
    return {event["event"]: event for event in reversed(list(read_events_backwards(_log(run))))}


def _log(run: Run) -> Path:
    return run.folder / "probe.log"


def _worker_lock(run: Run) -> FileLock:
    return FileLock(run.folder / "probe-worker.lock")


def _worker_is_alive(run: Run) -> bool:
    try:
        # One look at a time, or two readers would each take the other for the worker.
        with FileLock(run.folder / "looking.lock"), _worker_lock(run).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:
        return False  # A read-only copy of a workspace has no workers.
