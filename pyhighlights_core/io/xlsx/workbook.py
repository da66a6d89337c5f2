"""Applies patches to the sheets, and then to what the workbook as a whole knows of them."""

from collections.abc import Mapping

from openpyxl.utils import absolute_coordinate, quote_sheetname

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.xlsx.changes import Area
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element, child, parse, relationship_id
from pyhighlights_core.io.xlsx.package import Package
from pyhighlights_core.io.xlsx.patch import SheetPatch
from pyhighlights_core.io.xlsx.report import Report
from pyhighlights_core.io.xlsx.sheet import Sheet
from pyhighlights_core.io.xlsx.strings import SharedStrings
from pyhighlights_core.wording import listing, quoted

_WITH_CELLS = ("worksheet", "xlMacrosheet", "xlIntlMacrosheet")


def apply_patches(package: Package, patches: Mapping[str, SheetPatch]) -> Report:
    main = package.workbook()
    if main is None:
        raise ValueError("It is no workbook in XML.")
    sheets = _sheets(package, main)
    patchable = {sheet.name: sheet for sheet in sheets.values() if sheet.has_cells}
    for name, patch in patches.items():
        if name not in patchable:
            text = f"There is no sheet {quoted(name)}, only {listing(map(quoted, patchable), 20)}."
            raise InputError(text, code="missing-sheet")
        patchable[name].plan(patch)

    report = Report()
    strings = SharedStrings(report)
    changes = {name: patchable[name].changes for name in patches}
    formulas = Formulas([sheet.name for sheet in sheets.values()], changes, report)
    for sheet in sheets.values():
        sheet.apply(formulas, strings)
    for part in package.parts_of(main, "sharedStrings"):
        strings.erase_released(package, part)
    for part in package.parts_of(main, "pivotCacheDefinition"):
        with package.editing(part) as root:
            _move_pivot_source(root, formulas)
    with package.editing(main) as root:
        _move_names(root, sheets, formulas)
        if report.counts["formulas-stale"]:
            _recalculate_on_load(root)

    lost_formulas = report.counts["formulas-overwritten"] or report.counts["arrays-overwritten"]
    for link in package.relationships(main):
        # It lists the cells with formulas. Excel refuses a wrong one, and builds a missing one anew.
        if link.kind == "calcChain" and (
            lost_formulas or any(each.removed or each.emptied for each in changes.values())
        ):
            package.delete(main, link)
        elif link.kind == "revisionHeaders":
            report.add("history-kept")
    if package.parts_of("", "origin"):
        report.add("signature-broken")
    return report


def _sheets(package: Package, main: str) -> dict[int, Sheet]:
    """By their place in the workbook, by which its names refer to them."""
    links = {link.id: link for link in package.relationships(main)}
    return {
        index: Sheet(package, entry.get("name", ""), link.part, link.kind in _WITH_CELLS)
        for index, entry in enumerate(parse(package.read(main)).iterfind("{*}sheets/{*}sheet"))
        if (link := links.get(relationship_id(entry) or ""))
    }


def _move_names(workbook: Element, sheets: Mapping[int, Sheet], formulas: Formulas) -> None:
    for defined in workbook.iterfind("{*}definedNames/{*}definedName"):
        name, sheet = defined.get("name", ""), sheets.get(int(defined.get("localSheetId", -1)))
        if name == "_xlnm._FilterDatabase" and sheet and sheet.grown_filter:
            defined.text = f"{quote_sheetname(sheet.name)}!{absolute_coordinate(str(sheet.grown_filter))}"
        if defined.text:
            # A relative row in a name counts from the cell that uses it. Print areas and filters have no such cell.
            slide = None if name.startswith("_xlnm.") else 0
            place = f"the name {name.removeprefix('_xlnm.')}"
            defined.text = formulas.moved(defined.text, sheet.name if sheet else "", place, slide)


def _move_pivot_source(cache: Element, formulas: Formulas) -> None:
    for source in cache.iter("{*}worksheetSource", "{*}rangeSet"):
        if relationship_id(source):  # It is in another file.
            continue
        sheet = source.get("sheet", "")
        if source.get("name"):
            formulas.report.add("pivot-stale", source.get("name"))
        elif source.get("ref") and (changes := formulas.changes(sheet)):
            touched = changes.touches(*Area.of(source.get("ref")))
            source.set("ref", changes.areas(source.get("ref")) or source.get("ref"))
            if touched:
                formulas.report.add("pivot-stale", f"{sheet}!{source.get('ref')}")


def _recalculate_on_load(workbook: Element) -> None:
    settings = workbook.find("{*}calcPr")
    if settings is None:
        earlier = workbook.iterchildren("{*}sheets", "{*}functionGroups", "{*}externalReferences", "{*}definedNames")
        list(earlier)[-1].addnext(settings := child(workbook, "calcPr"))
    settings.set("fullCalcOnLoad", "1")
