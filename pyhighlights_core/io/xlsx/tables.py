"""Excel's tables. One whose range or titles disagree with its cells makes Excel call the file damaged."""

from collections.abc import Collection

from pyhighlights_core.io.xlsx.cells import escaped
from pyhighlights_core.io.xlsx.changes import Area, Changes
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element, child, discard
from pyhighlights_core.io.xlsx.new_columns import NewColumns
from pyhighlights_core.io.xlsx.sheet_ranges import grow, lengthened, move_ranges

_TITLE_CHARACTERS = 255


def body_of(table: Element) -> Area:
    """Without its header and totals."""
    area = Area.of(table.get("ref", ""))
    header, totals = int(table.get("headerRowCount", 1)), int(table.get("totalsRowCount", 0))
    return area._replace(top=area.top + header, bottom=area.bottom - totals)


def row_to_keep(table: Element, removed: Collection[int]) -> int | None:
    """A table needs a row. If all are to go, this one stays, emptied."""
    body = body_of(table)
    return body.top if body.top <= body.bottom and all(r in removed for r in range(body.top, body.bottom + 1)) else None


def patch_table(
    sheet: str, table: Element, changes: Changes, added: NewColumns, new_rows: Collection[int], formulas: Formulas
) -> None:
    name, body = table.get("displayName", ""), body_of(table)
    if body.top in changes.emptied:
        formulas.report.add("table-emptied", name)
    if formulas.rows_removed and changes.area(body):
        for formula in table.iter("{*}calculatedColumnFormula"):
            formula.text = formulas.moved_rule(formula.text or "", sheet, [body], name)
        for formula in table.iter("{*}totalsRowFormula"):
            formula.text = formulas.moved(formula.text or "", sheet, name)
    if _give_up_changed_ends(table, body, changes):
        formulas.report.add("table-shortened", name)
    _add_columns(table, changes, added)
    area = Area.of(table.get("ref"))
    if area.bottom + 1 in new_rows and area.bottom == body.bottom:
        grow(table, area, lengthened(area, new_rows))
    if changes.removed:
        table.set("ref", changes.areas(table.get("ref")))
        move_ranges(table, changes)


def _give_up_changed_ends(table: Element, body: Area, changes: Changes) -> bool:
    """A header or totals row that is changed or removed leaves the table. Its columns keep their names for formulas."""
    old = area = Area.of(table.get("ref"))
    if area.top < body.top and changes.touches(*area._replace(bottom=body.top - 1)):
        area = area._replace(top=body.top)
        table.set("headerRowCount", "0")
        for element in table.findall("{*}autoFilter"):
            discard(element)
    if area.bottom > body.bottom and changes.touches(*area._replace(top=body.bottom + 1)):
        area = area._replace(bottom=body.bottom)
        del table.attrib["totalsRowCount"]
    if area != old:
        table.set("ref", str(area))
    return area != old


def _add_columns(table: Element, changes: Changes, added: NewColumns) -> None:
    """Unless a query fills the table, or a title could not be a column's name."""
    area, body, columns = Area.of(table.get("ref")), body_of(table), table.find("{*}tableColumns")
    if not added.adjoins(area) or area.top == body.top or table.get("tableType", "worksheet") != "worksheet":
        return
    names = [column.get("name", "").lower() for column in columns] + [title.lower() for title in added.titles]
    plain = all(0 < len(title) <= _TITLE_CHARACTERS and title.isprintable() for title in added.titles)
    in_totals = changes.edits(body.bottom + 1, added.first, area.bottom, added.widened(area).right)
    if not plain or in_totals or len(set(names)) < len(names):
        return
    for number, title in enumerate(added.titles, max(int(column.get("id")) for column in columns) + 1):
        child(columns, "tableColumn", id=str(number), name=escaped(title))
    columns.set("count", str(len(columns)))
    grow(table, area, added.widened(area))
