"""How much the demo takes on."""

from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.policy import OWN_COPY
from pyhighlights_core.io import limits
from pyhighlights_core.notes import Note

UPLOAD_MEGABYTES = 10
ROWS = 5_000
EPOCHS = 30
RUNS_AT_ONCE = 3
QUEUE = 8
RUN_MINUTES = 10
PROBE_SECONDS = 90
STORED_MEGABYTES = 300
VISITORS = 150
IDLE_MINUTES = 60

SUMMARY = (
    f"This demo takes uploads of up to {UPLOAD_MEGABYTES} MB and {ROWS:,} rows, {EPOCHS} epochs, and {RUNS_AT_ONCE} "
    f"runs at once. All visitors share one queue, and a run is cancelled after {RUN_MINUTES} minutes. {OWN_COPY}"
)
RAN_TOO_LONG = Note(
    f"This demo stops a run after {RUN_MINUTES} minutes. Resume it to go on, or start one with fewer epochs or rows. "
    f"{OWN_COPY}",
    code="over-limit",
)


def check_work(rows: int, epochs: int, runs: int) -> None:
    _check(rows, ROWS, "rows", "The rows of all the files that you give count together.")
    _check(epochs, EPOCHS, "epochs")
    _check(runs, RUNS_AT_ONCE, "runs or seeds at once")


def check_upload(size: int) -> None:
    _check(-(-size // limits.MEGABYTE), UPLOAD_MEGABYTES, "MB of files", "Take a file off the list.")


def _check(asked: int, most: int, unit: str, advice: str = "Ask for fewer.") -> None:
    if asked > most:
        raise InputError(
            f"This demo takes up to {most:,} {unit}, and this needs {asked:,}. {advice} {OWN_COPY}", code="over-limit"
        )


def tighten_reading_limits() -> None:
    """For the whole process. A small upload can unpack to gigabytes before its rows are counted."""
    advice = f"That is this demo's limit. {OWN_COPY}"
    limits.FILE_SIZE = limits.FILE_SIZE._replace(most=2 * UPLOAD_MEGABYTES, advice=advice)
    limits.UNPACKED_SIZE = limits.UNPACKED_SIZE._replace(most=3 * UPLOAD_MEGABYTES, advice=advice)
    limits.FILES = limits.FILES._replace(most=2 * ROWS, advice=advice)
    limits.CELLS = limits.CELLS._replace(most=400 * ROWS, advice=advice)
    limits.WORDS = limits.WORDS._replace(most=5_000, advice=advice)
