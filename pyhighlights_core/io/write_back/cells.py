"""The cells of a source, changed one by one into patches for its tables."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import Table
from pyhighlights_core.io.write_back.patch import TablePatch
from pyhighlights_core.io.write_back.tables import TableFiles


class SourceCells:
    """Rows go by their position in `source`, and columns by its titles, whichever table they are in."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.patches = [TablePatch(table) for table in source.tables]
        self.starts = [0, *accumulate(len(table.rows) for table in source.tables)]
        self._titles = [_titles_by_key(table) for table in source.tables]
        self._taken = set(map(names.key, source.columns))
        self._moved: dict[int, tuple[int, int]] = {}
        self._found: dict[tuple[int, str], dict[int, Any]] = {}

    def table_number(self, position: int) -> int:
        """Of the table that the row ends up in."""
        return self._place(position)[0]

    def table(self, position: int) -> Table:
        return self.source.tables[self.table_number(position)]

    def get(self, title: str, position: int) -> Any:
        """As it was read."""
        return self.source.columns[title][position] if title in self.source.columns else None

    def set(self, title: str, position: int, value: Any) -> None:
        """A table that lacks the column gets it."""
        number, row = self._place(position)
        self._column(number, title)[row] = value

    def _column(self, number: int, title: str) -> dict[int, Any]:
        if (number, title) not in self._found:
            patch, own = self.patches[number], self._titles[number].get(names.key(title))
            column = patch.added.setdefault(title, {}) if own is None else patch.cells.setdefault(own, {})
            self._found[number, title] = column
        return self._found[number, title]

    def new_title(self, usual: Sequence[str]) -> str:
        """The first of these that is free."""
        return names.unused(
            next((title for title in usual if names.key(title) not in self._taken), usual[0]), self._taken
        )

    def remove(self, position: int) -> None:
        number, row = self._place(position)
        self.patches[number].removed.add(row)

    def move(self, targets: Mapping[int, int], files: TableFiles) -> None:
        """Each position to the end of the table of that number. To be called before any cell is set."""
        pairs: dict[tuple[int, int], list[int]] = {}
        for position, target in targets.items():
            pairs.setdefault((self.table_number(position), target), []).append(position)
        for (origin, target), positions in pairs.items():
            rows, patch = [position - self.starts[origin] for position in positions], self.patches[target]
            self.patches[origin].removed.update(rows)
            first = len(patch.table.rows) + len(patch.appended)
            self._moved |= {position: (target, row) for row, position in enumerate(positions, first)}
            patch.appended += files.lift(self.source.tables[origin], rows)

    def copy(self, positions: Sequence[int], values: Sequence[Mapping[str, Any]], files: TableFiles) -> None:
        """Each row once more at the end of its table, as it stands now but for its `values`."""
        by_table: dict[int, list[int]] = {}
        for turn, position in enumerate(positions):
            by_table.setdefault(bisect_right(self.starts, position) - 1, []).append(turn)
        for origin, turns in by_table.items():
            rows = files.lift(self.source.tables[origin], [positions[turn] - self.starts[origin] for turn in turns])
            for turn, row in zip(turns, rows, strict=True):
                number, like = self._place(positions[turn])
                patch = self.patches[number]
                new = len(patch.table.rows) + len(patch.appended)
                patch.appended.append(row)
                for column in (*patch.cells.values(), *patch.added.values()):
                    if like in column:
                        column[new] = column[like]
                for title, value in values[turn].items():
                    self._column(number, title)[new] = value

    def _place(self, position: int) -> tuple[int, int]:
        number = bisect_right(self.starts, position) - 1
        return self._moved.get(position) or (number, position - self.starts[number])


def _titles_by_key(table: Table) -> dict[str, str]:
    """As `Source.columns` matches them."""
    taken: set[str] = set()
    return {names.key(names.unused(title, taken)): title for title in table.columns}
