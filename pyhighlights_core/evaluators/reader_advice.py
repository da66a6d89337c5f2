"""The file readers' errors and notes, for a table that is not a corpus."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.table import NoRows
from pyhighlights_core.notes import Note


def without_hints(note: Note) -> Note:
    """The readers' hints name the options for reading a corpus, which no command has for an evaluator's table."""
    return Note(note.text, code=note.code, severity=note.severity)


@contextmanager
def expecting(content: str) -> Iterator[None]:
    """Around the reading of such a table. The sentence `content` says what it should hold."""
    try:
        yield
    except InputError as error:
        text = f"{error.problem} {content}" if isinstance(error, NoRows) else error.note.text
        raise InputError(text, code=error.code) from error
