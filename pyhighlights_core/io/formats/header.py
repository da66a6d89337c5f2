"""Rows of cells as a table: where its header is, and whether it has one."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.placement import Grid
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import NoRows, Table, as_text, is_blank, same_problem
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_USUAL_HEADERS = {name for usual in names.USUAL.values() for name in usual}.union(names.IDS)
_ROLE_HEADERS = {name for role in ("text", "label") for name in (*names.USUAL[role], *names.LIKELY[role])}
_MOST_TITLE_ROWS, _ROWS_COMPARED = 30, 5000
_CLASS_LIKE = 0.7


def from_grid(name: str, grid: Sequence[Sequence[Any]], options: ReadOptions) -> Table:
    """Rows of cells as a table: its header found; titles, empty rows and repeated headers left out."""
    limits.ROWS.check(len(grid), name)
    numbers = [number for number, row in enumerate(grid, 1) if not all(map(is_blank, row))]
    if not numbers:
        raise NoRows(f"{name} is empty.")
    notes = []
    header_rows: list[int] = []
    if options.header_row:
        numbers, start, is_header = _from_row(name, numbers, options.header_row), 0, True
    else:
        start, is_header = _header(grid, numbers[:_ROWS_COMPARED], options)
    header = [as_text(cell).strip() for cell in grid[numbers[start] - 1]]
    body = numbers[start + 1 :]
    if is_header if options.header is None else options.header:
        if start:
            notes.append(
                Note(
                    f"{name}: skipped {count(start, 'row')} above the header in row {numbers[start]}.",
                    Hint("You can name another row.", "header_row"),
                    code="title-rows-skipped",
                )
            )
        elif not (_count_known_names(header, options) or options.header or options.header_row):
            notes.append(
                Note(
                    f"{name}: row {numbers[start]} was read as the column names.",
                    Hint("If it is a text, say so.", "header", False),
                    Hint("If the names are further down, give their row.", "header_row"),
                    code="header-guessed",
                )
            )
        header_rows = [numbers[start]]
        numbers = [number for number in body if grid[number - 1] != grid[numbers[start] - 1]]
        if len(numbers) < len(body):
            header_rows += sorted(set(body).difference(numbers))
            notes.append(
                Note(
                    f"{name}: left out {count(len(body) - len(numbers), 'repeat')} of the header.",
                    code="repeated-header",
                )
            )
    else:
        notes.append(
            Note(
                f"{name} has no header, so its columns are numbered.",
                Hint("If a row names them, give its number.", "header_row"),
                code="no-header",
            )
        )
        # A line without any separator is a title; one with an empty cell is a text that lacks its label.
        if titles := [number for number in numbers[:start] if len(grid[number - 1]) == 1]:
            notes.append(
                Note(
                    f"{name}: skipped {count(len(titles), 'row')} above the table ({listing(titles)}).",
                    code="title-rows-skipped",
                )
            )
            numbers = [number for number in numbers if number not in titles]
        widths = [len(grid[number - 1]) for number in numbers[:1000]]
        header = [""] * max(set(widths), key=widths.count)
    if not numbers:
        raise NoRows(f"{name} has a header but no rows.")
    rows = [grid[number - 1] for number in numbers]
    notes += _check_widths(name, rows, numbers, len(header))
    columns, places = _columns(header, rows)
    return Table(name, columns, numbers, notes=notes, grid=Grid(header_rows, places, len(header), len(grid)))


def _from_row(name: str, numbers: list[int], row: int) -> list[int]:
    if row not in numbers:
        problem = f"has only {count(numbers[-1], 'row')}" if row > numbers[-1] else f"has nothing in row {row}"
        raise InputError(
            f"{name} {problem}.", Hint("Give the row that names the columns.", "header_row"), code="invalid-option"
        )
    return numbers[numbers.index(row) :]


def _count_known_names(row: Sequence[Any], options: ReadOptions) -> int:
    chosen = {names.key(name) for name in (options.text, options.label) if name and not name.isdigit()}
    return len({names.key(cell) for cell in row} & (_USUAL_HEADERS | chosen))


def _header(grid: Sequence[Sequence[Any]], numbers: list[int], options: ReadOptions) -> tuple[int, bool]:
    """The position in `numbers` of the table's first row, and whether it names the columns."""
    rows = [[names.fold_value(as_text(cell)[:200]) for cell in grid[number - 1]] for number in numbers]
    top = rows[:_MOST_TITLE_ROWS]
    first = next((position for position, row in enumerate(top) if sum(map(bool, row)) >= 2), 0)
    filled = Counter(place for row in rows for place, cell in enumerate(row) if cell)
    # But for the first, which pandas leaves unnamed.
    columns = [place for place, times in filled.items() if place > min(filled) and 2 * times > len(rows) - first]

    def spans_table(position: int) -> bool:
        return all(place < len(rows[position]) and rows[position][place] for place in columns)

    if _count_known_names(rows[first], options) >= 2 and spans_table(first):
        return first, True
    # A class name comes again further down its column; a column's name does not. A repeated header counts once.
    distinct = dict.fromkeys(map(tuple, top))
    counted = [*distinct, *(row for row in map(tuple, rows[len(top) :]) if row not in distinct)]
    seen = Counter(cell for row in counted for cell in enumerate(row))
    repeats = Counter[int]()
    for (place, cell), times in seen.items():
        repeats[place] += times if cell and times > 1 else 0

    def new(position: int) -> list[str]:
        return [cell for place, cell in enumerate(rows[position]) if not cell or seen[place, cell] == 1]

    def is_data(position: int) -> bool:
        return new(position) != rows[position] and spans_table(position)

    def role_names(position: int) -> int:
        return len(_ROLE_HEADERS.intersection(map(names.key, rows[position])))

    def may_be_header(position: int) -> bool:
        row, least = rows[position], _CLASS_LIKE * (len(counted) - position)
        names_classes = any(cell and repeats[place] > least for place, cell in enumerate(row))
        # "Version, 1" above a column of 0 and 1 looks like data, so below it the header must be known by a name.
        is_placed = role_names(position) or not any(map(is_data, range(first, position)))
        is_named = _count_known_names(row, options) >= 2
        return is_named or bool(new(position) == row and names_classes and is_placed and sum(map(bool, row)) > 1)

    def likeness(position: int) -> tuple[int, ...]:
        # A title is narrower than the table, has an empty row below it, or holds a colon, a date or a sentence.
        number = numbers[position]
        cells = list(filter(None, rows[position]))
        is_entry = cells[0].endswith(":") and not cells[-1].endswith(":")
        return (
            role_names(position) >= 2 or _count_known_names(rows[position], options) >= 2 + (not role_names(position)),
            spans_table(position),
            not is_entry,
            number + 1 in numbers[position : position + 2],
            role_names(position),
            _only_names(grid[number - 1]),
            # Of two rows of names, the lower heads the table. Of two others, the lower is a text with a rare label.
            position if _only_names(grid[number - 1]) else -position,
        )

    body = next((at for at in range(first, len(top)) if all(map(is_data, range(len(rows))[at : at + 3]))), len(top))
    if leading := list(filter(may_be_header, range(first, body))):
        return max(leading, key=likeness), True
    if _count_known_names(new(first), options):
        return first, True
    if named := [position for position, row in enumerate(top) if _count_known_names(row, options) >= 2]:
        return named[0], True
    by_pandas = list(filter(None, rows[first])) == list(map(str, range(sum(map(bool, rows[first])))))
    return first, by_pandas or (new(first) == rows[first] and _only_names(grid[numbers[first] - 1]))


