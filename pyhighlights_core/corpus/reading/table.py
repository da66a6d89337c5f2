"""One file's cells by column, with the row numbers that its user sees."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.folder import CorpusRecord
from pyhighlights_core.corpus.reading import names
from pyhighlights_core.corpus.reading.options import ReadOptions
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted

_USUAL_HEADERS = {name for usual in names.USUAL.values() for name in usual}.union(names.IDS)
_MOST_TITLE_ROWS, _ROWS_COMPARED = 30, 5000


@dataclass
class Table:
    name: str
    columns: dict[str, list[Any]]
    rows: Sequence[int]
    unit: str = "row"
    split: str | None = None
    """The split that the file, its folder or its sheet is named after."""
    notes: list[str] = field(default_factory=list)
    sheets: Sequence[str] = ()
    """Every sheet of the workbook that this table came from."""
    annotator: str | None = None
    """The annotator column, where the format itself has one."""
    record: CorpusRecord | None = None
    """The receipt inside a file that we wrote."""


def as_text(cell: Any) -> str:
    """A cell of any format as its user would type it. Only an empty cell is missing."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell != cell


def from_grid(name: str, grid: Sequence[Sequence[Any]], options: ReadOptions) -> Table:
    """Rows of cells as a table: its header found; titles, empty rows and repeated headers left out."""
    limits.ROWS.check(len(grid), name)
    numbers = [number for number, row in enumerate(grid, 1) if not all(map(is_blank, row))]
    if not numbers:
        raise InputError(f"{name} is empty. Give one row per text, with its label.")
    notes = []
    start = _header_position([grid[number - 1] for number in numbers[:_MOST_TITLE_ROWS]], options)
    header = [as_text(cell).strip() for cell in grid[numbers[start] - 1]]
    body = numbers[start + 1 :]
    if (
        _is_header(header, [grid[number - 1] for number in body[:_ROWS_COMPARED]], options)
        if options.header is None
        else options.header
    ):
        if start:
            notes.append(f"{name}: skipped {count(start, 'row')} above the header in row {numbers[start]}.")
        if not _known(header, options) and options.header is None:
            notes.append(f"{name}: row {numbers[start]} was read as the column names (--no-header if it is a text).")
        numbers = [number for number in body if grid[number - 1] != grid[numbers[start] - 1]]
        if len(numbers) < len(body):
            notes.append(f"{name}: left out {count(len(body) - len(numbers), 'repeat')} of the header.")
    else:
        notes.append(f"{name} has no header, so its columns are numbered (--header if the first row names them).")
        # A line without any separator is a title; one with an empty cell is a text that lacks its label.
        if titles := [number for number in numbers[:start] if len(grid[number - 1]) == 1]:
            notes.append(f"{name}: skipped {count(len(titles), 'row')} above the table ({listing(titles)}).")
            numbers = [number for number in numbers if number not in titles]
        widths = [len(grid[number - 1]) for number in numbers[:1000]]
        header = [""] * max(set(widths), key=widths.count)
    if not numbers:
        raise InputError(f"{name} has a header but no rows. Give one row per text, with its label.")
    rows = [grid[number - 1] for number in numbers]
    notes += _check_widths(name, rows, numbers, len(header))
    return Table(name, _columns(header, rows), numbers, notes=notes)


def _known(row: Sequence[Any], options: ReadOptions) -> int:
    chosen = {names.key(name) for name in (options.text, options.label) if name and not name.isdigit()}
    return len({names.key(cell) for cell in row} & (_USUAL_HEADERS | chosen))


def _header_position(rows: list[Sequence[Any]], options: ReadOptions) -> int:
    """Titles above a header fill fewer cells than it does, or hold none of the names that it holds."""
    filled = [sum(not is_blank(cell) for cell in row) for row in rows]
    first = next((position for position, cells in enumerate(filled) if cells >= 2), 0)
    if _known(rows[first], options):
        return first
    named = (position for position, row in enumerate(rows) if _known(row, options) >= 2)
    return next(named, first)


def _is_header(row: list[str], below: list[Sequence[Any]], options: ReadOptions) -> bool:
    if _known(row, options) >= 2:
        return True
    # A class name comes again further down its column; a column's name does not.
    seen = {(place, names.folded(as_text(cell))) for other in below if other != row for place, cell in enumerate(other)}
    new = [cell for place, cell in enumerate(row) if not cell or (place, names.folded(cell)) not in seen]
    if _known(new, options):
        return True
    return new == row and not any(re.search(r"^[-+\d.,]+$|[.!]$|(\S+\s+){5}", cell[:200]) for cell in row)


def _check_widths(name: str, rows: list[Sequence[Any]], numbers: list[int], width: int) -> list[str]:
    limits.COLUMNS.check(width, name)
    limits.CELLS.check(width * len(rows), name)
    odd = [(number, row) for number, row in zip(numbers, rows, strict=True) if len(row) != width]
    if long := [(number, row) for number, row in odd if not all(map(is_blank, islice(row, width, None)))]:
        number, row = long[0]
        raise InputError(
            f"{name}, row {number}: there are {len(row)} cells, but the table has {count(width, 'column')}. "
            f"The first cell too many is {quoted(row[width])}.\n"
            "Put quotation marks around a text that holds the separator, or name another separator (--separator).\n"
            + same_problem([f"row {number}" for number, _ in long[1:]])
        )
    if short := [number for number, row in odd if len(row) < width]:
        return [f"{name}: cells are missing, and were read as empty, in {count(len(short), 'row')} ({listing(short)})."]
    return []


def same_problem(places: Sequence[str], most: int = 5) -> str:
    """How a message about one row ends."""
    return (f"The same problem is in {listing(places, most)}. " if places else "") + "Nothing was imported."


def _columns(header: list[str], rows: list[Sequence[Any]]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    taken: set[str] = set()
    for position, title in enumerate(header):
        cells = [row[position] if position < len(row) else "" for row in rows]
        if title or not all(map(is_blank, cells)):
            columns[names.unused(title or f"column {position + 1}", taken)] = cells
    return columns
