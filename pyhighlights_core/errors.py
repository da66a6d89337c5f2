"""The errors that users are meant to read."""

import errno
import os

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
    return Note(str(error), code="os-error", severity="error")
