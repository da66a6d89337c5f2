"""Patches applied to the files that their tables came from."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.placement import Arrow, Delimited, JsonPart, LabelStudio, Parquet, Sheet
from pyhighlights_core.io.formats.spreadsheet_cells import escaped_note, is_formula
from pyhighlights_core.io.table import Table
from pyhighlights_core.io.write_back import arrow, delimited, json_files, label_studio, parquet, workbooks
from pyhighlights_core.io.write_back.packing import Bundle, Entry, Trail
from pyhighlights_core.io.write_back.patch import File, Spelling, TablePatch, Written
from pyhighlights_core.notes import Note

# Each has `write`; `agree`, whether rows can move between two tables; and if so `lift`, which takes them out.
_WRITERS: dict[type, ModuleType] = {
    Delimited: delimited,
    JsonPart: json_files,
    LabelStudio: label_studio,
    Parquet: parquet,
    Arrow: arrow,
    Sheet: workbooks,
}


def can_move_rows(one: Table, other: Table) -> bool:
    places = [table.grid and (table.grid.places, table.grid.width) for table in (one, other)]
    alike = type(one.placement) is type(other.placement) and places[0] == places[1]
    return alike and set(one.columns) == set(other.columns) and _WRITERS[type(one.placement)].agree(one, other)


def gets_apostrophe(table: Table, value: Any) -> bool:
    if not isinstance(table.placement, Delimited) or not is_formula(value):
        return False
    # Only from one of our own downloads does the reader take an apostrophe off again.
    return table.placement.dialect.escaped or not (isinstance(value, Spelling) or value.startswith("'"))


class TableFiles:
    """The `tables` of a source in the files of `bundle`."""

    def __init__(self, tables: Sequence[Table], bundle: Bundle, encoding: str | None) -> None:
        self._bundle, self._encoding = bundle, encoding
        self._trails: dict[tuple[str, Path | None], Trail] = {}
        taken: set[Trail] = set()
        for table in tables:
            if (table.file, table.path) not in self._trails:
                trail = next((one for one in bundle.find(table.file, table.file_size) if one not in taken), None)
                if trail is None:
                    raise InputError(
                        f"{table.name} is not among the source's files. Load it again.", code="missing-file"
                    )
                self._trails[table.file, table.path] = trail
                taken.add(trail)

    def file(self, table: Table) -> File:
        return File(table.file, self._bundle.read(self._trails[table.file, table.path]), self._encoding)

    def lift(self, table: Table, rows: Sequence[int]) -> list[Any]:
        return list(_WRITERS[type(table.placement)].lift(self.file(table), table, rows))

    def patch(self, patches: Sequence[TablePatch]) -> list[Note]:
        """Changes the bundle."""
        by_file: dict[Trail, list[TablePatch]] = {}
        for patch in filter(None, patches):
            by_file.setdefault(self._trails[patch.table.file, patch.table.path], []).append(patch)
        notes = [note] if (note := escaped_note(sum(map(_escape_formulas, patches)))) else []
        for trail, its in by_file.items():
            table = its[0].table
            written: Written = _WRITERS[type(table.placement)].write(self.file(table), its)
            name = self._renamed(trail, written.suffix) if written.suffix else trail[-1]
            self._bundle.change(trail, Entry(name, written.data))
            notes += written.notes
        return notes

    def _renamed(self, trail: Trail, suffix: str) -> str:
        name = str(PurePosixPath(trail[-1]).with_suffix(suffix))
        taken = {other.lower() for other in self._bundle.names_beside(trail) if other != trail[-1]}
        return trail[-1] + suffix if name.lower() in taken else name


def _escape_formulas(patch: TablePatch) -> int:
    """Returns how many cells got an apostrophe."""
    escaped = 0
    for values in (*patch.cells.values(), *patch.added.values()):
        for row, value in values.items():
            if gets_apostrophe(patch.table, value):
                values[row], escaped = f"'{value}", escaped + 1
    return escaped
