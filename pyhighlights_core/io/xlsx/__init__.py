"""Changes a workbook in place: only the decided cells differ."""

import io
import zipfile
from collections.abc import Mapping

import openpyxl

from pyhighlights_core.io.xlsx.patch import SheetPatch
from pyhighlights_core.notes import Note

__all__ = ["SheetPatch", "can_patch", "patch_workbook"]


def can_patch(data: bytes) -> bool:
    return zipfile.is_zipfile(io.BytesIO(data)) and "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def patch_workbook(data: bytes, name: str, patches: Mapping[str, SheetPatch]) -> tuple[bytes, list[Note]]:
    if not any(patches.values()):
        return data, []
    book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    for title, patch in patches.items():
        sheet, cells = book[title], dict(patch.cells)
        for column, (heading, values) in enumerate(patch.added.items(), sheet.max_column + 1):
            cells |= {(row, column): value for row, value in values.items()}
            if patch.header_row:
                cells[patch.header_row, column] = heading
        for (row, column), value in cells.items():
            sheet.cell(row, column).value = value
            if isinstance(value, str):
                sheet.cell(row, column).data_type = "s"
        for row in sorted(set(patch.removed), reverse=True):
            sheet.delete_rows(row)
    book.save(out := io.BytesIO())
    return out.getvalue(), [Note(f"{name}: formulas became plain values.", code="formulas-overwritten")]
