"""Applies the changes to a sheet's rows, in one pass from the top."""

from collections.abc import Iterator

from pyhighlights_core.io.xlsx.cell_formulas import CellFormulas
from pyhighlights_core.io.xlsx.cells import DIGITS, cell_at, cells_of, clear, has_formula, is_filled, set_value
from pyhighlights_core.io.xlsx.changes import LAST_COLUMN, Changes, address
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element, LongPart, child
from pyhighlights_core.io.xlsx.merged import MergedCells
from pyhighlights_core.io.xlsx.new_columns import NewColumns
from pyhighlights_core.io.xlsx.report import Report
from pyhighlights_core.io.xlsx.strings import SharedStrings


def follow_rows(sheet: str, part: LongPart, formulas: Formulas, strings: SharedStrings) -> bool:
    """For a sheet with no patch of its own. True if one of its formulas changed."""
    cell_formulas = CellFormulas(sheet, part, Changes(), formulas)
    for block, rows in _numbered(part, []):
        for number, row in rows:
            cell_formulas.before_edits(number, row)
            cell_formulas.after_edits(number, row)
        strings.after(block)
        part.keep(block)
    return cell_formulas.changed


def patch_rows(
    sheet: str, part: LongPart, changes: Changes, added: NewColumns, formulas: Formulas, strings: SharedStrings
) -> set[int]:
    """Returns the rows that were blank, and now hold values."""
    cell_formulas = CellFormulas(sheet, part, changes, formulas)
    merged = MergedCells(sheet, part.frame, changes, formulas.report)
    editor = _Editor(sheet, part.frame, changes, added, formulas.report, strings)
    for block, rows in _numbered(part, sorted({*changes.cells, *cell_formulas.arriving}, reverse=True)):
        strings.before(block)
        for number, row in rows:
            cell_formulas.before_edits(number, row)
            merged.before_edits(number, row)
            if number in changes.removed:
                block.remove(row)
                continue
            editor.edit(number, row)
            cell_formulas.after_edits(number, row)
            _renumber(row, number, changes.position(number))
        strings.after(block, changed=True)
        part.keep(block)
    merged.finish()
    return editor.new_rows


def _numbered(part: LongPart, needed: list[int]) -> Iterator[tuple[Element, list[tuple[int, Element]]]]:
    """Each block with its rows by number. Those of `needed`, which runs from the bottom up, are made if missing."""
    number = 0
    for block in part.blocks():
        rows = []
        for row in block.findall("{*}row"):
            number = int(row.get("r") or number + 1)
            while needed and needed[-1] <= number:
                if (missing := needed.pop()) < number:
                    row.addprevious(new := child(block, "row", r=str(missing)))
                    rows.append((missing, new))
            rows.append((number, row))
        yield block, rows
    block = part.block()
    yield block, [(missing, child(block, "row", r=str(missing))) for missing in reversed(needed)]


def _renumber(row: Element, old: int, new: int) -> None:
    row.set("r", number := str(new))
    for cell in row if new != old else ():
        if place := cell.get("r"):
            cell.set("r", place.rstrip(DIGITS) + number)


class _Editor:
    def __init__(
        self, sheet: str, frame: Element, changes: Changes, added: NewColumns, report: Report, strings: SharedStrings
    ) -> None:
        self._sheet, self._changes, self._added, self._report = sheet, changes, added, report
        self._strings = strings
        self._column_styles = {
            column: columns.get("style")
            for columns in frame.iterfind("{*}cols/{*}col[@style]")
            for column in range(int(columns.get("min")), min(int(columns.get("max")), LAST_COLUMN) + 1)
        }
        self._last = 0
        self.new_rows: set[int] = set()

    def edit(self, number: int, row: Element) -> None:
        if number <= self._last:
            raise ValueError("The rows are out of order.")
        self._last = number
        if number in self._changes.emptied:
            for _, cell in cells_of(row):
                clear(cell)
        values = self._changes.cells.get(number, {})
        if any(value is not None for value in values.values()) and not any(map(is_filled, row)):
            self.new_rows.add(number)
        for column, value in values.items():
            # A cell that the file leaves out shows the style of its row, or else of its column.
            style = row.get("s") if row.get("customFormat") in ("1", "true") else self._column_styles.get(column)
            cell = cell_at(row, number, column, style)
            if len(cell):
                place = f"{self._sheet}!{address(self._changes.position(number), column)}"
                if has_formula(cell):
                    self._report.add("formulas-overwritten", place)
                elif value is not None:
                    self._strings.replacing(cell, place)
            if column >= self._added.first:
                self._style_added(number, row, column, cell, value)
            set_value(cell, value)

    def _style_added(self, number: int, row: Element, column: int, cell: Element, value: object) -> None:
        if number == self._added.header_row:
            titles = [title for other, title in cells_of(row) if other < column and is_filled(title)]
            if titles:
                cell.set("s", titles[-1].get("s", "0"))
        elif not isinstance(value, str):
            cell.attrib.pop("s", None)  # A format left over in an unused column could show a number as a date.
