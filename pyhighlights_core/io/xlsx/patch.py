"""What is to change in one sheet."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SheetPatch:
    """Rows and columns count from 1, as the sheet shows them before any row is removed."""

    cells: Mapping[tuple[int, int], object]
    """By row and column: a text, a number, a truth value, or None to empty the cell."""
    removed: Collection[int] = ()
    """Rows to delete. Those below move up."""
    header_row: int | None = None
    added: Mapping[str, Mapping[int, object]] = field(default_factory=dict)
    """New columns, right of every used one: by title, the values by row. Titles go in `header_row`, if there is one."""

    def __bool__(self) -> bool:
        return bool(len(self.cells) or len(self.removed) or len(self.added))
