"""Rows of cells as a table, under its header if it has one."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.header_search import count_known_names, find_header
from pyhighlights_core.io.formats.placement import Grid
from pyhighlights_core.io.formats.surveys import ROWS_SEARCHED, extra_header_rows, find_survey_header, survey_titles
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import NoRows, Table, as_text, is_blank, same_problem
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

FENCE = re.compile(r"\s*(```+|~~~+) ?[A-Za-z]{0,12}\s*")


def from_grid(name: str, grid: Sequence[Sequence[Any]], options: ReadOptions) -> Table:
    """Rows of cells as a table: its header found; titles, empty rows and repeated headers left out."""
    limits.ROWS.check(len(grid), name)
    numbers = [number for number, row in enumerate(grid, 1) if not all(map(is_blank, row))]
    notes = []
    if fences := [number for number in numbers if _is_fence(grid[number - 1])]:
        numbers = sorted(set(numbers).difference(fences))
        text = f"{name}: left out {count(len(fences), 'line')} of Markdown around the table ({listing(fences)})."
        notes.append(Note(text, code="fences-skipped"))
    if not numbers:
        raise NoRows(f"{name} is empty.")
    header_rows: list[int] = []
    if options.header_row:
        numbers, start, is_header = _from_row(name, numbers, options.header_row), 0, True
    elif (survey := find_survey_header([grid[number - 1] for number in numbers[:ROWS_SEARCHED]])) is not None:
        start, is_header = survey, True
    else:
        start, is_header = find_header(grid, numbers, options)
    header = [as_text(cell).strip() for cell in grid[numbers[start] - 1]]
    body = numbers[start + 1 :]
    if is_header if options.header is None else options.header:
        extra = body[: extra_header_rows([grid[number - 1] for number in numbers[start : start + 3]])]
        if extra:
            header, body = survey_titles(header, grid[extra[0] - 1]), body[len(extra) :]
            rows_named = f"{'rows' if extra[1:] else 'row'} {listing(extra)}"
            notes.append(Note(f"{name}: the survey's header goes on in {rows_named}.", code="survey-header"))
        if start:
            notes.append(
                Note(
                    f"{name}: skipped {count(start, 'row')} above the header in row {numbers[start]}.",
                    Hint("You can name another row.", "header_row"),
                    code="title-rows-skipped",
                )
            )
        elif not (extra or count_known_names(header, options) or options.header or options.header_row):
            notes.append(
                Note(
                    f"{name}: row {numbers[start]} was read as the column names.",
                    Hint("If it is a text, say so.", "header", False),
                    Hint("If the names are further down, give their row.", "header_row"),
                    code="header-guessed",
                )
            )
        header_rows = [numbers[start], *extra]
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
                Hint("If the first row names them, say so.", "header"),
                Hint("If another does, give its number.", "header_row"),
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


def _is_fence(row: Sequence[Any]) -> bool:
    """As around a table that was copied from a chat or a README."""
    return isinstance(row[0], str) and bool(FENCE.fullmatch(row[0])) and all(map(is_blank, row[1:]))


def _from_row(name: str, numbers: list[int], row: int) -> list[int]:
    if row not in numbers:
        problem = f"has only {count(numbers[-1], 'row')}" if row > numbers[-1] else f"has nothing in row {row}"
        raise InputError(
            f"{name} {problem}.", Hint("Give the row that names the columns.", "header_row"), code="invalid-option"
        )
    return numbers[numbers.index(row) :]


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
