"""The formulas in a sheet's cells, among them those that several cells have in common: shared and array formulas."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy

from openpyxl.utils import column_index_from_string

from pyhighlights_core.io.xlsx.cells import DIGITS, cell_at, cells_of, drop_formula
from pyhighlights_core.io.xlsx.changes import Area, Changes, address
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element, LongPart
from pyhighlights_core.io.xlsx.references import translated


class CellFormulas:
    """Takes a sheet's rows from the top: each in `before_edits`, and those that stay in `after_edits`.

    Attributes:
        changed: Whether a formula was rewritten.
        arriving: By row, the cells whose array formula moves there, since its first row goes.
    """

    def __init__(self, sheet: str, part: LongPart, changes: Changes, formulas: Formulas) -> None:
        self._sheet, self._changes, self._formulas = sheet, changes, formulas
        self.changed = False
        self.arriving: dict[int, list[tuple[int, Element]]] = defaultdict(list)
        # By its index, a shared formula with the cell that it is written for, and whether each cell needs its own.
        self._shared: dict[str, tuple[str, Area, bool]] = {}
        # By first row, the array formulas that give way to their results.
        self._overwritten: dict[int, list[Area]] = defaultdict(list)
        self._open: list[Area] = []
        for block in part.blocks(b"ref"):
            for formula in block.iterfind(".//{*}f[@ref]"):
                self._survey(formula, formula.getparent())

    def _survey(self, formula: Element, cell: Element) -> None:
        changes, area = self._changes, Area.of(formula.get("ref"))
        if formula.get("t") == "shared":
            if formula.text:
                home = Area.of(cell.get("r") or address(area.top, area.left))
                moves = bool(changes.removed) or self._formulas.may_move(formula.text, self._sheet)
                self._shared[formula.get("si")] = formula.text, home, moves or changes.touches(*home)
        elif (kept := changes.area(area)) and area[:2] != area[2:]:
            if changes.edits(*area) or any(area.top <= row <= area.bottom for row in changes.emptied):
                self._overwritten[area.top].append(area)
                self._formulas.report.add("arrays-overwritten", f"{self._sheet}!{kept}")
            elif area.top in changes.removed:
                self.arriving[changes.next_kept(area.top)].append((area.left, deepcopy(cell)))

    def before_edits(self, number: int, row: Element) -> None:
        """Free its cells from the formulas that they have in common with cells that change."""
        for column, formula in _formulas_of(row) if self._shared else ():
            if formula.get("t") == "shared" and (shared := self._shared.get(formula.get("si"))):
                text, home, split = shared
                if split:
                    formula.text = translated(text, number - home.top, column - home.left)
                    for name in ("t", "si", "ref"):
                        formula.attrib.pop(name, None)
                    self.changed = True
        if self._overwritten or self._open:
            self._open = [area for area in self._open if area.bottom >= number]
            self._open += self._overwritten.pop(number, [])
            for column, cell in cells_of(row):
                if any(area.left <= column <= area.right for area in self._open):
                    drop_formula(cell)
        for column, source in self.arriving.pop(number, ()):
            cell = cell_at(row, number, column)
            cell[:] = [source.find("{*}f"), *cell.findall("{*}v")]
            if source.get("cm"):
                cell.set("cm", source.get("cm"))

    def after_edits(self, number: int, row: Element) -> None:
        """Make its formulas follow their rows."""
        report = self._formulas.report
        for column, formula in _formulas_of(row):
            text, kind = formula.text or "", formula.get("t")
            shared = self._shared.get(formula.get("si")) if kind == "shared" else None
            if shared:
                text = translated(shared[0], number - shared[1].top, column - shared[1].left)
            new, stale, fault = self._formulas.follow(text, self._sheet)
            if new != text:
                formula.text, self.changed = new, True
            if kind in ("array", "dataTable"):
                stale |= self._move_range(formula)
            for code in filter(None, (fault, "formulas-stale" if stale else None)):
                report.add(code, f"{self._sheet}!{address(self._changes.position(number), column)}")

    def _move_range(self, formula: Element) -> bool:
        """Of an array formula or a what-if table. True if its results may differ."""
        old = formula.get("ref", "")
        if new := self._changes.areas(old):
            formula.set("ref", new)
        for name, deleted in ("r1", "del1"), ("r2", "del2"):
            if source := formula.get(name):
                moved = self._changes.areas(source)
                formula.attrib.update({name: moved} if moved else {deleted: "1"})
        return formula.get("t") == "dataTable" or bool(old and self._changes.touches(*Area.of(old)))


def _formulas_of(row: Element) -> Iterator[tuple[int, Element]]:
    columns: dict[Element, int] = {}
    for formula in list(row.iter("{*}f")):
        cell = formula.getparent()
        if place := cell.get("r"):
            yield column_index_from_string(place.rstrip(DIGITS)), formula
        else:
            columns = columns or {other: column for column, other in cells_of(row)}
            yield columns[cell], formula
