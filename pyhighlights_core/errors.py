"""The errors that users are meant to read."""

import errno
import os
from pathlib import Path
from typing import Any

from pyhighlights_core.notes import Hint, Note, Severity


class InputError(ValueError):
    """Something the user can mend. The message says what, where, and what to do.

    A page shows it as plain text; the command line prints it and exits with 2.

    Args:
        text: What is wrong, and where.
        *hints: Advice about options, which follows `text`.
        code: Names the kind of fault, such as "missing-column", whatever the wording.

    Attributes:
        code: As given.
        severity: Always "error".
        option: The option that it concerns, such as "label", or None.
    """

    def __init__(self, text: object = "", *hints: Hint, code: str = "other") -> None:
        self.note = Note(str(text), *hints, code=code, severity="error")
        super().__init__(self.note)

    def __reduce__(self) -> tuple[Any, ...]:
        # To come back from another process. A subclass's own arguments are not kept, so `__init__` is passed by.
        return Exception.__new__, (type(self), *self.args), vars(self)

    @property
    def code(self) -> str:
        return self.note.code

    @property
    def severity(self) -> Severity:
        return self.note.severity

    @property
    def option(self) -> str | None:
        return self.note.option

    def with_text(self, text: str) -> "InputError":
        """The same code and hints, as when a file's name goes in front of `note.text`."""
        return InputError(text, *self.note.hints, code=self.code)


class DamagedFile(InputError):
    """A file of ours that cannot be read back, as opposed to one that a later version wrote."""


class RunDeleted(InputError):
    """The run was deleted after it was opened, as from another tab."""

    def __init__(self, text: str = "This run was deleted.") -> None:
        super().__init__(text, code="run-deleted")


def is_full_disk(error: Exception) -> bool:
    # Libraries that write files in Rust or C report it in words alone.
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or os.strerror(errno.ENOSPC) in str(error)


def message(error: InputError | OSError) -> Note:
    if isinstance(error, InputError):
        return error.note
    if is_full_disk(error):
        text = "The disk is full. What was stored before is unharmed. Make room, then try again."
        return Note(text, code="disk-full", severity="error")
    path = Path(os.fsdecode(error.filename)) if isinstance(error.filename, str | bytes | os.PathLike) else None
    if path and error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return _refusal(path, error.errno == errno.EROFS).note
    if path and error.errno == errno.ENOENT:
        return Note(f"{path} is not there. Was it deleted or moved?", code="missing-file", severity="error")
    return Note(str(error), code="os-error", severity="error")


def _refusal(path: Path, is_mounted_read_only: bool) -> InputError:
    # The path may be that of a scratch file, or of a folder that could not be made.
    place = next((one for one in (path, *path.parents) if os.path.lexists(one)), path)
    place = place.parent if place.suffix == ".lock" and not os.access(place.parent, os.W_OK) else place
    if not (is_mounted_read_only or os.access(place, os.R_OK)):
        return InputError(f"You have no permission to open {place}.", code="unreadable-file")
    return read_only(place)


def read_only(place: Path) -> InputError:
    return InputError(
        f"{place} is read-only, or another program holds it. What was stored before is unharmed. "
        "Make it writable, or use another place. For the workspace, set HIGHLIGHTS_HOME.",
        code="read-only",
    )
