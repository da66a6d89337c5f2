"""Taking a run out of its workspace."""

import tempfile
from contextlib import suppress
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import once_free


def delete_run(run: Run) -> None:
    """Delete its predictions, models and scores for good. Its corpus stays, since other runs may need it."""
    if not run.folder.is_dir():
        raise InputError(f"The run {run.id} has been deleted already.")
    if run.is_active:
        raise InputError(f"The run {run.id} is still at work. Cancel it first.")
    # Moved out first, so that nobody ever lists half a run.
    with tempfile.TemporaryDirectory(prefix=".deleting-", dir=run.workspace_root) as scratch:
        once_free(lambda: run.folder.rename(Path(scratch, "run")))
    with suppress(OSError):
        run.folder.parent.rmdir()
