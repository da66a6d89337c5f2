"""Workbooks. Excel's own format is changed in place; of any other, the values go into a new one."""

import io
from collections.abc import Sequence
from typing import Any, cast

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pyhighlights_core.io.formats.placement import Grid, Sheet
from pyhighlights_core.io.formats.spreadsheet_cells import SheetValues, as_workbook
from pyhighlights_core.io.formats.workbooks import merged_ranges, open_sheet
from pyhighlights_core.io.table import Table, as_text
from pyhighlights_core.io.write_back.patch import File, TablePatch, Written
from pyhighlights_core.io.xlsx import SheetPatch, can_patch, patch_workbook
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count


def agree(one: Table, other: Table) -> bool:
    """A date would arrive without its number format."""
    return all(isinstance(cell, str | int | float) for cells in one.columns.values() for cell in cells)


def lift(file: File, table: Table, rows: Sequence[int]) -> list[list[Any]]:
    return [[cells[row] for cells in table.columns.values()] for row in rows]


def write(file: File, patches: Sequence[TablePatch]) -> Written:
    notes = [
        Note(
            f"{patch.table.name} took in {count(len(patch.appended), 'row')} of another split, "
            "as values without formulas or formatting.",
            code="rows-moved-as-values",
        )
        for patch in patches
        if patch.appended
    ]
    titles = {cast(Sheet, patch.table.placement).title: patch for patch in patches}
    if can_patch(file.data):
        data, more = patch_workbook(file.data, file.name, {t: _sheet_patch(patch) for t, patch in titles.items()})
        return Written(data, [*notes, *more])
    values, new_titles = as_workbook(_sheets(file.data))
    data, more = patch_workbook(values, file.name, {new_titles[t]: _sheet_patch(patch) for t, patch in titles.items()})
    return Written(data, [conversion_note(file.name), *notes, *more], ".xlsx")


def conversion_note(name: str) -> Note:
    return Note(
        f"The format of {name} cannot be written, so it comes back as .xlsx, with the values of every sheet but no "
        "formulas, formatting or charts. To keep those, save it as .xlsx and load that.",
        code="format-changed",
        severity="warning",
    )


def _sheet_patch(patch: TablePatch) -> SheetPatch:
    grid = cast(Grid, patch.table.grid)
    new_rows = range(grid.height + 1, grid.height + 1 + len(patch.appended))
    numbers = [*patch.table.rows, *new_rows]
    cells: dict[tuple[int, int], object] = {
        (number, place + 1): value
        for number, values in zip(new_rows, patch.appended, strict=True)
        for place, value in zip(grid.places.values(), values, strict=True)
        if value != ""
    }
    for title, values in patch.cells.items():
        cells |= {(numbers[row], grid.places[title] + 1): _cell(value) for row, value in values.items()}
    added = {
        title: dict.fromkeys(grid.header_rows[1:], cast(object, title))
        | {numbers[row]: _cell(value) for row, value in values.items() if value is not None}
        for title, values in patch.added.items()
    }
    return SheetPatch(cells, {numbers[row] for row in patch.removed}, next(iter(grid.header_rows), None), added)


def _cell(value: Any) -> object:
    return value if isinstance(value, int | float) else str(as_text(value)) or None


def _sheets(data: bytes) -> list[SheetValues]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = []
    for about in workbook.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet, hidden = open_sheet(workbook, about.name), about.visible != SheetVisibleEnum.Visible
            rows = sheet.to_python(skip_empty_area=False) if sheet.height else []
            sheets.append(SheetValues(about.name, rows, merged_ranges(sheet), hidden))
    return sheets
