"""The runs of a workspace: creating, listing and finding them."""

import itertools
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.run import MANIFEST_FILE, Run
from pyhighlights_core.storage import write_json
from pyhighlights_core.wording import quoted
from pyhighlights_core.workspace.store import CorpusStore, mark_format


class Workspace(CorpusStore):
    """The folder that holds a user's corpora and runs.

    Args:
        root: The folder. By default `HIGHLIGHTS_HOME`, else the user's data folder. It is made on the first write.

    Attributes:
        root: The folder, as an absolute path.

    Raises:
        InputError: A newer version wrote the workspace.
    """

    def create_run(self, manifest: Manifest) -> Run:
        mark_format(self.root)
        parent = self.root / "runs" / _folder_name(manifest.name)
        parent.mkdir(parents=True, exist_ok=True)
        started = datetime.fromtimestamp(manifest.created, UTC).strftime("%Y-%m-%dT%H-%M-%S")
        for attempt in itertools.count(1):
            folder = parent / (started if attempt == 1 else f"{started}-{attempt}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
        try:
            write_json(folder / MANIFEST_FILE, manifest.model_dump(mode="json"))
        except OSError:
            folder.rmdir()  # Or a full disk would leave a damaged run.
            raise
        return Run(folder)

    def runs(self) -> list[Run]:
        """List the runs.

        Returns:
            Every run, newest first, damaged ones included.
        """
        runs = [Run(folder) for folder in self.root.glob("runs/*/*") if folder.is_dir()]
        return sorted(runs, key=lambda run: (_created(run), run.id), reverse=True)

    def holds_run(self, run_id: str) -> bool:
        return (self.root / "runs" / run_id).is_dir()

    def run(self, name: str) -> Run:
        """Find one run.

        Args:
            name: A run's id, `name/started`, or its name.

        Returns:
            The run of that id, or the newest of that name.

        Raises:
            InputError: There is none.
        """
        return self.runs_named([name])[0]

    def runs_named(self, names: Iterable[str]) -> list[Run]:
        """`run` of each name, from one listing."""
        runs, found = self.runs(), []
        by_name = {name: run for run in reversed(runs) for name in (run.id, _name(run))}
        by_folder = {run.folder.parent.name: run for run in reversed(runs)}
        for name in names:
            if not (run := by_name.get(name) or by_folder.get(_folder_name(name))):
                hint = f"The newest is {runs[0].id}; `highlights runs` lists all." if runs else "Train one first."
                raise InputError(f"This workspace holds no run {quoted(name)}. {hint}", code="unknown-run")
            found.append(run)
        return found


def _name(run: Run) -> str | None:
    try:
        return run.manifest.name
    except InputError:
        return None


def _created(run: Run) -> float:
    try:
        return run.manifest.created
    except InputError:
        return 0.0


def _folder_name(name: str) -> str:
    """A run's name as one folder on any system. The manifest keeps it as typed."""
    safe = re.sub(r"[^\w.+=-]+", "-", name)[:60].strip(".-") or "run"
    return f"_{safe}" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", safe, re.IGNORECASE) else safe
