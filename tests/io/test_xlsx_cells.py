"""Patching a workbook: its cells, new columns, and the shapes that its XML takes."""

import io
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pyhighlights_core.io.xlsx import can_patch, markup, patch_workbook
from tests.helpers import codes, refused
from tests.io.xlsx_books import (
    SECOND,
    SHEET,
    attached,
    book,
    found,
    opened,
    parts,
    patched,
    picture,
    rewritten,
    values,
    zipped,
)

PLAIN = book()
STRINGS = "xl/sharedStrings.xml"


def test_an_empty_patch_gives_the_same_bytes():
    assert patched(PLAIN) == patch_workbook(PLAIN, "book.xlsx", {}) == (PLAIN, [])


def test_only_the_parts_that_must_change_do():
    def fill(workbook, sheet):
        sheet.insert_image("F2", "dot.png", picture())
        sheet.write_comment("A2", "mine")
        chart = workbook.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$A$2:$A$9"})
        sheet.insert_chart("H2", chart)
        workbook.add_worksheet("Other").write_formula("A1", "=SUM(Data!A2:A9)", None, 44)

    data = attached(book(fill), "xl/_rels/workbook.xml.rels", "vbaProject", "xl/vbaProject.bin", b"\0macros")
    result, notes = patched(data, {(2, 3): "yes"})
    assert list(parts(result)) == list(parts(data))
    assert [name for name, content in parts(data).items() if parts(result)[name] != content] == [SHEET]
    assert (notes, patched(data, {(2, 3): "yes"})[0]) == ([], result)


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("_x0D \r\n<&"), min_size=1))
@example("=1+1")
@example("  _x000D_x0041_\r\n\x00_x0041\x01\uffff ")
@example("<!--list--></row>")
def test_any_text_comes_back_as_text(text):
    assert values(patched(PLAIN, {(2, 2): text})[0])[1] == [2, text, "no"]


def test_a_cell_takes_the_type_of_its_value_and_keeps_its_format():
    def fill(workbook, sheet):
        sheet.write("A2", 1, workbook.add_format({"num_format": "0.00", "italic": True}))
        sheet.set_column("E:E", 20, workbook.add_format({"num_format": "0%"}))

    new = [np.float64(-1.5), np.True_, None, "=A1", np.int64(7), 10**16 + 1, float("nan"), float("inf")]
    sheet = opened(patched(book(fill), {(2, column): value for column, value in enumerate(new, 1)})[0])
    assert [cell.value for cell in sheet[2]] == [-1.5, True, None, "=A1", 7, "10000000000000001", None, "inf"]
    assert "".join(cell.data_type for cell in sheet[2]) == "nbnsnsns"
    assert (sheet["A2"].number_format, sheet["A2"].font.italic, sheet["E2"].number_format) == ("0.00", True, "0%")


def test_cells_and_rows_that_the_file_leaves_out_are_made_in_order():
    data = book(lambda workbook, sheet: sheet.write("C6", "far"), rows=2)
    result, _ = patched(data, {(8, 1): "c", (6, 1): "b", (4, 2): "a"}, [3])
    assert found(result, SHEET, "c", "r")[6:] == ["B3", "A5", "C5", "A7"]
    assert found(result, SHEET, "dimension", "ref") == ["A1:C7"]


def test_what_a_workbook_cannot_take_is_refused():
    assert values(patched(PLAIN, {(2, 2): "x" * 32_767})[0])[1][1] == "x" * 32_767
    for text in "x" * 32_768, "😀" * 16_384:
        with refused("over-limit", "book.xlsx", "row 2", "Data"):
            patched(PLAIN, {(2, 2): text})
    with refused("over-limit", "Data"):
        patched(PLAIN, {(1_048_577, 1): 1})
    with refused("over-limit", "Data"):
        patched(book(lambda workbook, sheet: sheet.write("XFD1", 1)), added={"new": {2: 1}})
    with refused("missing-sheet", "Gone", "Data"):
        patched(PLAIN, removed=[2], sheet="Gone")


@pytest.mark.parametrize(
    "data",
    [
        b"no zip",
        PLAIN[:-30],
        zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
        rewritten(zipped(parts(PLAIN) | {"xl/workbook.bin": b"\0"}), "_rels/.rels", ("workbook.xml", "workbook.bin")),
    ],
    ids=["text", "cut", "ods", "xlsb"],
)
def test_other_files_cannot_be_patched(data):
    assert can_patch(PLAIN) and not can_patch(data)
    with refused("damaged-file", "book.xlsx"):
        patched(data, removed=[2])


