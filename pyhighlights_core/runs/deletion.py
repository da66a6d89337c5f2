"""Taking a run out of its workspace."""

import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.corrections import RunCorrections
from pyhighlights_core.runs.review_database import ReviewDatabase
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import retry_while_locked
from pyhighlights_core.wording import count, listing


def deletion_warning(run: Run) -> str:
    """What `delete_run` would take, from whom, and what it would leave."""
    rows = ReviewDatabase(run.workspace_root).read(run)
    sentences = ["Its scores, predictions, models and unsaved clicks are deleted for good."]
    for field in "verdict", "note":
        if owners := Counter(row["reviewer"] for row in rows if row[field]):
            whose = listing((f"{number:,} by {name}" for name, number in owners.most_common()), 10)
            sentences.append(f"So {'is' if owners.total() == 1 else 'are'} {count(owners.total(), field)}: {whose}.")
    if corrections := len(RunCorrections(run).read()):
        kept = f"Its corpus stays, with {count(corrections, 'correction')} that any other run on it will show."
    else:
        kept = "Its corpus stays."
    return " ".join([*sentences, kept])


def delete_run(run: Run) -> None:
    """Delete a run's predictions, models, scores and verdicts for good. Its corpus stays, and takes its corrections.

    Args:
        run: A run that is neither queued nor running.

    Raises:
        InputError: The run is active or already deleted, or `reviews.sqlite` is damaged or of a newer format.
    """
    run.require_exists()
    if run.is_active:
        raise InputError(f"The run {run.id} is still at work. Cancel it first.", code="run-active")
    with suppress(InputError):
        _ = run.manifest  # Read while it is there: it names the corpus.
    database = ReviewDatabase(run.workspace_root)
    database.require_usable()
    # Moved out first, so that nobody ever lists half a run.
    with tempfile.TemporaryDirectory(prefix=".deleting-", dir=run.workspace_root) as scratch:
        retry_while_locked(lambda: run.folder.rename(Path(scratch, "run")))
    with suppress(OSError):
        run.folder.parent.rmdir()
    # Last: on a full disk, only now is there room to write.
    database.retire_run(run)
