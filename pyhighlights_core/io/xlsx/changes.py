"""Where a sheet's rows and areas end up, and which of them a patch touches."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from openpyxl.utils import get_column_letter, range_boundaries

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, text: str) -> "Area":
        """From B2, B2:D9, B:D or 2:9."""
        left, top, right, bottom = range_boundaries(text)
        if not (left or top):
            raise ValueError(f"{text!r} is no range.")
        top, bottom = sorted((top or 1, bottom or LAST_ROW))
        left, right = sorted((left or 1, right or LAST_COLUMN))
        return cls(top, left, bottom, right)

    def __str__(self) -> str:
        first, last = address(self.top, self.left), address(self.bottom, self.right)
        return first if first == last else f"{first}:{last}"


def address(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


class Changes:
    """One sheet's changes, by the row numbers before them.

    Attributes:
        cells: The new values, by row and then column.
        removed: The rows that go.
        emptied: Rows that were to go, but stay without their values.
    """

    def __init__(
        self,
        cells: Iterable[tuple[tuple[int, int], object]] = (),
        removed: Iterable[int] = (),
        emptied: Iterable[int] = (),
    ) -> None:
        self.emptied = frozenset(emptied)
        self.removed = frozenset(removed) - self.emptied
        self._removed = sorted(self.removed)
        self._lost = sorted(self.removed | self.emptied)
        cells_by_row: dict[int, dict[int, object]] = defaultdict(dict)
        rows_by_column = defaultdict(list)
        for (row, column), value in cells:
            if row not in self.removed and row not in self.emptied:
                cells_by_row[row][column] = value
                rows_by_column[column].append(row)
        self.cells: Mapping[int, Mapping[int, object]] = dict(cells_by_row)
        self._edited = {column: sorted(rows) for column, rows in rows_by_column.items()}

    def position(self, row: int) -> int:
        """Its new number. For a removed row, that of the next one that stays."""
        return row - bisect_left(self._removed, row)

    def next_kept(self, row: int) -> int:
        """The first row from this one on that stays."""
        # Within a run of removed rows, number less index is constant, and it grows from run to run.
        position, rows = self.position(row), self._removed
        return position + bisect_right(range(len(rows)), position, key=lambda index: rows[index] - index)

    def span(self, top: int, bottom: int) -> tuple[int, int] | None:
        """The new first and last row, or None if all are removed. What reached the sheet's end still does."""
        top = self.position(top)
        if bottom < LAST_ROW:
            bottom -= bisect_right(self._removed, bottom)
        return (top, bottom) if top <= bottom else None

    def area(self, area: Area) -> Area | None:
        rows = self.span(area.top, area.bottom)
        return Area(rows[0], area.left, rows[1], area.right) if rows else None

    def areas(self, text: str) -> str:
        """A list such as "A2:A9 C4" after the removal. Empty if nothing is left of it."""
        pairs = ((word, area, self.area(area)) for word in text.split() for area in [Area.of(word)])
        return " ".join(word if new == old else str(new) for word, old, new in pairs if new)

    def edits(self, top: int, left: int, bottom: int, right: int) -> bool:
        """Whether a cell in this area gets a new value."""
        if left == right:
            return _any_within(self._edited.get(left, []), top, bottom)
        return any(left <= column <= right and _any_within(rows, top, bottom) for column, rows in self._edited.items())

    def touches(self, top: int, left: int, bottom: int, right: int) -> bool:
        """Whether a cell in this area gets a new value, or goes."""
        return _any_within(self._lost, top, bottom) or self.edits(top, left, bottom, right)


def _any_within(rows: list[int], top: int, bottom: int) -> bool:
    index = bisect_left(rows, top)
    return index < len(rows) and rows[index] <= bottom