@pytest.mark.parametrize(
    "damage",
    [
        ("</row>", ""),
        ('<row r="5"', '<row r="2"'),
        ("(?=<worksheet)", '<!DOCTYPE worksheet [<!ENTITY own "text">]>'),
        ("(?=<pageMargins)", "<mergeCells><mergeCell/></mergeCells>"),
        ("(?=<sheetData)", '<cols><col style="1"/></cols>'),
    ],
)
def test_a_damaged_sheet_is_refused(damage):
    with refused("damaged-file", "book.xlsx"):
        patched(rewritten(PLAIN, SHEET, damage), removed=[3])


def test_old_texts_do_not_linger_unless_another_cell_has_them():
    def fill(workbook, sheet):
        sheet.write_url("B5", "mailto:private@example.org", string="text 5")
        sheet.write_comment("B5", "a private remark")
        sheet.write_rich_string("B6", "half ", workbook.add_format({"bold": True}), "private")
        workbook.add_worksheet("Other").write("A1", "text 4")

    result, _ = patched(book(fill), {(2, 2): "new", (6, 2): None}, [3, 4, 5])
    everything = b"".join(parts(result).values())
    assert [text for text in (b"text 2", b"text 3", b"text 4", b"text 5", b"private") if text in everything] == [
        b"text 4"
    ]
    assert [row[1] for row in values(result)] == ["text", "new", "", "text 7", "text 8", "text 9"]
    assert (values(result, "Other"), opened(result)["B6"].value) == ([["text 4"]], "text 9")
    [before], [after] = (found(each, STRINGS, "sst", "count") for each in (book(fill), result))
    assert int(before) - int(after) == 8
    notes = patched(book(fill), {(6, 2): "plain", (7, 2): "plain"})[1]
    assert codes(notes) == ["text-formatting-lost"] and "(Data!B6)" in notes[0]


