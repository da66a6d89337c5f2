"""The errors that users are meant to read."""


class InputError(ValueError):
    """Something the user can mend. The message says what, where, and what to do.

    A page shows it as plain text; the command line prints it and exits with 2.
    """


class DamagedFile(InputError):
    """A file of ours that cannot be read back, as opposed to one that a later version wrote."""
