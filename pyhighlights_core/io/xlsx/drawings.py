"""Pictures, charts and controls: where they lie, and the cells that they show."""

from pyhighlights_core.io.xlsx.cells import escaped
from pyhighlights_core.io.xlsx.changes import LAST_ROW, Changes
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element, child, local_name
from pyhighlights_core.io.xlsx.references import outline

_LINKS = ("textlink", "linkedCell", "listFillRange", "fmlaLink", "fmlaRange", "fmlaGroup", "fmlaTxbx")
_CACHES = ("{*}numCache", "{*}strCache", "{*}multiLvlStrCache", "{*}dlblRangeCache")


def move_drawings(sheet: str, root: Element, changes: Changes, formulas: Formulas) -> None:
    """In a drawing, a control's properties, or the sheet itself, which places its controls."""
    for start in root.iter("{*}from") if changes.removed else ():
        if _move_anchor(start.getparent(), changes):
            formulas.report.add("drawings-kept", f"on {sheet}")
    for element in root.iter("{*}sp", "{*}controlPr", "{*}formControlPr"):
        for name in filter(element.get, _LINKS):
            element.set(name, formulas.moved(element.get(name), sheet, f"a drawing on {sheet}"))


def _move_anchor(anchor: Element, changes: Changes) -> bool:
    """True if every row under it goes. It then keeps its size, where a spreadsheet would flatten or delete it."""
    corners = [(corner, row) for corner in anchor if (row := corner.find("{*}row")) is not None]
    behaviour = anchor.get("editAs", "twoCell" if local_name(anchor) == "twoCellAnchor" else "oneCell")
    if not corners or behaviour == "absolute":
        return False
    top, bottom = int(corners[0][1].text) + 1, int(corners[-1][1].text) + 1
    # One that ends at the top edge of a row does not lie on that row.
    last = bottom - (bottom > top and corners[-1][0].findtext("{*}rowOff") == "0")
    orphaned = changes.span(top, last) is None
    for corner, row in corners:
        old = int(row.text) + 1
        if behaviour == "twoCell" and not orphaned:
            row.text = str(changes.position(old) - 1)
            for offset in corner.iterchildren("{*}rowOff") if old in changes.removed else ():
                offset.text = "0"
        else:
            row.text = str(changes.position(top) + old - top - 1)
    return orphaned and local_name(anchor) != "anchor"


def patch_chart(sheet: str, chart: Element, formulas: Formulas) -> None:
    """A chart keeps a copy of its cells, which viewers draw from. That changes with them."""
    for source in list(chart.iter("{*}f", "{*}sqref")):
        if old := source.text:
            source.text = formulas.moved(old, "", f"a chart on {sheet}")
            if formulas.follow(old, "").stale and outline(old).references:
                for cache in list(source.itersiblings(*_CACHES)):
                    if not _patch_cache(cache, old, formulas):
                        cache.getparent().remove(cache)


def _patch_cache(cache: Element, source: str, formulas: Formulas) -> bool:
    """False unless its points are the cells of one column or row, one for one."""
    reference, *others = outline(source).references
    rows, changes = reference.rows_in(source) or [1, LAST_ROW], formulas.changes(reference.sheet_in(source, ""))
    top, bottom, width = min(rows), max(rows), reference.right - reference.left + 1
    size = cache.find("{*}ptCount")
    if others or changes is None or size is None or local_name(cache) == "multiLvlStrCache":
        return False
    kept = changes.span(top, bottom)
    if not kept or (top < bottom and width > 1) or int(size.get("val")) != (bottom - top + 1) * width:
        return False
    size.set("val", str((kept[1] - kept[0] + 1) * width))
    for point in cache.findall("{*}pt"):
        down, across = divmod(int(point.get("idx")), width)
        row, column, cells = top + down, reference.left + across, changes.cells.get(top + down, {})
        if column in cells:
            value = cells[column]
            del point[:]
            if value is not None and (type(value) in (int, float) or local_name(cache) != "numCache"):
                child(point, "v").text = escaped(str(value))
        if row in changes.removed or row in changes.emptied or not len(point):
            cache.remove(point)
        else:
            point.set("idx", str((changes.position(row) - kept[0]) * width + across))
    return True
