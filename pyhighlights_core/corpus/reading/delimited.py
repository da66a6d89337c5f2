"""CSV, TSV and their kin. A stray quotation mark never swallows the lines after it."""

import csv
import io
import re
from typing import Any, NamedTuple

import clevercsv

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.reading.options import ReadOptions
from pyhighlights_core.corpus.reading.table import Table, from_grid
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted

SEPARATORS = (",", "\t", ";", "|")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 60_000

csv.field_size_limit(2**31 - 1)


class _Parsed(NamedTuple):
    grid: list[list[str]]
    strays: dict[int, int]
    """For each row whose quotes meant nothing, its line."""


def read_delimited(text: str, name: str, options: ReadOptions) -> Table:
    limits.ROWS.check(text.count("\n") / 4, name)
    lines = io.StringIO(text.removesuffix("\x1a"), newline="").readlines()
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    if declared:
        lines = lines[1:]
    separator = _separator(options.separator or (declared[1] if declared else _detected(lines)))
    limits.CELLS.check(text.count(separator), name)
    first = next((line for line in lines if separator in line), "")
    # "text, label": the space belongs to the separator. Anywhere else it belongs to the text.
    padded = separator != "\t" and first.count(separator) == first.count(separator + " ") > 0
    parsed = _parse(lines, separator, skipinitialspace=padded)
    if parsed.strays and '\\"' in text:
        escaped = _parse(lines, separator, skipinitialspace=padded, escapechar="\\")
        parsed = parsed if escaped.strays else escaped
    grid, notes = _settle_strays(parsed, lines, separator, name) if parsed.strays else (parsed.grid, [])
    table = from_grid(name, grid, options)
    table.notes += notes
    return table


def _separator(chosen: str) -> str:
    separator = {"tab": "\t", "\\t": "\t"}.get(chosen.lower(), chosen)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"{quoted(chosen)} cannot separate cells. Give one character, such as ; or the word tab.")
    return separator


def _detected(lines: list[str]) -> str:
    start = [line for line in lines[:_SAMPLE_LINES] if line.strip()]
    sample = "".join(start)[:_SAMPLE_CHARACTERS].replace("\0", " ")
    if len(sample) == _SAMPLE_CHARACTERS:
        sample = sample.rpartition("\n")[0] or sample
    # Every text may happen to hold a comma, but no prose has a tab in every line.
    candidates = ("\t",) if all("\t" in line.strip(" \r\n") for line in start) else SEPARATORS
    dialect = clevercsv.Detector().detect(sample, delimiters=candidates) if sample else None
    return str((dialect and dialect.delimiter) or candidates[0])


def _split(line: str, separator: str) -> list[str]:
    return line.rstrip("\r\n").split(separator)


def _parse(lines: list[str], separator: str, **dialect: Any) -> _Parsed:
    """Read by the rules of CSV. A row that breaks them is one line, with its quotes as typed."""
    parsed, start = _Parsed([], {}), 0
    plain_cells = {cell for line in lines[:5000] if '"' not in line for cell in enumerate(_split(line, separator))}
    while start < len(lines):
        offset = start
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))), delimiter=separator, strict=True, **dialect
        )
        try:
            for row in reader:
                end = offset + reader.line_num
                if end - start > 1 and _are_rows(lines[start:end], separator, row, plain_cells):
                    raise csv.Error
                parsed.grid.append(row)
                start = end
        except csv.Error:
            parsed.strays[len(parsed.grid)] = start + 1
            parsed.grid.append(_split(lines[start], separator))
            start += 1
    return parsed


def _are_rows(lines: list[str], separator: str, as_one: list[str], plain_cells: set[tuple[int, str]]) -> bool:
    """Whether two stray quotes, lines apart, only look like one quoted cell with line breaks."""
    rows = [_split(line, separator) for line in lines if line.strip()]
    if len(as_one) < 2 or any(len(row) != len(as_one) for row in rows):
        return False
    # Prose holds commas but hardly tabs. With commas, a column must also hold what other rows do, as labels would.
    return separator == "\t" or any(
        2 * sum(bool(cell) and (cell == own or (position, cell) in plain_cells) for cell in cells) > len(cells)
        for position, (own, *cells) in enumerate(zip(as_one, *rows, strict=True))
    )


def _settle_strays(parsed: _Parsed, lines: list[str], separator: str, name: str) -> tuple[list[list[str]], list[str]]:
    sound = [row for position, row in enumerate(parsed.grid) if position not in parsed.strays and len(row) > 1]
    widths = [len(row) for row in sound[:1000]] or [len(parsed.grid[0])]
    width = max(set(widths), key=widths.count)
    for position, line in parsed.strays.items():
        if len(parsed.grid[position]) != width:
            raise InputError(
                f"{name}, line {line}: a quotation mark opens a cell and is not closed where the cell ends: "
                f'{quoted(lines[line - 1])}.\nClose it, and double each quotation mark inside a quoted cell (""). '
                "Nothing was imported."
            )
    where = (
        f"{name} has stray quotation marks in {count(len(parsed.strays), 'line')} ({listing(parsed.strays.values())})"
    )
    plain = [_split(line, separator) for line in lines]
    # A program that quotes cells needs to somewhere, or quotes a whole column.
    needs_quotes = len(plain) != len(parsed.grid) or any(
        len(row) != len(other) > 0 for row, other in zip(plain, parsed.grid, strict=True)
    )
    if needs_quotes or sum('"' in line for line in lines) > len(parsed.strays) + len(lines) / 2:
        return parsed.grid, [f"{where}. They were kept as part of the text."]
    return plain, [f"{where}, so every quotation mark in it was read as part of the text."]
