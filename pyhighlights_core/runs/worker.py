"""The process that executes runs. It outlives the page or the command that started it."""

import importlib
import os
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pyhighlights_core.errors import InputError, is_full_disk, message
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.run import Cancelled, Run
from pyhighlights_core.runs.store import Workspace

_POLL_SECONDS = 0.5
# Longer than any reader holds a run's lock to see whether it is free.
_SECONDS_FOR_LOCK = 5


def work(runs: Sequence[Run]) -> None:
    """Execute `runs` in turn, or side by side if a cluster does their work."""
    # A thread each, so that a run which is cancelled while it waits ends at once.
    with ThreadPoolExecutor(len(runs)) as threads:
        list(threads.map(_claim_run, runs))


def _claim_run(run: Run) -> None:
    # A run that was resumed from two tabs at once is the other worker's.
    with suppress(Timeout), run.worker_lock().acquire(timeout=_SECONDS_FOR_LOCK):
        if not run.has_ended:
            _run_job(run)


def _run_job(run: Run) -> None:
    run.reserve_disk_space()
    try:
        run.log("queued")
        with _wait_for_turn(run):
            run.log("started")
            if (job := run.capabilities.job) is None:
                # Reading the kind raises first if the manifest is damaged.
                raise InputError(f"A run of the kind {run.manifest.kind} has no work to do.", code="wrong-run-kind")
            # Imported only now, so a waiting worker holds no torch in memory. It skips what is already stored.
            importlib.import_module(job).execute_run(run)
    except Cancelled as cancelled:
        run.end("cancelled", cause=cancelled.cause)
    except Exception as error:
        run.end("failed", cause=_cause(error, run))
        if not isinstance(error, InputError):
            with (run.folder / "worker.log").open("a", encoding="utf-8") as log:
                traceback.print_exc(file=log)
    else:
        run.end("finished")


def _cause(error: Exception, run: Run) -> Note:
    if is_full_disk(error):
        text = f"The disk that holds {run.workspace_root} is full. Make room, then resume the run."
        return Note(text, code="disk-full", severity="error")
    if isinstance(error, InputError | OSError):
        return message(error)
    text = f"It stopped on {type(error).__name__}: {error}. Details are in {run.folder / 'worker.log'}."
    return Note(text, code="unexpected-error", severity="error")


@contextmanager
def _wait_for_turn(run: Run) -> Iterator[None]:
    """Wait until this computer's cores are free and the runs that were queued earlier have had them."""
    if run.on_cluster:
        yield
        return
    workspace = Workspace(run.workspace_root)
    # Newest first. Asked anew each time, since a run that is resumed goes to the back.
    for other in workspace.runs():
        while other.is_active and not other.on_cluster and (other.queued_at, other.id) < (run.queued_at, run.id):
            run.stop_if_cancelled()
            time.sleep(_POLL_SECONDS)
    # Two runs started in the same instant may not have seen each other, and several workspaces may share one queue.
    cores = FileLock(os.environ.get("HIGHLIGHTS_QUEUE_LOCK") or workspace.root / "queue.lock")
    while True:
        run.stop_if_cancelled()
        try:
            cores.acquire(timeout=_POLL_SECONDS)
            break
        except Timeout:
            continue
    try:
        yield
    finally:
        cores.release()


def main(root: str, *names: str) -> None:
    work([Run(Path(root, "runs", name)) for name in names])


if __name__ == "__main__":
    main(*sys.argv[1:])
