"""What a sheet says of its rows outside them: filters, rules, links, page breaks and the like."""

from collections.abc import Collection
from itertools import count

from pyhighlights_core.io.xlsx.changes import Area, Changes, address
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element, discard, local_name, relationship_id
from pyhighlights_core.io.xlsx.new_columns import NewColumns

# By element, the attribute with the cells that it is about. It goes when they do.
_RANGES = {
    "autoFilter": "ref",
    "sortState": "ref",
    "sortCondition": "ref",
    "hyperlink": "ref",
    "protectedRange": "sqref",
    "ignoredError": "sqref",
    "cellWatch": "r",
}
_RULES = ("conditionalFormatting", "dataValidation", "sparkline")


def move_ranges(root: Element, changes: Changes) -> None:
    """In a sheet or a table."""
    for element in list(root.iter(*(f"{{*}}{name}" for name in _RANGES))):
        if element.get(name := _RANGES[local_name(element)]) or element.find("{*}sqref") is not None:
            _move(element, name, changes)


def _move(element: Element, attribute: str, changes: Changes) -> bool:
    """False if it went. The extensions of Excel 2010 hold their cells in a child, not an attribute."""
    holder = element.find("{*}sqref")
    areas = changes.areas(element.get(attribute, "") if holder is None else holder.text or "")
    if not areas:
        discard(element)
    elif holder is None:
        element.set(attribute, areas)
    else:
        holder.text = areas
    return bool(areas)


def move_rules(sheet: str, frame: Element, changes: Changes, formulas: Formulas) -> None:
    """Conditional formats, validations, sparklines and links, which may also refer to another sheet's rows."""
    for rule in list(frame.iter(*(f"{{*}}{name}" for name in _RULES))):
        areas = [Area.of(word) for word in (rule.get("sqref") or rule.findtext("{*}sqref") or "").split()]
        if not areas or not _move(rule, "sqref", changes):
            continue
        place = f"a rule on {sheet}"
        for formula in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
            if formula.text and formula.text.strip():
                formula.text = formulas.moved_rule(formula.text, sheet, areas, place)
        for threshold in rule.iterfind(".//{*}cfvo[@val]"):
            threshold.set("val", formulas.moved(threshold.get("val"), sheet, place))
    for dates in frame.iterfind(".//{*}sparklineGroup/{*}f"):
        dates.text = formulas.moved(dates.text or "", sheet, f"a sparkline on {sheet}")
    for link in frame.iterfind("{*}hyperlinks/{*}hyperlink[@location]"):
        if not relationship_id(link):  # With one, the location is in another file.
            link.set("location", formulas.moved(link.get("location"), sheet, f"a link on {sheet}"))


def patch_frame(sheet: str, frame: Element, changes: Changes, formulas: Formulas) -> set[str | None]:
    """Returns the ids of the relationships that only removed links used."""
    links = frame.findall("{*}hyperlinks/{*}hyperlink")
    for link in links:
        area = Area.of(link.get("ref", ""))
        if area[:2] == area[2:] and area.top in changes.emptied:
            discard(link)
        elif changes.edits(*area):
            link.attrib.pop("display", None)  # A copy of the old text.
            formulas.report.add("links-kept", f"{sheet}!{changes.area(area)}")
    if changes.removed:
        move_ranges(frame, changes)
        _move_breaks(frame, changes)
        _move_views(frame, changes)
    for dimension in frame.iterfind("{*}dimension[@ref]"):
        dimension.set("ref", str(changes.area(_with_cells(Area.of(dimension.get("ref")), changes)) or "A1"))
    return set(map(relationship_id, links)) - set(map(relationship_id, frame.iter("{*}hyperlink")))


def grow_filter(frame: Element, added: NewColumns, new_rows: Collection[int]) -> Area | None:
    """The range of the sheet's filter, if it took in new columns or rows."""
    for element in frame.iterfind("{*}autoFilter[@ref]"):
        area = Area.of(element.get("ref"))
        grown = lengthened(added.widened(area) if added.adjoins(area) else area, new_rows)
        if grown != area:
            grow(element, area, grown)
            return grown
    return None


def lengthened(area: Area, new_rows: Collection[int]) -> Area:
    """With those of `new_rows` that follow it without a gap."""
    return area._replace(bottom=next(row for row in count(area.bottom) if row + 1 not in new_rows))


def grow(root: Element, old: Area, new: Area) -> None:
    """A filter or table, with the range that it sorts. Else sorting would part the new cells from their rows."""
    for element in root.iter("{*}table", "{*}autoFilter", "{*}sortState", "{*}sortCondition"):
        if element.get("ref"):
            area = Area.of(element.get("ref"))
            wider = area.right == old.right and local_name(element) != "sortCondition"
            area = area._replace(right=new.right) if wider else area
            element.set("ref", str(area._replace(bottom=new.bottom) if area.bottom == old.bottom else area))


def _with_cells(area: Area, changes: Changes) -> Area:
    rows = [area.top, area.bottom, *changes.cells]
    columns = {area.left, area.right, *(column for cells in changes.cells.values() for column in cells)}
    return Area(min(rows), min(columns), max(rows), max(columns))


def _move_breaks(frame: Element, changes: Changes) -> None:
    for breaks in list(frame.iter("{*}rowBreaks")):
        taken = {0}
        for page_break in list(breaks):
            # Its id is the number of rows above it.
            above = changes.position(int(page_break.get("id", 0)) + 1) - 1
            page_break.set("id", str(above))
            if above in taken:
                discard(page_break)
            taken.add(above)
        if breaks.get("manualBreakCount"):
            breaks.set("manualBreakCount", str(sum(each.get("man") in ("1", "true") for each in breaks)))


def _move_views(frame: Element, changes: Changes) -> None:
    for view in frame.iter("{*}sheetView", "{*}pane"):
        frozen = int(float(view.get("ySplit", 0))) if view.get("state", "").startswith("frozen") else 0
        if frozen:
            frozen = max(changes.position(frozen + 1) - 1, 1)
            view.set("ySplit", str(frozen))
        if view.get("topLeftCell"):
            corner = Area.of(view.get("topLeftCell"))
            view.set("topLeftCell", address(max(changes.position(corner.top), frozen + 1), corner.left))