def _only_names(row: Sequence[Any]) -> bool:
    return not any(re.search(r"^[-+\d.,/: ]+$|[.!]$|(\S+\s+){5}", as_text(cell).strip()[:200]) for cell in row)


def _check_widths(name: str, rows: list[Sequence[Any]], numbers: list[int], width: int) -> list[Note]:
    limits.COLUMNS.check(width, name)
    limits.CELLS.check(width * len(rows), name)
    odd = [(number, row) for number, row in zip(numbers, rows, strict=True) if len(row) != width]
    if long := [(number, row) for number, row in odd if not all(map(is_blank, islice(row, width, None)))]:
        number, row = long[0]
        raise InputError(
            f"{name}, row {number}: there are {len(row)} cells, but the table has {count(width, 'column')}. "
            f"The first cell too many is {quoted(row[width])}.\n"
            "Put quotation marks around a text that holds the separator.\n"
            + same_problem([f"row {number}" for number, _ in long[1:]]),
            Hint("If the separator is wrong, name another.", "separator"),
            code="too-many-cells",
        )
    if short := [number for number, row in odd if len(row) < width]:
        return [
            Note(
                f"{name}: cells are missing, and were read as empty, in {count(len(short), 'row')} ({listing(short)}).",
                code="short-rows",
            )
        ]
    return []


def _columns(header: list[str], rows: list[Sequence[Any]]) -> tuple[dict[str, list[Any]], dict[str, int]]:
    """Each column's cells, and its position in a row."""
    columns: dict[str, list[Any]] = {}
    places = {}
    taken: set[str] = set()
    for position, title in enumerate(header):
        cells = [row[position] if position < len(row) else "" for row in rows]
        if title or not all(map(is_blank, cells)):
            title = names.unused(title or f"column {position + 1}", taken)
            columns[title], places[title] = cells, position
    return columns, places
