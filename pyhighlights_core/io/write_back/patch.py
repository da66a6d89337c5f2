"""What is to change in one table, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyhighlights_core.io.table import Table
from pyhighlights_core.notes import Note


class NoPlace(Exception):
    """The files cannot hold something that was decided, which the text names."""


class Spelling(str):
    """A value that the user's column holds already. It is written as it is, or it would be another class."""


@dataclass
class TablePatch:
    """Rows count from 0 in the table as it was read, and go on into `appended`."""

    table: Table
    cells: dict[str, dict[int, Any]] = field(default_factory=dict)
    """By the table's own title, the new values by row. None empties a cell."""
    added: dict[str, dict[int, Any]] = field(default_factory=dict)
    """New columns on the right, likewise."""
    removed: set[int] = field(default_factory=set)
    appended: list[Any] = field(default_factory=list)
    """Rows of another table, as the `lift` of this format gives them."""

    def __bool__(self) -> bool:
        return bool(self.cells or self.added or self.removed or self.appended)


class File(NamedTuple):
    name: str
    data: bytes
    encoding: str | None = None
    """As the user named it."""


class Written(NamedTuple):
    data: bytes
    notes: Sequence[Note] = ()
    suffix: str | None = None
    """Of the new format, where the file's own cannot be written."""
