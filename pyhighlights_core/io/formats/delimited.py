"""CSV, TSV and their kin. A stray quotation mark never swallows the lines after it."""

import csv
import io
import re
from array import array
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.header import FENCE, from_grid
from pyhighlights_core.io.formats.placement import Delimited, Dialect
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import Table
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

# The rarest in prose comes first.
SEPARATORS = ("\t", "|", ";", ",")
NO_SEPARATOR = "\x1f"  # No text holds it.
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "none": NO_SEPARATOR}
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 60_000
_USUAL_HEADERS = {*names.USUAL["text"], *names.USUAL["label"], *names.IDS}

csv.field_size_limit(2**31 - 1)


class _ParseResult(NamedTuple):
    grid: list[list[str]]
    strays: dict[int, int]
    """For each row whose quotes meant nothing, its line."""
    doubtful: list[int]
    """The lines where a cell starts that could also be several rows."""
    starts: "array[int]"
    """The line, from 0, on which each row starts."""


def read_delimited(text: str, name: str, options: ReadOptions) -> Table:
    limits.ROWS.check(text.count("\n") / 4, name)
    # Files that were joined end to end keep their byte-order marks.
    lines = io.StringIO(text.removesuffix("\x1a").replace("\n\ufeff", "\n"), newline="").readlines()
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    if declared:
        lines = lines[1:]
    chosen = options.separator or (declared[1] if declared else None)
    # Texts that need no label may stand alone, and their commas then belong to them.
    below = lines[options.header_row - 1 :] if options.header_row else lines
    may_be_alone = options.label == "" or (options.label is None and _has_lone_text_header(below))
    alone = not chosen and may_be_alone and is_one_column(below, options.pair or "".join(options.texts[-1:]))
    separator, quote = _dialect(below, "none" if alone else chosen)
    limits.CELLS.check(text.count(separator), name)
    first = next((line for line in below if separator in line), "")
    # "text, label": the space belongs to the separator. Anywhere else it belongs to the text.
    padded = separator != "\t" and first.count(separator) == first.count(separator + " ") > 0
    parsed = parse_rows(lines, separator, skipinitialspace=padded, quotechar=quote)
    grid, notes = _resolve_stray_quotes(parsed, lines, separator, name) if parsed.strays else (parsed.grid, [])
    if parsed.doubtful:
        notes.append(
            Note(
                f"{name}: a quoted cell with tabs and line breaks was read as one text, in "
                f"{count(len(parsed.doubtful), 'place')} (line {listing(parsed.doubtful)}). "
                "Are its quotation marks meant?",
                code="multiline-cells",
            )
        )
    if alone and any(sign in text for sign in SEPARATORS):
        notes.append(
            Note(
                f"{name} was read as one column.",
                Hint("Name a separator to cut it into several.", "separator"),
                code="one-column",
            )
        )
    table = from_grid(name, grid, options)
    table.notes += notes
    literal, skipped = grid is not parsed.grid, int(bool(declared))
    starts = range(len(lines)) if literal else parsed.starts
    table.placement = Delimited(
        Dialect(separator, quote, padded and not literal, literal),
        np.append(starts, len(lines)).astype(np.int64) + skipped,
        () if literal else {position + 1 for position in parsed.strays},
    )
    return table


def _has_lone_text_header(lines: list[str]) -> bool:
    """Unless it is a title, above rows that a separator cuts."""
    start = [line for line in lines[:_SAMPLE_LINES] if line.strip()]
    is_named = bool(start) and names.key(start[0].strip().strip('"')) in names.USUAL["text"]
    return is_named and not any(_separates_columns(sign, start[1:], None) for sign in SEPARATORS)


def is_one_column(lines: list[str], text_column: str | None) -> bool:
    start = [line for line in lines[:_SAMPLE_LINES] if line.strip()]
    if start and names.key(start[0].strip().strip('"')) in (*names.USUAL["text"], names.key(text_column or "text")):
        return True
    return not any(_separates_columns(sign, start, text_column) for sign in SEPARATORS)


def _separates_columns(sign: str, lines: list[str], text_column: str | None) -> bool:
    """Whether `sign` cuts `lines` into cells, and not into clauses: prose has a space after it, and is ragged."""
    rows = list(csv.reader(lines, delimiter=sign))
    # A quotation mark after ", " opens a cell only if the space is skipped.
    padded = list(csv.reader(lines, delimiter=sign, skipinitialspace=True))
    header = padded[0] if padded else []
    cells = {*map(names.key, header), *map(str, range(2, len(header) + 1))}
    if text_column and len(header) > 1 and names.key(text_column) in cells:
        return True
    unspaced = [row for row in rows if any(not cell.startswith(" ") for cell in row[1:])]
    if unspaced and unspaced[0] is rows[0]:
        return True
    if len(set(map(len, rows))) == 1 or len(set(map(len, padded))) == 1:
        return len(header) > 1
    # A title may stand above the table.
    alike = max(Counter(map(len, unspaced)).values(), default=0)
    return alike >= max(2, len(rows) / 2) or any(len(_USUAL_HEADERS & set(map(names.key, row))) > 1 for row in rows)


