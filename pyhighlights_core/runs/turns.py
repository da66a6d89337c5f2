"""When a run may have this computer's cores, and whether it shares them."""

import os
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from pyhighlights_core.runs.executors import POOL
from pyhighlights_core.runs.processes import ProcessPool, usable_cores
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace

POLL_SECONDS = 0.5


class Turns:
    """For the runs of one worker. They go in the order of the queue, and those that leave cores idle overlap."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._workspace = Workspace(runs[0].workspace_root)
        light = [run for run in runs if _takes_one_core_a_seed(run)]
        self._cores = usable_cores() if sum(len(run.seeds) for run in light) > 1 else 1
        self._sharing = {run.id for run in light} if self._cores > 1 else set()
        self._pool: ProcessPool | None = None
        # Two runs started in the same instant may not have seen each other, and several workspaces may share a queue.
        path = os.environ.get("HIGHLIGHTS_QUEUE_LOCK") or self._workspace.root / "queue.lock"
        self._computer, self._one_thread = FileLock(path, thread_local=False), threading.Lock()

    @contextmanager
    def take(self, run: Run) -> Iterator[None]:
        """Wait until this computer's cores are free and the runs that were queued earlier have had them."""
        if run.on_cluster:
            yield
            return
        earlier = [other for other in self._workspace.runs() if _is_ahead(other, run)]
        while self._must_wait(run, earlier):
            run.stop_if_cancelled()
            time.sleep(POLL_SECONDS)
        while not self._lock_computer():
            run.stop_if_cancelled()
        try:
            run.stop_if_cancelled()
            POOL.set(self._shared_pool(run) if run.id in self._sharing else None)
            yield
        finally:
            with self._one_thread:
                self._computer.release()

    def _must_wait(self, run: Run, earlier: Sequence[Run]) -> bool:
        busy = 0
        # Asked anew each time, since a run that is resumed goes to the back.
        for other in (other for other in earlier if _is_ahead(other, run)):
            if not {run.id, other.id} <= self._sharing:
                return True
            if (busy := busy + len(other.seeds) - len(other.finished_seeds)) >= self._cores:
                return True
        return False

    def _lock_computer(self) -> bool:
        with self._one_thread, suppress(Timeout):
            self._computer.acquire(blocking=False)
            return True
        time.sleep(POLL_SECONDS)
        return False

    def _shared_pool(self, run: Run) -> ProcessPool:
        with self._one_thread:
            self._pool = self._pool or ProcessPool(self._cores, preload=[str(run.capabilities.job)])
            return self._pool


def _is_ahead(other: Run, run: Run) -> bool:
    return other.is_active and not other.on_cluster and (other.queued_at, other.id) < (run.queued_at, run.id)


def _takes_one_core_a_seed(run: Run) -> bool:
    """A transformer uses every core by itself, and a graphics card is not shared."""
    if not run.capabilities.has_model or run.on_cluster:
        return False
    # The model over a word encoder is always on the CPU.
    if run.manifest.settings.get("word_encoder"):
        return True
    device = run.manifest.settings.get("device", "auto")
    on_cpu = device == "cpu" or (device == "auto" and not shutil.which("nvidia-smi"))
    return on_cpu and run.manifest.settings.get("encoder", "gru") == "gru"
