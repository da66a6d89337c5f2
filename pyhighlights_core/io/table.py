"""One file's cells by column, with the row numbers that its user sees."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.io.formats.placement import Grid, Placement
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing

_NUMBERS = re.compile(r"\[[\d\s.]+\]")
_QUOTED_WORDS = re.compile(r"\[\s*(?:'[^'\\]*'\s+)+'[^'\\]*'\s*\]")


def as_list(cell: Any) -> list[Any] | None:
    """The list that `cell` is or spells, else None."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else None
    cell = cell.strip()
    if not cell.startswith(("[", "(")) or not cell.endswith(("]", ")")):
        return None
    if _NUMBERS.fullmatch(cell):
        cell = f"[{','.join(cell[1:-1].split())}]"
    elif _QUOTED_WORDS.fullmatch(cell):
        return re.findall(r"'([^']*)'", cell)
    for parse in json.loads, _python_literal:
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return list(value) if isinstance(value, list | tuple) else None
    return None


def _python_literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(cell)


@dataclass
class Table:
    name: str
    columns: dict[str, list[Any]]
    rows: Sequence[int]
    unit: str = "row"
    split: str | None = None
    """The split that the file, its folder or its sheet is named after."""
    notes: list[Note] = field(default_factory=list)
    sheets: Sequence[str] = ()
    """Every sheet of the workbook that this table came from."""
    annotator: str | None = None
    """The annotator column, where the format itself has one."""
    record: CorpusRecord | None = None
    """The receipt inside a file that we wrote."""
    path: Path | None = None
    """The file or archive that it was read from."""
    file: str = ""
    """The name of the file that holds it, within the source. Empty if no file does."""
    file_size: int | None = None
    """In bytes. It tells apart files of one name in different archives."""
    grid: Grid | None = None
    placement: Placement | None = None
    """None where cells cannot be written back."""
    part: str = ""
    """What its file, sheet or key is called, where the source has several."""
    left_out: list[str] = field(default_factory=list)
    """The files, sheets or keys beside it that were not read, and may be a split."""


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


class NoRows(InputError):
    """A file without rows. `problem` lacks the advice, for callers whose tables hold something other than texts."""

    def __init__(self, problem: str, unit: str = "row") -> None:
        super().__init__(f"{problem} Give one {unit} per text, with its label.", code="no-rows")
        self.problem = problem


def same_problem(places: Sequence[str], most: int = 5) -> str:
    """How a message about one row ends."""
    return (f"The same problem is in {listing(places, most)}. " if places else "") + "Nothing was imported."
