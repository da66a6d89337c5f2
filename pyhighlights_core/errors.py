"""The errors that users are meant to read."""

import errno
import os


class InputError(ValueError):
    """Something the user can mend. The message says what, where, and what to do.

    A page shows it as plain text; the command line prints it and exits with 2.
    """


class DamagedFile(InputError):
    """A file of ours that cannot be read back, as opposed to one that a later version wrote."""


class RunDeleted(InputError):
    """The run was deleted after it was opened, as from another tab."""

    def __init__(self, text: str = "This run was deleted.") -> None:
        super().__init__(text)


def is_full_disk(error: Exception) -> bool:
    # Libraries that write files in Rust or C report it in words alone.
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or os.strerror(errno.ENOSPC) in str(error)


def message(error: InputError | OSError) -> str:
    if isinstance(error, OSError) and is_full_disk(error):
        return "The disk is full. What was stored before is unharmed. Make room, then try again."
    return str(error)
