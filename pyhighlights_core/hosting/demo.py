"""The demo's private workspaces, and the queue that they share."""

import hashlib
import logging
import os
import re
import shutil
import sys
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.probes.job import probe_status
from pyhighlights_core.hosting import caps
from pyhighlights_core.hosting.showcase import Showcase
from pyhighlights_core.io.limits import MEGABYTE
from pyhighlights_core.runs.launch import WORKER_FOLDER
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import default_home

_SECONDS_BETWEEN_SWEEPS = 30
_ID_FILE = "id"


class Demo:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.showcase = Showcase(home)
        self._visitors = home / "visitors"
        self._lock = threading.Lock()

    def open(self) -> None:
        """Once, as the server starts."""
        os.environ.setdefault("HIGHLIGHTS_QUEUE_LOCK", str(self.home / "queue.lock"))
        caps.tighten_reading_limits()
        # A Space's image holds the runs already. A host that builds no image trains them now.
        for work in (self.showcase.train_apart, self._prepare, self._sweep_forever):
            threading.Thread(target=work, daemon=True).start()

    def _prepare(self) -> None:
        for corpus in self.showcase.corpora.values():
            self.showcase.audit(corpus)

    def workspace(self, token: str) -> Workspace:
        """The workspace of whoever holds `token`. Asking for it puts off its expiry."""
        # Hashed, since the browser chooses the token.
        workspace = Workspace(self._visitors / hashlib.sha256(token.encode()).hexdigest()[:32])
        with self._lock:
            if not workspace.root.exists() and len(self._workspaces()) >= caps.VISITORS:
                raise InputError("This demo is full. Please come back in a few minutes.", code="demo-full")
            self.showcase.copy_into(workspace)
            if not (workspace.root / _ID_FILE).exists():
                (workspace.root / _ID_FILE).write_text(uuid.uuid4().hex, encoding="utf-8")
            os.utime(workspace.root)
        return workspace

    def workspace_id(self, workspace: Workspace) -> str:
        """Tells a workspace from the one that takes its place once it has expired."""
        return (workspace.root / _ID_FILE).read_text(encoding="utf-8")

    def check_room(self, workspace: Workspace, runs: int, size: int = 0) -> None:
        """Raises if `workspace` has no room for `size` more bytes, or `runs` more would make a queue too long."""
        if _size(workspace.root) + size > caps.STORED_MEGABYTES * MEGABYTE:
            raise InputError(
                f"Your workspace holds this demo's limit of {caps.STORED_MEGABYTES} MB. Delete a run or a corpus.",
                code="workspace-full",
            )
        if not runs:
            return
        if _queued_seeds(workspace) + runs > caps.RUNS_AT_ONCE:
            raise InputError(
                f"This demo takes up to {caps.RUNS_AT_ONCE} runs or seeds at once from each visitor. "
                "Wait for yours to finish, or cancel one.",
                code="over-limit",
            )
        if sum(map(_queued_seeds, self._workspaces())) + runs > caps.QUEUE:
            raise InputError(
                f"This demo's queue is full: it takes {caps.QUEUE} runs or seeds. Try again in a few minutes.",
                code="queue-full",
            )

    def sweep(self, now: float) -> None:
        """Cancel the runs that are past the time limit, and delete the workspaces that nobody uses."""
        for workspace in self._workspaces():
            active = _active(workspace)
            with self._lock:
                expired = now - workspace.root.stat().st_mtime > caps.IDLE_MINUTES * 60
                # Only once its workers have stopped, or they would write it again.
                if expired and not active:
                    shutil.rmtree(workspace.root)
            for run in active:
                if expired or _seconds_running(run, now) > caps.RUN_MINUTES * 60:
                    run.cancel(caps.RAN_TOO_LONG)

    def _sweep_forever(self) -> None:
        while True:
            try:
                self.sweep(time.time())
            except (InputError, OSError):
                logging.getLogger(__name__).exception("The demo's workspaces could not be swept")
            time.sleep(_SECONDS_BETWEEN_SWEEPS)

    def _workspaces(self) -> list[Workspace]:
        return [Workspace(root) for root in self._visitors.glob("*")]


def without_server_paths(text: str) -> str:
    """`text` with each path of the server cut down to its last part.

    Only for the finished text of a page: the result is a plain string, with no code or hints.
    """
    folders = {default_home().absolute(), Path.home(), Path(tempfile.gettempdir()), Path(sys.prefix), WORKER_FOLDER}
    starts = sorted((re.escape(str(folder)) for folder in folders if folder.name), key=len, reverse=True)
    return re.sub(rf"(?<![\w/])(?:{'|'.join(starts)})(?!\w)[^\s'\"]*", lambda path: Path(path[0]).name, text)


def _active(workspace: Workspace) -> list[Run]:
    return [run for run in workspace.runs() if run.is_active]


def _queued_seeds(workspace: Workspace) -> int:
    """A probe counts as one."""
    return sum(len(run.seeds) if run.is_active else probe_status(run).is_active for run in workspace.runs())


def _seconds_running(run: Run, now: float) -> float:
    starts = [event["time"] for event in run.events() if event["event"] == "started"]
    return now - starts[-1] if starts and run.state == "running" else 0.0


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # A worker has just renamed it.
            total += path.stat().st_size
    return total
