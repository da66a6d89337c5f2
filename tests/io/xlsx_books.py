"""Workbooks to patch, and ways to look into them."""

import io
import re
import zipfile

import openpyxl
import xlsxwriter
from lxml import etree
from PIL import Image
from python_calamine import CalamineWorkbook

from pyhighlights_core.io.xlsx import SheetPatch, patch_workbook

SHEET, SECOND = "xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"


def book(fill=lambda workbook, sheet: None, rows=9):
    """Sheet Data has a header, then in each row N: N, "text N", "yes" or "no". `fill` adds to it."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Data")
        sheet.write_row(0, 0, ["id", "text", "label"], workbook.add_format({"bold": True}))
        for row in range(2, rows + 1):
            sheet.write_row(row - 1, 0, [row, f"text {row}", "yes" if row % 2 else "no"])
        fill(workbook, sheet)
    return data.getvalue()


def picture():
    Image.new("RGB", (30, 50)).save(data := io.BytesIO(), "PNG")
    return {"image_data": data}


def patched(data, cells=None, removed=(), sheet="Data", **more):
    return patch_workbook(data, "book.xlsx", {sheet: SheetPatch(cells or {}, removed, **more)})


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return data.getvalue()


def rewritten(data, part, *replacements):
    """With each (pattern, replacement) applied to one part, for what XlsxWriter does not write."""
    contents = parts(data)
    for pattern, replacement in replacements:
        text, found = re.subn(pattern, replacement, contents[part].decode())
        assert found, pattern
        contents[part] = text.encode()
    return zipped(contents)


def attached(data, source, kind, part, content):
    """With a new part, to which the relationships part `source` leads."""
    link = f'<Relationship Id="{kind}" Type="http://example.org/relationships/{kind}" Target="/{part}"/>'
    entry = f'<Override PartName="/{part}" ContentType="application/xml"/>'
    data = rewritten(data, source, ("(?=</Relationships>)", link))
    return zipped(parts(rewritten(data, "[Content_Types].xml", ("(?=</Types>)", entry))) | {part: content})


def found(data, part, name, attribute=None):
    """The text, or that attribute, of each element called `name`."""
    elements = etree.fromstring(parts(data)[part]).iter(f"{{*}}{name}")
    return [element.get(attribute) if attribute else element.text for element in elements]


def values(data, sheet="Data"):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)


def opened(data, sheet="Data", **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options)[sheet]
