"""The cells of a row element: finding them, and giving them values."""

import math
import re
from collections.abc import Iterator
from copy import deepcopy
from numbers import Integral, Real

import numpy as np
from openpyxl.utils import column_index_from_string

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.xlsx.changes import address
from pyhighlights_core.io.xlsx.markup import Element, child, local_name
from pyhighlights_core.wording import quoted

DIGITS = "0123456789"
_CHARACTERS = 32_767
_EXACT = 10**15  # A spreadsheet keeps 15 digits.
# What XML cannot hold, and an underscore that would be read as the start of an escape.
_UNWRITABLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_ESCAPED = re.compile(rf"{_UNWRITABLE}|_(?=x[0-9A-Fa-f]{{4}}(?:_|{_UNWRITABLE}))")
# They say how to read the value: its type, and its metadata as an array or a picture.
_VALUE_ATTRIBUTES = ("t", "cm", "vm")


def cells_of(row: Element) -> Iterator[tuple[int, Element]]:
    """With their columns. A cell without an address follows the one before."""
    column = 0
    for cell in row.iterchildren("{*}c"):
        place = cell.get("r")
        column = column_index_from_string(place.rstrip(DIGITS)) if place else column + 1
        yield column, cell


def cell_at(row: Element, number: int, column: int, style: str | None = None) -> Element:
    """The cell of row `number` in `column`. A missing one is made, with `style`."""
    cells = dict(cells_of(row))
    if column in cells:
        return cells[column]
    for other, cell in cells.items():
        cell.set("r", address(number, other))
    new = child(row, "c", r=address(number, column), **({"s": style} if style else {}))
    row.insert(sum(other < column for other in cells), new)
    row.attrib.pop("spans", None)
    return new


def has_value(cell: Element) -> bool:
    return any(any(part.itertext()) for part in cell.iterchildren("{*}v", "{*}is"))


def has_formula(cell: Element) -> bool:
    return next(cell.iterchildren("{*}f"), None) is not None


def is_filled(cell: Element) -> bool:
    return has_value(cell) or has_formula(cell)


def clear(cell: Element) -> None:
    """Its style stays."""
    del cell[:]
    for name in _VALUE_ATTRIBUTES:
        cell.attrib.pop(name, None)


def copy_cell(source: Element, target: Element) -> None:
    clear(target)
    target.attrib.pop("s", None)
    target.attrib.update({name: value for name, value in source.items() if name != "r"})
    target.extend(map(deepcopy, source))


def drop_formula(cell: Element) -> None:
    """Its last result stays, as a plain value."""
    cell[:] = [part for part in cell if local_name(part) != "f"]
    cell.attrib.pop("cm", None)
    if cell.get("t") == "str":
        text = cell.findtext("{*}v")
        clear(cell)
        if text:
            _set_text(cell, text)


def cell_value(value: object, sheet: str, row: int) -> str | float | bool | None:
    """`value` as a cell can hold it. A number that it cannot hold exactly becomes text."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < _EXACT else str(value)
    if isinstance(value, Real) and not math.isinf(value):
        return None if math.isnan(value) else float(value)
    text = "" if value is None else str(value)
    if len(text) > _CHARACTERS // 2 and len(text.encode("utf-16-le", "surrogatepass")) > 2 * _CHARACTERS:
        raise InputError(
            f"An Excel cell holds {_CHARACTERS:,} characters, too few for {quoted(text)} "
            f"in row {row:,} of sheet {quoted(sheet)}. Shorten it, or choose another format.",
            code="over-limit",
        )
    return text or None


def set_value(cell: Element, value: object) -> None:
    """`value` is one that `cell_value` gave."""
    clear(cell)
    if isinstance(value, str):
        _set_text(cell, escaped(value))
    elif isinstance(value, bool):
        cell.set("t", "b")
        child(cell, "v").text = str(int(value))
    elif value is not None:
        child(cell, "v").text = str(value)


def escaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _set_text(cell: Element, text: str) -> None:
    cell.set("t", "inlineStr")
    element = child(child(cell, "is"), "t")
    element.text = text
    if text != " ".join(text.split()):
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
