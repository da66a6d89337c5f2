"""Where added columns go, and making room for them."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.xlsx.cells import cells_of, is_filled
from pyhighlights_core.io.xlsx.changes import LAST_COLUMN, Area
from pyhighlights_core.io.xlsx.markup import Element, LongPart, child
from pyhighlights_core.io.xlsx.patch import SheetPatch
from pyhighlights_core.wording import quoted

_NARROWEST, _WIDEST, _FILTER_BUTTON = 12, 40, 4


class NewColumns(NamedTuple):
    first: int = LAST_COLUMN + 1
    titles: tuple[str, ...] = ()
    header_row: int | None = None

    def cells(self, patch: SheetPatch) -> Iterator[tuple[tuple[int, int], object]]:
        for column, (title, values) in enumerate(patch.added.items(), self.first):
            yield from (((row, column), value) for row, value in values.items())
            if self.header_row:
                yield (self.header_row, column), title

    def adjoins(self, area: Area) -> bool:
        """Whether they carry on this table or filter: it has their header row, and ends just before them."""
        return bool(self.titles) and area.top == self.header_row and area.right == self.first - 1

    def widened(self, area: Area) -> Area:
        return area._replace(right=area.right + len(self.titles))


def place_columns(sheet: str, part: LongPart, patch: SheetPatch, tables: Iterable[Area]) -> NewColumns:
    """Right of every value, table and changed cell. A cell with a style alone, or a merged title, does not count."""
    merged = (Area.of(merge.get("ref", "")) for merge in part.frame.iterfind("{*}mergeCells/{*}mergeCell"))
    taken = [*tables, *(area for area in merged if area.bottom >= (patch.header_row or 1))]
    last = max([0, *(area.right for area in taken), *(column for _, column in patch.cells)])
    for block in part.blocks():
        for formula in block.iterfind(".//{*}f[@ref]"):
            last = max(last, Area.of(formula.get("ref")).right)
        for row in block:
            last = max([last, *(column for column, cell in cells_of(row) if column > last and is_filled(cell))])
    if last + len(patch.added) > LAST_COLUMN:
        raise InputError(
            f"Sheet {quoted(sheet)} has no room for more columns: Excel holds {LAST_COLUMN:,}. Choose another format.",
            code="over-limit",
        )
    return NewColumns(last + 1, tuple(patch.added), patch.header_row)


def show_columns(frame: Element, added: NewColumns) -> None:
    """Make them visible, and as wide as their titles."""
    columns = frame.find("{*}cols")
    if columns is None:
        frame.find("{*}sheetData").addprevious(columns := child(frame, "cols"))
    for number, title in enumerate(added.titles, added.first):
        own = next((each for each in columns if int(each.get("min")) <= number <= int(each.get("max"))), None)
        if own is None:
            own = child(columns, "col", min=str(number), max=str(number))
        for bound, other, step in ("min", "max", -1), ("max", "min", 1):
            if int(own.get(bound)) != number:
                columns.append(rest := deepcopy(own))
                rest.set(other, str(number + step))
                own.set(bound, str(number))
        width = max(float(own.get("width", 0)), min(max(len(title) + _FILTER_BUTTON, _NARROWEST), _WIDEST))
        own.attrib.update({"width": f"{width:g}", "customWidth": "1"})
        own.attrib.pop("hidden", None)
    columns[:] = sorted(columns, key=lambda each: int(each.get("min")))
