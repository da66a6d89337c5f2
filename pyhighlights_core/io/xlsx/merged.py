"""Merged cells. One that spans several rows holds its value in the first alone, but means it for each."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass

from pyhighlights_core.io.xlsx.cells import cell_at, cells_of, copy_cell, drop_formula, has_value, is_filled
from pyhighlights_core.io.xlsx.changes import Area, Changes
from pyhighlights_core.io.xlsx.markup import Element, child, discard
from pyhighlights_core.io.xlsx.report import Report


@dataclass
class _Merge:
    area: Area
    split: bool
    value: Element | None = None
    """Its first cell, while rows below are still to get it."""


class MergedCells:
    """Takes a sheet's rows from the top in `before_edits`; `finish` then lists what is still merged."""

    def __init__(self, sheet: str, frame: Element, changes: Changes, report: Report) -> None:
        self._sheet, self._changes, self._report = sheet, changes, report
        self._merges: dict[Element, _Merge] = {}
        self._starting: dict[int, list[_Merge]] = defaultdict(list)
        self._open: list[_Merge] = []
        for element in frame.iterfind("{*}mergeCells/{*}mergeCell"):
            top, left, bottom, right = area = Area.of(element.get("ref", ""))
            # In one row, the first cell can change under the merge. Any other would be hidden by it.
            split = changes.edits(top, left + (top == bottom), bottom, right)
            self._merges[element] = merge = _Merge(area, split)
            if top < bottom and (split or top in changes.removed or top in changes.emptied):
                self._starting[top].append(merge)

    def before_edits(self, number: int, row: Element) -> None:
        """Give the value to each row of a merge that is split, and to the next row of one whose first goes."""
        if self._open:
            self._open = [merge for merge in self._open if merge.value is not None and merge.area.bottom >= number]
            stays = number not in self._changes.removed and number not in self._changes.emptied
            # The reader gives a blank row no value, and with one it would be a row of the table.
            if stays and any(has_value(cell) for _, cell in cells_of(row)):
                for merge in self._open:
                    copy_cell(merge.value, cell_at(row, number, merge.area.left))
                    if not merge.split:
                        merge.area, merge.value = merge.area._replace(top=number), None
        for merge in self._starting.pop(number, ()):
            first = dict(cells_of(row)).get(merge.area.left)
            if first is not None and is_filled(first):
                merge.value = deepcopy(first)
                if merge.split:
                    drop_formula(merge.value)
                self._open.append(merge)

    def finish(self) -> None:
        for element, merge in self._merges.items():
            area, parent = self._changes.area(merge.area), element.getparent()
            if area and merge.split:
                self._report.add("cells-unmerged", f"{self._sheet}!{area}")
                for row in self._still_merged_across(merge.area):
                    child(parent, "mergeCell", ref=str(area._replace(top=row, bottom=row)))
            if area is None or merge.split or area[:2] == area[2:]:
                discard(element)
            else:
                element.set("ref", str(area))
        if self._merges and parent.get("count"):
            parent.set("count", str(len(parent)))

    def _still_merged_across(self, area: Area) -> list[int]:
        """The new numbers of the rows in which the columns of a split merge stay joined."""
        changes, rows = self._changes, range(area.top, area.bottom + 1) if area.left < area.right else ()
        kept = (row for row in rows if row not in changes.removed)
        return [changes.position(row) for row in kept if not changes.edits(row, area.left + 1, row, area.right)]
