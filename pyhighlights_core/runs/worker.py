"""The process that executes runs. It outlives the page or the command that started it."""

import gc
import importlib
import sys
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import Timeout

from pyhighlights_core.errors import InputError, is_full_disk, message
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.launch import PROBE
from pyhighlights_core.runs.run import Cancelled, Run
from pyhighlights_core.runs.turns import Turns

# Longer than any reader holds a run's lock to see whether it is free.
_SECONDS_FOR_LOCK = 5


def work(runs: Sequence[Run]) -> None:
    """Execute `runs` in turn, or side by side where there are idle cores or a cluster."""
    # A thread each, so that a run which is cancelled while it waits ends at once.
    with ThreadPoolExecutor(len(runs)) as threads:
        list(threads.map(partial(_claim_run, turns=Turns(runs)), runs))


def _claim_run(run: Run, turns: Turns) -> None:
    # A run that was resumed from two tabs at once is the other worker's.
    with suppress(Timeout), run.worker_lock().acquire(timeout=_SECONDS_FOR_LOCK):
        if not run.has_ended:
            _run_job(run, turns)


def _run_job(run: Run, turns: Turns) -> None:
    run.reserve_disk_space()
    try:
        run.log("queued")
        with turns.take(run):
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


def main(root: str, *names: str) -> None:
    if names[0] == PROBE:
        importlib.import_module("pyhighlights_core.explain.probes.job").execute_probe(Run(Path(root, "runs", names[1])))
        return
    work([Run(Path(root, "runs", name)) for name in names])


if __name__ == "__main__":
    # At the usual threshold the collector takes a fifth of the time that importing torch does.
    gc.set_threshold(100_000)
    main(*sys.argv[1:])