def _separator(chosen: str) -> str:
    separator = _SEPARATOR_NAMES.get(chosen.lower(), chosen)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(
            f"{quoted(chosen)} cannot separate cells.",
            Hint("Give one character, such as ; or tab or none.", "separator"),
            code="invalid-option",
        )
    return separator


def _dialect(lines: list[str], chosen: str | None) -> tuple[str, str]:
    """The separator and the quotation mark. CleverCSV's escape character would delete backslashes."""
    start = [line for line in lines[:_SAMPLE_LINES] if line.strip() and not FENCE.fullmatch(line)]
    sample = "".join(start)[:_SAMPLE_CHARACTERS].replace("\0", " ")
    if len(sample) == _SAMPLE_CHARACTERS:
        sample = sample.rpartition("\n")[0] or sample
    # Every text may happen to hold a comma, but no prose has a tab in every line.
    candidates = ("\t",) if all("\t" in line.strip(" \r\n") for line in start) else SEPARATORS
    candidates = (_separator(chosen),) if chosen else candidates
    import clevercsv  # Late, so that a worker starts without it.

    dialect = clevercsv.Detector().detect(sample, delimiters=candidates) if sample else None
    # It gives no answer where two separators fit equally.
    separator = (dialect and dialect.delimiter) or max(candidates, key=lambda sign: _in_first_row(sign, sample))
    # Only where every cell but a number is in single quotes can none of them be an apostrophe.
    cell = r"(?:'(?:[^']|'')*'|[-\d.]*)"
    all_quoted = re.compile(rf"{cell}(?:{re.escape(separator)}{cell})*\s*").fullmatch
    return separator, "'" if dialect and dialect.quotechar == "'" and all(map(all_quoted, lines[1:])) else '"'


def _in_first_row(separator: str, sample: str) -> bool:
    return len(next(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), [])) > 1


def _split(line: str, separator: str) -> list[str]:
    return line.rstrip("\r\n").split(separator)


def parse_rows(lines: list[str], separator: str, **dialect: Any) -> _ParseResult:
    """Read by the rules of CSV. A row that breaks them is one line, with its quotes as typed."""
    parsed, start = _ParseResult([], {}, [], array("q")), 0
    seen = Counter(cell for line in lines[:5000] if '"' not in line for cell in enumerate(_split(line, separator)))
    while start < len(lines):
        offset = start
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))), delimiter=separator, strict=True, **dialect
        )
        try:
            for row in reader:
                end = offset + reader.line_num
                if end - start > 1 and _are_rows(lines[start:end], separator, row, seen):
                    raise csv.Error
                if end - start > 1 and separator == "\t" and any("\t" in cell for cell in row):
                    parsed.doubtful.append(start + 1)
                parsed.grid.append(row)
                parsed.starts.append(start)
                start = end
        except csv.Error:
            parsed.strays[len(parsed.grid)] = start + 1
            parsed.grid.append(_split(lines[start], separator))
            parsed.starts.append(start)
            start += 1
    return parsed


def _are_rows(lines: list[str], separator: str, as_one: list[str], seen: Counter[tuple[int, str]]) -> bool:
    """Whether two stray quotes, lines apart, only look like one quoted cell with line breaks."""
    filled = [line for line in lines if line.strip()]
    # Prose holds commas but hardly tabs, so lines with tabs may be ragged and still be rows.
    if len(as_one) > 1 and all(len(_split(line, separator)) == len(as_one) for line in filled):
        if separator == "\t":
            return True
    elif separator != "\t":
        return False
    # A column must then hold what other rows do, as labels would, and more often than one row explains.
    celled = [line for line in filled if separator in line]
    known: Counter[int] = Counter()
    for line in celled:
        # An indented line is prose, and a line without quotes has counted itself once.
        for place, cell in enumerate(_split(line, separator)) if line[0] != separator else ():
            known[place] += bool(cell) and (
                [cell] == as_one[place : place + 1] or seen[place, cell] > ('"' not in line)
            )
    return any(times > max(len(celled) / 2, place < len(as_one)) for place, times in known.items())


def _resolve_stray_quotes(
    parsed: _ParseResult, lines: list[str], separator: str, name: str
) -> tuple[list[list[str]], list[Note]]:
    sound = [row for position, row in enumerate(parsed.grid) if position not in parsed.strays and len(row) > 1]
    widths = [len(row) for row in sound[:1000]] or [len(parsed.grid[0])]
    width = max(set(widths), key=widths.count)
    for position, line in parsed.strays.items():
        if separator != "\t" and len(parsed.grid[position]) != width:
            raise InputError(
                f"{name}, line {line}: a quotation mark opens a cell and is not closed where the cell ends: "
                f'{quoted(lines[line - 1])}.\nClose it, and double each quotation mark inside a quoted cell (""). '
                "Nothing was imported.",
                code="unclosed-quote",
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
        return parsed.grid, [Note(f"{where}. They were kept as part of the text.", code="stray-quotes")]
    return plain, [Note(f"{where}, so every quotation mark in it was read as part of the text.", code="quotes-as-text")]
