"""Finds the cell references in a formula, so that they can be rewritten and all else left as it was typed."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils import column_index_from_string, get_column_letter

from pyhighlights_core.io.xlsx.changes import LAST_COLUMN, LAST_ROW

# With its digits masked, a formula is the same all down a column, and is tokenized once. The mask also hides what
# the tokenizer trips on: tabs, A1# and errors newer than it. It keeps every position.
_MASK = str.maketrans("0123456789#\t\r\n", "1111111111~   ")
_QUOTED, _BARE, _CELL = r"'(?:[^']|'')+'", r"[^'!:]+", r"\$?[A-Za-z]{1,3}\$?1{1,7}"
_REFERENCE = re.compile(
    rf"""(?:^|(?<=:))
    (?:(?P<sheet>{_QUOTED}|(?:(?!{_CELL}:){_BARE}:)?{_BARE})!)?
    (?:(?P<first>{_CELL}|\$?(?:[A-Za-z]{{1,3}}|1{{1,7}})(?=:))(?::(?:(?:{_QUOTED}|{_BARE})!)?
       (?P<last>{_CELL}|\$?(?:[A-Za-z]{{1,3}}|1{{1,7}})))?(?=$|:|~$)
      |[^:]+)""",
    re.VERBOSE,
)
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]+))?(?:(\$?)(1+))?")
# Their results depend on more than the cells that they name.
_INDIRECT = re.compile(r"\b(?:INDIRECT|OFFSET|ROW|CELL|FORMULATEXT)\($", re.IGNORECASE)

Edit = tuple[int, int, str]
"""Replaces the text from one position to another."""


class Coordinate(NamedTuple):
    """Where a row's digits or a column's letters stand in the formula."""

    start: int
    end: int
    absolute: bool


class Reference(NamedTuple):
    sheet: slice | None
    start: int
    """Where it starts, with its sheet."""
    end: int
    rows: tuple[Coordinate, ...]
    """Empty for whole columns, one for a cell, two for a range. Likewise `columns`."""
    columns: tuple[Coordinate, ...]
    left: int
    right: int

    def sheet_in(self, formula: str, default: str) -> str:
        """In lower case, without quotes."""
        name = formula[self.sheet].lower() if self.sheet else default
        return name[1:-1].replace("''", "'") if name.startswith("'") else name

    def rows_in(self, formula: str) -> list[int] | None:
        """None where it only looks like a reference, and is a name."""
        rows = [int(formula[start:end]) for start, end, _ in self.rows]
        return None if rows and not (min(rows) > 0 and max(rows) <= LAST_ROW) else rows


class Outline(NamedTuple):
    references: tuple[Reference, ...]
    indirect: bool
    """It may depend on other cells too: through a name, a table or a function such as OFFSET."""
    opaque: bool
    """It may hold an address that `references` lacks."""


def outline(formula: str) -> Outline:
    """Of a formula as a file holds it, with no equals sign."""
    return _outline(formula.translate(_MASK))


@lru_cache(maxsize=4096)
def _outline(masked: str) -> Outline:
    try:
        tokens = Tokenizer(f"={masked}").items
    except (TokenizerError, IndexError):
        return Outline((), indirect=True, opaque=True)
    references: list[Reference] = []
    indirect, opaque, end = False, False, 0
    for token in tokens:
        start = masked.index(token.value, end)
        end = start + len(token.value)
        if token.type == Token.FUNC:
            indirect |= bool(_INDIRECT.search(token.value))
            opaque |= token.value.upper().endswith("INDIRECT(")
            text = token.value.rpartition(":")[0]  # The tokenizer takes "A1:INDEX(" for one function.
        elif token.subtype == Token.RANGE:
            text = token.value
        else:
            continue
        # The titles in Table[[A1]:[B1]] are no cells.
        text = re.sub(r"\[.*\]", lambda brackets: "?" * len(brackets[0]), text)
        for match in _REFERENCE.finditer(text):
            if reference := _reference(match, start):
                references.append(reference)
            else:
                indirect = True
    return Outline(tuple(references), indirect, opaque)


def _reference(match: re.Match[str], offset: int) -> Reference | None:
    ends = [name for name in ("first", "last") if match[name]]
    corners = [corner for name in ends if (corner := _CORNER.fullmatch(match.string, *match.span(name)))]
    columns, rows = (
        tuple(Coordinate(offset + c.start(part), offset + c.end(part), bool(c[part - 1])) for c in corners if c[part])
        for part in (2, 4)
    )
    if (len(columns), len(rows)) not in ((1, 1), (2, 2), (2, 0), (0, 2)):
        return None
    numbers = [column_index_from_string(corner[2]) for corner in corners if corner[2]] or [1, LAST_COLUMN]
    if max(numbers) > LAST_COLUMN:
        return None
    sheet = slice(offset + match.start("sheet"), offset + match.end("sheet")) if match["sheet"] else None
    start, end = offset + match.start(), offset + match.end()
    return Reference(sheet, start, end, rows, columns, min(numbers), max(numbers))


def edited(formula: str, edits: Iterable[Edit]) -> str:
    for start, end, text in sorted(edits, reverse=True):
        formula = formula[:start] + text + formula[end:]
    return formula


def translated(formula: str, down: int, across: int = 0) -> str:
    """As copied to another cell. Past an edge of the sheet, a reference comes in at the other."""
    edits = []
    for reference in outline(formula).references:
        rows = reference.rows_in(formula)
        if rows is None:
            continue
        for row, (start, end, absolute) in zip(rows, reference.rows, strict=True):
            if down and not absolute:
                edits.append((start, end, str((row + down - 1) % LAST_ROW + 1)))
        for start, end, absolute in reference.columns if across else ():
            if not absolute:
                column = column_index_from_string(formula[start:end])
                edits.append((start, end, get_column_letter((column + across - 1) % LAST_COLUMN + 1)))
    return edited(formula, edits)