def test_new_columns_stand_right_of_every_value_and_look_like_their_neighbour():
    def fill(workbook, sheet):
        sheet.write("D5", "a remark")
        sheet.write_blank("E2", None, workbook.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.set_column("E:XFD", None, None, {"hidden": True})

    result, _ = patched(book(fill), removed=[3], header_row=1, added={"score": {2: 0.5, 3: 1}, "=split": {4: "test"}})
    assert [row[3:] for row in values(result)[:4]] == [
        ["", "score", "=split"],
        ["", 0.5, ""],
        ["", "", "test"],
        ["a remark", "", ""],
    ]
    assert opened(result)["E1"].font.bold and opened(result)["F1"].font.bold
    columns = zip(*(found(result, SHEET, "col", name) for name in ("min", "max", "hidden")), strict=True)
    assert list(columns) == [("5", "5", None), ("6", "6", None), ("7", "16384", "1")]
    assert values(patched(PLAIN, added={"untitled": {2: "x"}})[0])[:2] == [
        ["id", "text", "label", ""],
        [2, "text 2", "no", "x"],
    ]


def prefixed(data):
    return rewritten(data, SHEET, (r"<(/?)(?=\w)", r"<\1x:"), ("xmlns=", "xmlns:x="))


def strict(data):
    old, new = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    names = {b"spreadsheetml/2006/main": b"spreadsheetml/main"}
    names[b"officeDocument/2006/relationships"] = b"officeDocument/relationships"
    contents = parts(data)
    for transitional, name in names.items():
        contents = {part: content.replace(old + transitional, new + name) for part, content in contents.items()}
    return zipped(contents)


def by_openpyxl(data):
    openpyxl.load_workbook(io.BytesIO(data)).save(saved := io.BytesIO())
    return saved.getvalue()


def in_utf16(data):
    return zipped(parts(data) | {SHEET: parts(data)[SHEET].decode().replace("UTF-8", "UTF-16").encode("utf-16")})


def inline(text):
    return lambda data: rewritten(data, SHEET, (r'<c r="B9".*?</c>', f'<c r="B9" t="inlineStr"><is>{text}</is></c>'))


SHAPES = {
    "prefixed": prefixed,
    "strict": strict,
    "openpyxl": by_openpyxl,
    "no addresses": lambda data: rewritten(data, SHEET, (r' r="\w+"', "")),
    "indented": lambda data: rewritten(data, SHEET, (r"(?=<row|<c |</row|</sheetData)", "\r\n  ")),
    "line breaks": inline("<t>one\r\ntwo&#13;</t>"),
    "character data": inline("<t><![CDATA[</row>]]></t><!-- </sheetData> -->"),
    "upper case": lambda data: zipped({name.replace("sheet1", "Sheet1"): part for name, part in parts(data).items()}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shapes_that_other_programs_write(shape, monkeypatch):
    def fill(workbook, sheet):
        sheet.write("D1", "twice")
        for row in range(2, 10):
            sheet.write_formula(f"D{row}", f"=A{row}*2", None, 2 * row)
        workbook.add_worksheet("Other").write_formula("A1", "=Data!A9")

    monkeypatch.setattr(markup, "_BLOCK_BYTES", 1)
    data = SHAPES[shape](book(fill))
    result, _ = patched(data, {(4, 2): "new"}, [3], header_row=1, added={"split": {5: "test"}})
    expected = [[*row, ""] for row in values(data)]
    expected[0][4], expected[3][1], expected[4][4] = "split", "new", "test"
    assert values(result) == expected[:2] + expected[3:]
    assert found(result, SHEET.replace("sheet1", "Sheet1") if shape == "upper case" else SHEET, "f")[-1] == "A8*2"
    assert found(result, SECOND, "f") == ["Data!A8"]
    assert b"text 3" not in b"".join(parts(result).values())


def test_a_sheet_in_utf16_or_without_rows():
    assert values(patched(in_utf16(PLAIN), {(2, 2): "größer"})[0])[1] == [2, "größer", "no"]
    empty = book(lambda workbook, sheet: workbook.add_worksheet("Other"))
    assert values(patched(empty, {(1, 2): "x"}, sheet="Other")[0], "Other") == [["", "x"]]


def test_a_signature_and_tracked_changes_are_pointed_out():
    data = attached(PLAIN, "_rels/.rels", "origin", "_xmlsignatures/origin.sigs", "")
    data = attached(data, "xl/_rels/workbook.xml.rels", "revisionHeaders", "xl/revisions/headers.xml", "<headers/>")
    assert codes(patched(data, removed=[2])[1]) == ["history-kept", "signature-broken"]


ROWS = st.integers(2, 12)


def ledger(workbook, sheet):
    day, money = (
        workbook.add_format({"num_format": "dd.mm.yyyy"}),
        workbook.add_format({"num_format": "0.00;[Red]0.00"}),
    )
    for row in range(2, 13):
        sheet.write_datetime(f"D{row}", datetime(2024, 1, row), day)
        sheet.write_number(f"E{row}", -row / 7, money)
        sheet.write_formula(f"F{row}", f'=SUM(E$2:E{row})&"A{row}"&$A${14 - row}', money, f"result {row}")
        sheet.write_boolean(f"G{row}", row % 2)
        sheet.set_row(row - 1, 20 + row, None, {"hidden": row % 3 == 0})


LEDGER = book(ledger, rows=12)


@given(
    st.dictionaries(st.tuples(ROWS, st.integers(1, 7)), st.sampled_from(["new", 3, 0.25, True, None]), max_size=8),
    st.sets(ROWS, max_size=10),
)
def test_every_other_cell_is_as_it_was(cells, removed):
    result, _ = patched(LEDGER, cells, removed)
    kept = [row for row in range(1, 13) if row not in removed]
    before, after, old_values, new_values = opened(LEDGER), opened(result), values(LEDGER), values(result)
    assert after.max_row == len(kept)
    for new, old in enumerate(kept, 1):
        rows = before.row_dimensions[old], after.row_dimensions[new]
        assert len({(row.height, row.hidden) for row in rows}) == 1
        for column in range(1, 8):
            was, now = before.cell(old, column), after.cell(new, column)
            assert (now.number_format, now.font.bold) == (was.number_format, was.font.bold)
            if (old, column) in cells:
                assert now.value == cells[old, column] or now.is_date
                continue
            if was.data_type == "f":
                mirror = "#REF!" if 14 - old in removed else f"$A${kept.index(14 - old) + 1}"
                was.value = f'=SUM(E$2:E{new})&"A{old}"&{mirror}'
            assert (now.value, now.data_type) == (was.value, was.data_type)
            assert new_values[new - 1][column - 1] == old_values[old - 1][column - 1]
