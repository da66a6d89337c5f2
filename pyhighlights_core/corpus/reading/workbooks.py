"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.reading import names
from pyhighlights_core.corpus.reading.options import ReadOptions
from pyhighlights_core.corpus.reading.table import Table, from_grid
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import listing, quoted

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def read_workbook(path: Path, name: str, options: ReadOptions) -> list[Table]:
    """The chosen sheet; else the sheets that are named as splits; else the longest."""
    try:
        _check_size(path, name)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        found = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = {sheet.name: workbook.get_sheet_by_name(sheet.name) for sheet in found}
        filled = [title for title, sheet in sheets.items() if sheet.height]
        shown = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible and sheet.name in filled]
        chosen = _chosen({title: sheets[title].height for title in shown or filled}, filled, name, options.sheet)
        grids = {title: sheets[title].to_python(skip_empty_area=False) for title in chosen}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, UnicodeError) as error:
        raise InputError(
            f"{name} is no workbook, is damaged or has a password. Save it again from your spreadsheet program."
        ) from error
    tables = []
    for title, grid in grids.items():
        table = from_grid(f"{name} (sheet {title})" if len(filled) > 1 else name, grid, options)
        table.sheets, table.split = filled, names.split_in(title) if len(chosen) > 1 else None
        tables.append(table)
    if not options.sheet and (unread := [title for title in filled if title not in chosen]):
        tables[0].notes.append(
            f"{name}: read {listing(map(quoted, chosen))}, not {listing(map(quoted, unread), last='or')} "
            "(--sheet chooses another sheet)."
        )
    return tables


def _chosen(heights: dict[str, int], filled: list[str], name: str, wanted: str | None) -> list[str]:
    if not filled:
        raise InputError(f"{name} is empty. Give one row per text, with its label.")
    if wanted:
        if matching := [title for title in filled if names.key(title) == names.key(wanted)]:
            return matching[:1]
        raise InputError(f"{name} has no sheet {quoted(wanted)}. It has {listing(map(quoted, filled), 20)}.")
    splits = [title for title in heights if names.split_in(title)]
    return splits if len(splits) > 1 else [max(heights, key=heights.__getitem__)]


def _check_size(path: Path, name: str) -> None:
    """A sheet is read as a full rectangle, so one far-off cell in a tiny file could take all memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as parts:
        limits.UNPACKED_SIZE.check(sum(part.file_size for part in parts.infolist()) / limits.MEGABYTE, name)
        for part in parts.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                continue
            height = width = 0
            with parts.open(part) as sheet:
                tail = b""
                while block := sheet.read(limits.MEGABYTE):
                    cells = _FILLED_CELL.findall(tail + block)
                    height = max([height, *(int(row) for _, row in cells)])
                    width = max([width, *map(_column_number, {letters for letters, _ in cells})])
                    tail = block[-200:]
            limits.CELLS.check(height * width, name)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
