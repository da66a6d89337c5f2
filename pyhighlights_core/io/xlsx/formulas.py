"""Makes formulas follow their rows, as deleting rows in a spreadsheet does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyhighlights_core.io.xlsx.changes import LAST_ROW, Area, Changes
from pyhighlights_core.io.xlsx.references import Edit, Reference, edited, outline, translated
from pyhighlights_core.io.xlsx.report import Report


class Followed(NamedTuple):
    formula: str
    stale: bool
    """Its result may differ now."""
    fault: str | None
    """The code of what the user has to look at."""


class Formulas:
    """The changes to all sheets of a workbook, as its formulas meet them."""

    def __init__(self, sheets: Sequence[str], changes: Mapping[str, Changes], report: Report) -> None:
        self.report = report
        self._order = {sheet.lower(): index for index, sheet in enumerate(sheets)}
        self._changes = {sheet.lower(): change for sheet, change in changes.items()}
        self.rows_removed = any(change.removed for change in changes.values())

    def changes(self, sheet: str) -> Changes | None:
        return self._changes.get(sheet.lower())

    def moved(self, formula: str, sheet: str, place: str, slide: int | None = None) -> str:
        """`follow`, with any fault reported as at `place`."""
        followed = self.follow(formula, sheet, slide)
        if followed.fault:
            self.report.add(followed.fault, place)
        return followed.formula

    def moved_rule(self, formula: str, sheet: str, areas: Sequence[Area], place: str) -> str:
        """A formula that is written for the top left cell of `areas`, and holds for all of them. Some must stay."""
        changes = self.changes(sheet) or Changes()
        kept = [area for area in areas if changes.area(area)]
        top = changes.next_kept(min(area.top for area in kept))
        across = min(area.left for area in kept) - min(area.left for area in areas)
        formula = translated(formula, top - min(area.top for area in areas), across)
        one_row = len({row for area in areas for row in (area.top, area.bottom)}) == 1
        return self.moved(formula, sheet, place, None if one_row else changes.position(top) - top)

    def follow(self, formula: str, sheet: str, slide: int | None = None) -> Followed:
        """A formula that stands on `sheet`.

        With `slide`, it serves many cells, so a relative row is a distance from each, not one row to follow. Those
        on its own sheet then move by `slide`.
        """
        references, stale, opaque = outline(formula)
        fault = "references-not-followed" if opaque and self.rows_removed else None
        own = sheet.lower()
        edits: list[Edit] = []
        for reference in references:
            target = reference.sheet_in(formula, own)
            changes = self._changes.get(target)
            if changes is None:
                if ":" in target and (spanned := self._spanned(target)):
                    stale = True
                    fault = fault or ("references-not-followed" if any(each.removed for each in spanned) else None)
                continue
            rows = reference.rows_in(formula)
            if rows is None:
                stale = True
                continue
            top, bottom = (min(rows), max(rows)) if rows else (1, LAST_ROW)
            stale = stale or changes.touches(top, reference.left, bottom, reference.right)
            if not rows or not changes.removed:
                continue
            new: tuple[int, ...] | None
            if slide is None or all(row.absolute for row in reference.rows):
                span = changes.span(top, bottom)
                new = span and (span if rows[0] == top else span[::-1])
            else:
                new = _slid(reference, rows, changes, slide if target == own else 0)
            if new:
                edits += [(at.start, at.end, str(row)) for at, row in zip(reference.rows, new, strict=False)]
            else:
                # Without its sheet: LibreOffice cannot read Sheet1!#REF!, which Excel would write.
                edits.append((reference.start, reference.end, "#REF!"))
                fault = "references-broken"
        return Followed(edited(formula, edits) if edits else formula, stale, fault)

    def may_move(self, formula: str, sheet: str) -> bool:
        """Whether it refers to a sheet that loses rows."""
        targets = (self._changes.get(each.sheet_in(formula, sheet.lower())) for each in outline(formula).references)
        return any(changes and changes.removed for changes in targets)

    def _spanned(self, sheets: str) -> list[Changes]:
        """The changes within "first:last"."""
        ends = [self._order.get(name, -1) for name in sheets.split(":")]
        return [each for name, each in self._changes.items() if 0 <= min(ends) <= self._order[name] <= max(ends)]


def _slid(reference: Reference, rows: list[int], changes: Changes, slide: int) -> tuple[int, ...]:
    new = []
    for row, at in zip(rows, reference.rows, strict=True):
        if not at.absolute:
            new.append((row + slide - 1) % LAST_ROW + 1)
        elif row > min(rows):
            new.append((changes.span(1, row) or (1, 1))[1])
        else:
            new.append(changes.position(row))
    return tuple(new)
