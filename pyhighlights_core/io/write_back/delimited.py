"""CSV and its kin, changed in place: every other line and cell stays as it was typed."""

import io
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, cast

from pyhighlights_core.io.formats.delimited import NO_SEPARATOR
from pyhighlights_core.io.formats.placement import Delimited, Dialect, Grid
from pyhighlights_core.io.table import Table, as_text
from pyhighlights_core.io.write_back.encoding import BOM, TextFile
from pyhighlights_core.io.write_back.patch import File, TablePatch, Written

_LINE_END = re.compile(r"\r\n|\n|\r")
_BREAKS = re.compile(r"[\t\r\n]")


def agree(one: Table, other: Table) -> bool:
    first, second = cast(Delimited, one.placement), cast(Delimited, other.placement)
    return first.dialect == second.dialect and not first.strays and not second.strays


def lift(file: File, table: Table, rows: Sequence[int]) -> list[str]:
    typed = _typed_rows(TextFile(file).text, table)
    return [typed[table.rows[row]].removeprefix(BOM).rstrip("\r\n") for row in rows]


def write(file: File, patches: Sequence[TablePatch]) -> Written:
    (patch,) = patches
    table, grid, placement = patch.table, cast(Grid, patch.table.grid), cast(Delimited, patch.table.placement)
    opened = TextFile(file)
    typed = _typed_rows(opened.text, table)
    numbers = [*table.rows, *range(len(typed), len(typed) + len(patch.appended))]
    if patch.appended:
        _append(typed, patch.appended)

    changed: dict[int, dict[int, Any]] = {}
    for title, values in patch.cells.items():
        for row, value in values.items():
            changed.setdefault(row, {})[grid.places[title]] = value
    writer = _RowWriter(placement.dialect, grid.width, "\t" if file.name.lower().endswith((".tsv", ".tab")) else ",")
    for number in grid.header_rows if patch.added else ():
        typed[number] = writer.changed(typed[number], number in placement.strays, {}, list(patch.added))
    for row in range(len(numbers)) if patch.added else changed:
        number, added = numbers[row], [values.get(row) for values in patch.added.values()]
        typed[number] = writer.changed(typed[number], number in placement.strays, changed.get(row, {}), added)
    for row in patch.removed:
        typed[numbers[row]] = ""
    return opened.saved("".join(typed))


def _typed_rows(text: str, table: Table) -> list[str]:
    """Each row with its line end, at its number. At 0 is the `sep=` line, or nothing."""
    lines = io.StringIO(text, newline="").readlines()
    starts = cast(Delimited, table.placement).starts.tolist()
    return ["".join(lines[start:end]) for start, end in zip([0, *starts], starts, strict=False)]


def _append(typed: list[str], rows: list[str]) -> None:
    line_end = next((row[len(row.rstrip("\r\n")) :] for row in typed if row.endswith(("\n", "\r"))), "\n")
    if not typed[-1].endswith(("\n", "\r")):
        typed[-1] += line_end
    typed += [row + line_end for row in rows]


class _RowWriter:
    """`first_separator` is for a file of one column that gets more."""

    def __init__(self, dialect: Dialect, width: int, first_separator: str) -> None:
        self._dialect, self._width = dialect, width
        self._separator = first_separator if dialect.separator == NO_SEPARATOR else dialect.separator

    def changed(self, typed: str, is_stray: bool, values: Mapping[int, Any], added: Sequence[Any]) -> str:
        dialect = self._dialect
        head = BOM * typed.startswith(BOM)
        body = typed[len(head) :].rstrip("\r\n")
        literal = is_stray or dialect.literal_quotes
        cells = body.split(dialect.separator) if literal or dialect.quote not in body else _cells(body, dialect)
        if dialect.separator == NO_SEPARATOR:
            # Its commas were no separators so far.
            cells = [self._quoted(cell) if self._would_split(cell, literal) else cell for cell in cells]
            literal = False
        needed = self._width if added else max(values, default=-1) + 1
        cells += [" " * dialect.padded] * (needed - len(cells))
        for place, value in values.items():
            cells[place] = self._cell(value, cells[place], literal)
        quoted = not literal and len(cells) > 1 and all(cell.lstrip(" ").startswith(dialect.quote) for cell in cells)
        like = " " * dialect.padded + dialect.quote * quoted
        cells[self._width : self._width] = [self._cell(value, like, literal) for value in added]
        return head + self._separator.join(cells) + typed[len(head) + len(body) :]

    def _would_split(self, cell: str, literal: bool) -> bool:
        if literal:
            return self._separator in cell or self._dialect.quote in cell
        return self._separator in cell and not cell.startswith(self._dialect.quote)

    def _cell(self, value: Any, like: str, literal: bool) -> str:
        """`value`, padded and quoted as the cell `like` is, or as it must be."""
        text, quote = as_text(value), self._dialect.quote
        padding = like[: len(like) - len(like.lstrip(" "))] if self._dialect.padded else ""
        # Where quotation marks are text, quoting would change what the other cells say.
        if self._dialect.literal_quotes and self._separator == "\t":
            return _BREAKS.sub(" ", text)
        breaks = self._separator in text or _LINE_END.search(text)
        if literal and self._dialect.literal_quotes and not breaks:
            return text
        needs_quotes = (
            breaks
            or (not literal and like[len(padding) :].startswith(quote))
            or (text.startswith(quote) if self._separator == "\t" else quote in text)
            or (self._dialect.padded and text.startswith(" "))
            or (quote == "'" and text)
        )
        return padding + (self._quoted(text) if needs_quotes else text)

    def _quoted(self, text: str) -> str:
        quote = self._dialect.quote
        return quote + text.replace(quote, 2 * quote) + quote


def _cells(body: str, dialect: Dialect) -> list[str]:
    """As they were typed, with their quotation marks."""
    return _cell_pattern(dialect).findall(body + dialect.separator)


@cache
def _cell_pattern(dialect: Dialect) -> re.Pattern[str]:
    separator, quote, padding = re.escape(dialect.separator), dialect.quote, " *+" * dialect.padded
    return re.compile(rf"({padding}(?:{quote}[^{quote}]*+{quote})++|[^{separator}]*+){separator}")
