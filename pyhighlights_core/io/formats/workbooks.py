"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.header import from_grid
from pyhighlights_core.io.formats.placement import Sheet
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.parts import gather
from pyhighlights_core.io.split_names import LEAVE_OUT, SplitMap, mapped
from pyhighlights_core.io.table import NoRows, Table, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def read_workbook(path: Path, name: str, options: ReadOptions) -> list[Table]:
    """The chosen sheet; else the sheets that are named as splits; else the longest."""
    try:
        _check_size(path, name)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        found = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = {sheet.name: open_sheet(workbook, sheet.name) for sheet in found}
        filled = [title for title, sheet in sheets.items() if sheet.height]
        shown = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible and sheet.name in filled]
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, UnicodeError) as error:
        raise InputError(
            f"{name} is no workbook, is damaged or has a password. Save it again from your spreadsheet program.",
            code="damaged-file",
        ) from error
    if not filled:
        raise NoRows(f"{name} is empty.")
    table_names = {title: f"{name} (sheet {title})" if len(filled) > 1 else name for title in filled}

    def read(title: str) -> list[Table]:
        table = _table(sheets[title], table_names[title], options)
        table.sheets, table.split = filled, names.split_in(title)
        table.placement = Sheet(title)
        return [table]

    if options.sheet:
        matching = [title for title in filled if names.key(title) == names.key(options.sheet)]
        if not matching:
            raise InputError(
                f"{name} has no sheet {quoted(options.sheet)}. It has {listing(map(quoted, filled), 20)}.",
                Hint("Choose one of them.", "sheet"),
                code="missing-sheet",
            )
        tables = read(matching[0])
    else:
        tables = _default_sheets({title: sheets[title].height for title in shown or filled}, read, options.split_map)
    if len(tables) == 1:
        tables[0].split, tables[0].part = None, ""
    chosen = [title for title in filled if any(table.name == table_names[title] for table in tables)]
    if not options.sheet and (unread := [title for title in filled if title not in chosen]):
        tables[0].notes.append(
            Note(
                f"{name}: read {listing(map(quoted, chosen))}, not {listing(map(quoted, unread), last='or')}.",
                Hint("You can choose another sheet.", "sheet"),
                code="sheets-not-read",
            )
        )
    return tables


def _default_sheets(heights: dict[str, int], read: Callable[[str], list[Table]], split_map: SplitMap) -> list[Table]:
    def beside(meant: list[str]) -> list[Table]:
        others = {title: partial(read, title) for title in heights if title not in meant}
        return gather({title: read(title) for title in meant}, others, split_map)

    wanted = [title for title in heights if mapped(title, split_map) != LEAVE_OUT] or list(heights)
    splits = [title for title in wanted if mapped(title, split_map) or names.split_in(title)]
    if len(splits) > 1:
        return beside(splits)
    # A lone sheet such as "Test notes" may be no table at all.
    with suppress(InputError):
        if splits and (len(tables := beside(splits)) > 1 or mapped(splits[0], split_map)):
            return tables
    return beside([max(wanted, key=heights.__getitem__)])


def open_sheet(workbook: CalamineWorkbook, title: str) -> CalamineSheet:
    with suppress(MergedCellsNotSupported):
        return workbook.get_sheet_by_name(title, load_merged_cells=True)
    return workbook.get_sheet_by_name(title, load_merged_cells=False)


def merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """None for OpenDocument, where calamine does not read them."""
    with suppress(MergedCellsNotSupported):
        return sheet.merged_cell_ranges
    return []


def _table(sheet: CalamineSheet, name: str, options: ReadOptions) -> Table:
    """A cell that is merged over several rows holds its value in the first alone, but means it for each."""
    grid = sheet.to_python(skip_empty_area=False)
    merged = []
    for (top, left), (bottom, _) in merged_ranges(sheet):
        if top < min(bottom, len(grid)) and left < len(grid[top]) and as_text(grid[top][left]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left] if any(map(as_text, row)) else ""
            merged.append(top + 1)
    table = from_grid(name, grid, options)
    if merged:
        table.notes.append(
            Note(
                f"{name}: the value of {count(len(merged), 'merged cell')} was given to every row spanned "
                f"(from row {listing(sorted(set(merged)))}).",
                code="merged-cells",
            )
        )
    return table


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
