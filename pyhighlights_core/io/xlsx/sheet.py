"""One sheet with the parts that belong to it."""

from itertools import chain

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.xlsx.cells import cell_value
from pyhighlights_core.io.xlsx.changes import LAST_COLUMN, LAST_ROW, Area, Changes
from pyhighlights_core.io.xlsx.comments import move_comments, move_shapes
from pyhighlights_core.io.xlsx.drawings import move_drawings, patch_chart
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import LongPart, parse, serialize
from pyhighlights_core.io.xlsx.new_columns import NewColumns, place_columns, show_columns
from pyhighlights_core.io.xlsx.package import Package
from pyhighlights_core.io.xlsx.patch import SheetPatch
from pyhighlights_core.io.xlsx.rows import follow_rows, patch_rows
from pyhighlights_core.io.xlsx.sheet_ranges import grow_filter, move_rules, patch_frame
from pyhighlights_core.io.xlsx.strings import SharedStrings
from pyhighlights_core.io.xlsx.tables import patch_table, row_to_keep
from pyhighlights_core.wording import quoted


class Sheet:
    """It need have no patch of its own for its formulas to follow another sheet's rows.

    Attributes:
        grown_filter: The range of its filter, before rows are removed, if that took in new columns or rows.
    """

    def __init__(self, package: Package, name: str, part: str, has_cells: bool) -> None:
        self._package, self._part = package, part
        self.name, self.has_cells = name, has_cells
        self.patched = False
        self.changes, self.added = Changes(), NewColumns()
        self.grown_filter: Area | None = None
        self._new_rows: set[int] = set()

    def plan(self, patch: SheetPatch) -> None:
        tables = [parse(self._package.read(part)) for part in self._parts("table")]
        if patch.added:
            self.added = place_columns(self.name, self._rows(), patch, (Area.of(t.get("ref", "")) for t in tables))
        removed = {self._checked(row)[0] for row in patch.removed}
        # A new column's empty value needs no cell.
        added = ((place, value) for place, value in self.added.cells(patch) if value is not None)
        cells = (
            (self._checked(*place), cell_value(value, self.name, place[0]))
            for place, value in chain(patch.cells.items(), added)
            if place[0] not in removed
        )
        self.changes = Changes(cells, removed, filter(None, (row_to_keep(table, removed) for table in tables)))
        self.patched = True

    def apply(self, formulas: Formulas, strings: SharedStrings) -> None:
        if self.has_cells:
            self._apply_to_cells(formulas, strings)
        package, changes = self._package, self.changes
        for part in self._parts("table"):
            with package.editing(part) as root:
                patch_table(self.name, root, changes, self.added, self._new_rows, formulas)
        for drawing in self._parts("drawing"):
            for part in package.parts_of(drawing, "chart", "chartEx"):
                with package.editing(part) as root:
                    patch_chart(self.name, root, formulas)
        if formulas.rows_removed or changes.emptied:
            self._move_attachments(formulas)

    def _apply_to_cells(self, formulas: Formulas, strings: SharedStrings) -> None:
        part = self._rows()
        frame, before = part.frame, serialize(part.frame)
        if self.patched:
            self._new_rows = patch_rows(self.name, part, self.changes, self.added, formulas, strings)
            if self.added.titles:
                show_columns(frame, self.added)
            self.grown_filter = grow_filter(frame, self.added, self._new_rows)
            self._package.unlink(self._part, patch_frame(self.name, frame, self.changes, formulas))
        changed = self.patched or follow_rows(self.name, part, formulas, strings)
        if formulas.rows_removed:
            move_rules(self.name, frame, self.changes, formulas)
            move_drawings(self.name, frame, self.changes, formulas)
        if changed or serialize(frame) != before:
            self._package.write(self._part, *part.pieces())

    def _move_attachments(self, formulas: Formulas) -> None:
        package, changes = self._package, self.changes
        for part in self._parts("drawing", "ctrlProp"):
            with package.editing(part) as root:
                move_drawings(self.name, root, changes, formulas)
        for part in self._parts("vmlDrawing"):
            package.write(part, move_shapes(self.name, package.read(part), changes, formulas))
        # Each thread also has a plain comment, for older programs, so only those are counted.
        for part in self._parts("threadedComment"):
            with package.editing(part) as root:
                move_comments(root, changes)
        for part in self._parts("comments"):
            with package.editing(part) as root:
                for _ in range(move_comments(root, changes)):
                    formulas.report.add("comments-removed")
        for part in self._parts("pivotTable"):
            with package.editing(part) as root:
                for location in root.iterfind("{*}location[@ref]"):
                    area = Area.of(location.get("ref"))
                    top = changes.position(area.top)
                    location.set("ref", str(area._replace(top=top, bottom=top + area.bottom - area.top)))

    def _parts(self, *kinds: str) -> list[str]:
        return self._package.parts_of(self._part, *kinds)

    def _rows(self) -> LongPart:
        return LongPart(self._package.read(self._part), "sheetData", "row")

    def _checked(self, row: int, column: int = 1) -> tuple[int, int]:
        if not (0 < row <= LAST_ROW and 0 < column <= LAST_COLUMN):
            raise InputError(
                f"Sheet {quoted(self.name)} has no row {row:,}, column {column:,}: "
                f"Excel holds {LAST_ROW:,} rows and {LAST_COLUMN:,} columns. Choose another format.",
                code="over-limit",
            )
        return int(row), int(column)
