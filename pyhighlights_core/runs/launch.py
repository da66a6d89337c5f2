"""Handing runs to a worker process."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import RESUMABLE, Run

WORKER_FOLDER = Path(__file__).parents[2]
PROBE = "--probe"
# glibc otherwise hands each large tensor back to the system and faults it in again, at half the speed on long texts.
KEEP_FREED_MEMORY = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**30)}


def start_worker(runs: Sequence[Run], secrets: Mapping[str, str] | None = None) -> None:
    """One detached process for `runs`. `secrets` join its environment, so that they reach no file."""
    arguments = [str(runs[0].workspace_root), *(run.id for run in runs)]
    # Windows deletes no open file, so a worker that outlives one of its runs keeps its output elsewhere.
    log = (runs[0].folder if len(runs) == 1 else runs[0].workspace_root) / "worker.log"
    _detach(arguments, {**KEEP_FREED_MEMORY, **os.environ, **(secrets or {})}, log)


def start_probe_worker(run: Run) -> None:
    """One detached process for the probe that `run` was last asked for."""
    _detach([str(run.workspace_root), PROBE, run.id], {**KEEP_FREED_MEMORY, **os.environ}, run.folder / "worker.log")


def _detach(arguments: list[str], environment: dict[str, str], log_path: Path) -> None:
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        detached = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    with log_path.open("ab") as log:
        worker = subprocess.Popen(
            [sys.executable, "-m", "pyhighlights_core.runs.worker", *arguments],
            # In the package's parent folder, so the worker runs this very code, installed or not.
            cwd=WORKER_FOLDER,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **detached,
        )
    # Collects the worker's exit, so that a long-lived app gathers no zombies.
    threading.Thread(target=worker.wait, daemon=True).start()


def resume_run(run: Run, *, secrets: Mapping[str, str] | None = None) -> Run:
    """Queue a stopped run again. What it has stored is not redone.

    Args:
        run: A cancelled, failed or interrupted run.
        secrets: Environment variables for its worker, such as an API key. They are written to no file.

    Returns:
        `run`, at once. `run.wait()` blocks until it has finished.

    Raises:
        InputError: The run is in any other state.
    """
    state, cause = run.status()
    if state == "damaged" and run.capabilities.has_model:
        raise InputError(
            f"The run {run.id} is damaged, and cannot be resumed. {cause.text} Repeating it trains it anew.",
            *cause.hints,
            code="damaged-run",
        )
    if state not in RESUMABLE:
        raise InputError(f"The run {run.id} is {state}, so there is nothing to resume.", code="not-resumable")
    run.reopen()
    start_worker([run], secrets)
    return run
