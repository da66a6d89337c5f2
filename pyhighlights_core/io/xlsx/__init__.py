"""Changes an Excel workbook in place: only the decided cells differ, and what refers to rows follows them.

The XML parts are edited, since a library's load and save drops charts, pictures and the values of formulas.
"""

import zipfile
import zlib
from collections.abc import Mapping

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.xlsx.package import Package
from pyhighlights_core.io.xlsx.patch import SheetPatch
from pyhighlights_core.notes import Note

__all__ = ["SheetPatch", "can_patch", "patch_workbook"]

# A zip with a password gives a RuntimeError, lxml a SyntaxError, and a number that the XML lacks a TypeError.
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError)
_DAMAGE = (*_BAD_ZIP, SyntaxError, ValueError, LookupError, TypeError)


def can_patch(data: bytes) -> bool:
    """Whether this is an Office Open XML workbook with XML sheets: not .xls, .xlsb or .ods."""
    try:
        return bool(Package(data).workbook())
    except _DAMAGE:
        return False


def patch_workbook(data: bytes, name: str, patches: Mapping[str, SheetPatch]) -> tuple[bytes, list[Note]]:
    """The workbook with `patches`, by sheet name, applied, and notes on what was lost or needs the user's eye."""
    if not any(patches.values()):
        return data, []
    from pyhighlights_core.io.xlsx.workbook import apply_patches  # openpyxl is slow to import.

    try:
        package = Package(data)
        report = apply_patches(package, {sheet: patch for sheet, patch in patches.items() if patch})
        return package.to_bytes(), report.notes(name)
    except InputError as error:
        raise error.with_text(f"{name}: {error.note.text}") from None
    except _DAMAGE as error:
        raise InputError(
            f"{name} is damaged, or is no Excel workbook. Save it again as .xlsx from your spreadsheet program.",
            code="damaged-file",
        ) from error
