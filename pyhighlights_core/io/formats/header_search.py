"""Where in rows of cells the table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import as_text

_USUAL_HEADERS = {name for usual in names.USUAL.values() for name in usual}.union(names.IDS)
_ROLE_HEADERS = {name for role in ("text", "label") for name in (*names.USUAL[role], *names.LIKELY[role])}
_MOST_TITLE_ROWS, _ROWS_COMPARED, _FEW_ROWS = 30, 5000, 8
_CLASS_LIKE = 0.7


def count_known_names(row: Sequence[Any], options: ReadOptions) -> int:
    chosen = {
        names.key(name) for name in (*options.texts, *options.labels, options.pair) if name and not name.isdigit()
    }
    return len({names.key(cell) for cell in row} & (_USUAL_HEADERS | chosen))


def find_header(grid: Sequence[Sequence[Any]], numbers: list[int], options: ReadOptions) -> tuple[int, bool]:
    """The position in `numbers`, the filled rows, of the table's first row, and whether it names the columns."""
    return _Search(grid, numbers[:_ROWS_COMPARED], options).result()


class _Search:
    """A class name comes again further down its column; a column's name does not. Rows go by their position."""

    def __init__(self, grid: Sequence[Sequence[Any]], numbers: list[int], options: ReadOptions) -> None:
        self._numbers, self._options = numbers, options
        self._rows = rows = [tuple(names.fold_value(as_text(cell)[:200]) for cell in grid[n - 1]) for n in numbers]
        self._top = range(min(len(rows), _MOST_TITLE_ROWS))
        self._only_names = [_only_names(grid[numbers[at] - 1]) for at in self._top]
        self._first = next((at for at in self._top if sum(map(bool, rows[at])) > 1 and not _is_entry(rows[at])), 0)

        # A repeated header counts once.
        top = dict.fromkeys(rows[:_MOST_TITLE_ROWS])
        self._counted = [*top, *(row for row in rows[_MOST_TITLE_ROWS:] if row not in top)]
        self._seen = Counter(cell for row in self._counted for cell in enumerate(row) if cell[1])
        self._repeats, filled = Counter[int](), Counter[int]()
        for (place, _), times in self._seen.items():
            filled[place] += times
            self._repeats[place] += times * (times > 1)
        # But for the first, which pandas leaves unnamed.
        self._columns = [place for place in sorted(filled)[1:] if 2 * filled[place] > len(self._counted) - self._first]

    def result(self) -> tuple[int, bool]:
        first = self._first
        if self._known(first) >= 2 and self._spans_table(first):
            return first, True
        if candidates := list(filter(self._may_be_header, range(first, self._body))):
            return max(candidates, key=self._likeness), True
        if count_known_names(self._new_cells(first), self._options):
            return first, True
        if named := [at for at in self._top if self._known(at) >= 2]:
            return named[0], True
        cells = list(filter(None, self._rows[first]))
        by_pandas = cells == list(map(str, range(len(cells))))
        return first, by_pandas or (self._is_new(first) and self._only_names[first])

    def _known(self, at: int) -> int:
        return count_known_names(self._rows[at], self._options)

    def _role_names(self, at: int) -> int:
        return len(_ROLE_HEADERS.intersection(map(names.key, self._rows[at])))

    def _new_cells(self, at: int) -> list[str]:
        return [cell for place, cell in enumerate(self._rows[at]) if self._seen[place, cell] <= 1]

    def _is_new(self, at: int) -> bool:
        return len(self._new_cells(at)) == len(self._rows[at])

    def _spans_table(self, at: int) -> bool:
        return all(place < len(self._rows[at]) and self._rows[at][place] for place in self._columns)

    def _is_data(self, at: int) -> bool:
        return self._spans_table(at) and not self._is_new(at)

    @cached_property
    def _body(self) -> int:
        """Three rows, since "Version, 1" above a column of 0 and 1 looks like data too."""
        every = range(len(self._rows))
        starts = (at for at in self._top[self._first :] if all(map(self._is_data, every[at : at + 3])))
        return next(starts, len(self._top))

    @cached_property
    def _may_have_rare_labels(self) -> bool:
        body = range(self._body, len(self._rows))
        return len(body) < _FEW_ROWS or any(map(self._is_new, body))

    def _may_be_header(self, at: int) -> bool:
        if self._known(at) >= 2:
            return True
        below = len(self._counted) - at
        least = _CLASS_LIKE * (below if below > _FEW_ROWS else len(self._counted))
        filled = [place for place, cell in enumerate(self._rows[at]) if cell]
        names_classes = len(filled) > 1 and self._is_new(at) and any(self._repeats[place] > least for place in filled)
        return names_classes and (self._role_names(at) > 0 or not any(map(self._is_data, range(self._first, at))))

    def _likeness(self, at: int) -> tuple[int, ...]:
        """A title is narrower than the table, is set off by an empty row, or holds a colon, a date or a sentence."""
        data = next(filter(self._is_data, self._top[at:]), self._top[-1])
        return (
            self._role_names(at) >= 2 or self._known(at) >= (2 if self._role_names(at) else 3),
            self._spans_table(at),
            not _is_entry(self._rows[at]),
            self._numbers[data] - self._numbers[at] == data - at,
            self._role_names(at),
            self._only_names[at],
            # Of two rows of names the lower heads the table, unless it may be a text with a rare label.
            at if self._only_names[at] and not self._may_have_rare_labels else -at,
        )


def _is_entry(row: Sequence[str]) -> bool:
    """As in "Coder:, Ann"."""
    cells = list(filter(None, row))
    return bool(cells) and cells[0].endswith(":") and not cells[-1].endswith(":")


def _only_names(row: Sequence[Any]) -> bool:
    return not any(re.search(r"^[-+\d.,/: ]+$|[.!]$|(\S+\s+){5}", as_text(cell).strip()[:200]) for cell in row)
