"""Patching a workbook: merges, tables, rules, comments and drawings still cover their rows."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.formats.workbooks import read_workbook
from tests.helpers import codes
from tests.io.xlsx_books import SECOND, SHEET, attached, book, found, opened, parts, patched, picture, rewritten, values

TABLE, CHART, DRAWING = "xl/tables/table1.xml", "xl/charts/chart1.xml", "xl/drawings/drawing1.xml"
VML, SHEET_LINKS = "xl/drawings/vmlDrawing1.vml", "xl/worksheets/_rels/sheet1.xml.rels"
ROWS = st.integers(2, 9)


def merges(workbook, sheet):
    sheet.merge_range("C2:C4", "first", workbook.add_format({"italic": True}))
    sheet.merge_range("C6:D9", "", workbook.add_format())
    sheet.write_formula("C6", '="sec"&"ond"', None, "second")
    sheet.write_row("A7", ["", ""], workbook.add_format())


MERGED = book(merges)


def labels(data):
    """As the reader gives them."""
    grid, sheet = values(data), opened(data)
    for area in sheet.merged_cells.ranges:
        for row in grid[area.min_row : area.max_row]:
            row[2] = grid[area.min_row - 1][2] if any(row) else ""
    return [(row[0], row[2]) for row in grid[1:] if any(row)]


@given(st.sets(ROWS), st.sets(ROWS.filter(lambda row: row != 7), max_size=3))
def test_rows_keep_the_value_that_is_merged_over_them(removed, changed):
    result, _ = patched(MERGED, {(row, 3): "new" for row in changed}, removed)
    assert labels(result) == [
        (row, "new" if row in changed else old) for row, old in labels(MERGED) if row not in removed
    ]


def test_a_merge_shrinks_or_is_split(write):
    result, notes = patched(MERGED, removed=[2])
    assert (found(result, SHEET, "mergeCell", "ref"), notes) == (["C2:C3", "C5:D8"], [])
    assert opened(result)["C2"].font.italic
    [table] = read_workbook(write("book.xlsx", result), "book.xlsx", ReadOptions())
    assert table.columns["label"] == ["first", "first", "yes", "second", "second", "second"]
    result, notes = patched(MERGED, {(8, 3): "new"}, [3, 4])
    assert found(result, SHEET, "mergeCell", "ref") == ["C4:D4", "C5:D5", "C6:D6", "C7:D7"]
    assert (found(result, SHEET, "mergeCells", "count"), codes(notes)) == (["4"], ["cells-unmerged"])
    assert found(patched(MERGED, removed=range(2, 10))[0], SHEET, "mergeCells") == []


def test_a_filter_shrinks_and_takes_in_new_columns():
    sort = '<autoFilter ref="A1:C9"><sortState ref="A2:C9"><sortCondition ref="B2:B9"/></sortState></autoFilter>'
    data = rewritten(book(lambda workbook, sheet: sheet.autofilter("A1:C9")), SHEET, ("<autoFilter.*?>", sort))
    result, _ = patched(data, removed=[2, 9], header_row=1, added={"split": {}})
    ranges = [found(result, SHEET, name, "ref") for name in ("autoFilter", "sortState", "sortCondition")]
    assert ranges == [["A1:D7"], ["A2:D7"], ["B2:B7"]]
    assert found(result, "xl/workbook.xml", "definedName") == ["'Data'!$A$1:$D$7"]


def test_a_filter_and_a_table_take_in_rows_written_just_below_them():
    cells = {(row, 2): "moved here" for row in (10, 11, 13)}
    result, _ = patched(book(lambda workbook, sheet: sheet.autofilter("A1:C9")), cells, [2])
    assert found(result, SHEET, "autoFilter", "ref") == ["A1:C10"]
    assert found(result, "xl/workbook.xml", "definedName") == ["'Data'!$A$1:$C$10"]
    result, _ = patched(book(lambda workbook, sheet: sheet.add_table("A1:C9")), cells, [2])
    assert found(result, TABLE, "table", "ref") == found(result, TABLE, "autoFilter", "ref") == ["A1:C10"]
    result, _ = patched(book(lambda workbook, sheet: sheet.autofilter("A1:C8")), {(9, 2): "edited"})
    assert found(result, SHEET, "autoFilter", "ref") == ["A1:C8"]


def with_table(workbook, sheet):
    columns = [{"header": "id", "total_function": "sum"}, {"header": "text"}, {"header": "label"}]
    sheet.add_table("A1:D10", {"columns": [*columns, {"header": "twice", "formula": "=A2*2"}], "total_row": True})


def test_a_table_shrinks_and_takes_in_new_columns():
    result, _ = patched(book(with_table), removed=[2, 5], header_row=1, added={"split": {3: "test"}})
    table = opened(result).tables["Table1"]
    assert (table.ref, table.autoFilter.ref, table.column_names[3:]) == ("A1:E8", "A1:E7", ["twice", "split"])
    assert found(result, TABLE, "calculatedColumnFormula") == ["A2*2"]
    result, _ = patched(book(with_table), header_row=1, added={"LABEL": {3: "yes"}})
    assert (found(result, TABLE, "table", "ref"), values(result)[0][4]) == (["A1:D10"], "LABEL")


def test_a_table_stays_valid_without_its_rows_header_or_totals():
    result, notes = patched(book(with_table), removed=range(2, 10))
    assert (found(result, TABLE, "table", "ref"), values(result)[1]) == (["A1:D3"], [""] * 4)
    assert "table-emptied" in codes(notes)
    result, notes = patched(book(with_table), {(1, 2): "clause"}, [10])
    table = opened(result).tables["Table1"]
    assert (table.ref, table.headerRowCount, table.totalsRowCount, table.autoFilter) == ("A2:D9", 0, None, None)
    assert "table-shortened" in codes(notes)


def rules(workbook, sheet):
    red = {"type": "formula", "format": workbook.add_format({"font_color": "red"})}
    sheet.conditional_format("B2:B9", {**red, "criteria": "=AND($C2=$C3,COUNTIF($A$2:$A$9,A2))"})
    sheet.conditional_format("A5", {**red, "criteria": "=A9>1"})
    sheet.conditional_format("A3", {**red, "criteria": "=A3>1"})
    sheet.data_validation("C2:C1048576", {"validate": "list", "source": "=$B$4:$B$9"})
    sheet.data_validation("A2:A3", {"validate": "list", "source": ["A5", "A9"]})
    other = workbook.add_worksheet("Other")
    other.data_validation("A3", {"validate": "list", "source": "=Data!$C$2:$C$9"})
    other.write_url("A1", "internal:Data!A9")
    other.add_sparkline("B3", {"range": "Data!A2:A9"})


def test_rules_cover_their_rows():
    result, notes = patched(book(rules), removed=[2, 3])
    formats = zip(found(result, SHEET, "conditionalFormatting", "sqref"), found(result, SHEET, "formula"), strict=True)
    assert dict(formats) == {"B2:B7": "AND($C2=$C3,COUNTIF($A$2:$A$7,A2))", "A3": "A7>1"}
    assert found(result, SHEET, "dataValidation", "sqref") == ["C2:C1048576"]
    assert (found(result, SHEET, "formula1"), found(result, SHEET, "dataValidations", "count")) == (
        ["$B$2:$B$7"],
        ["1"],
    )
    assert (found(result, SECOND, "formula1"), found(result, SECOND, "f")) == (["Data!$C$2:$C$7"], ["Data!A2:A7"])
    assert (found(result, SECOND, "hyperlink", "location"), notes) == (["Data!A7"], [])


def test_rules_in_extensions_cover_their_rows_or_go():
    def fill(workbook, sheet):
        sheet.conditional_format("A4:A5", {"type": "data_bar", "data_bar_2010": True})
        sheet.add_sparkline("D5", {"range": "Data!A5:C5"})

    rule = "<x:formula1><x:f>Data!$B$8:$B$9</x:f></x:formula1><x:sqref>C4 C5</x:sqref>"
    rule = f'<x:dataValidations count="1"><x:dataValidation>{rule}</x:dataValidation></x:dataValidations>'
    data = rewritten(book(fill), SHEET, ("(?=</extLst></worksheet>)", f'<ext xmlns:x="urn:x">{rule}</ext>'))
    result, _ = patched(data, removed=[2])
    assert found(result, SHEET, "sqref") == ["A3:A4", "D4", "C3 C4"]
    assert found(result, SHEET, "f") == ["Data!A4:C4", "Data!$B$7:$B$8"]
    assert found(patched(data, removed=[4, 5])[0], SHEET, "extLst") == []


def test_links_page_breaks_and_frozen_rows():
    def fill(workbook, sheet):
        for row in 3, 5:
            sheet.write_url(f"B{row}", f"https://example.org/{row}")
        sheet.set_h_pagebreaks([2, 3, 6])
        sheet.freeze_panes(3, 0)
        sheet.ignore_errors({"number_stored_as_text": "A3 A5:A9"})

    result, notes = patched(book(fill), {(5, 2): "new"}, [3])
    sheet = opened(result)
    assert (sheet["B4"].hyperlink.target, sheet["B3"].hyperlink) == ("https://example.org/5", None)
    assert (found(result, SHEET, "brk", "id"), sheet.row_breaks.count) == (["2", "5"], 2)
    assert (sheet.freeze_panes, sheet.sheet_view.pane.ySplit, codes(notes)) == ("A3", 2, ["links-kept"])
    assert found(result, SHEET, "ignoredError", "sqref") == ["A4:A8"]


def test_comments_move_or_go_with_their_rows():
    def commented(*rows):
        return book(lambda workbook, sheet: [sheet.write_comment(f"B{row}", f"on {row}") for row in rows])

    threads = '<all><threadedComment ref="B3"/><threadedComment ref="B3"/><threadedComment ref="B7"/></all>'
    data = attached(commented(3, 7), SHEET_LINKS, "threadedComment", "xl/threads.xml", threads)
    result, notes = patched(rewritten(data, VML, ("</div>", "<br></div>")), removed=[2, 3])
    assert (opened(result)["B5"].comment.text, found(result, "xl/comments1.xml", "comment", "ref")) == ("on 7", ["B5"])
    assert (found(result, "xl/threads.xml", "threadedComment", "ref"), codes(notes)) == (["B5"], ["comments-removed"])
    shapes = [re.findall(rb"<x:(?:Row|Anchor)>[^<]*", parts(each)[VML]) for each in (result, commented(5))]
    assert shapes[0] == shapes[1]


def charted(workbook, sheet):
    chart = workbook.add_chart({"type": "column"})
    chart.add_series({"name": "=Data!$A$1", "categories": "=Data!$B$2:$B$9", "values": "=Data!$A$2:$A$9"})
    chart.add_series({"categories": "=Data!$B$2:$C$9", "values": "=Data!$A$2:$A$9"})
    sheet.insert_chart("F5", chart)


def test_a_chart_shows_the_rows_that_are_left():
    result, _ = patched(book(charted), {(5, 2): "new", (6, 1): 60}, [2, 3, 7, 8])
    assert set(found(result, CHART, "f")) == {"Data!$A$1", "Data!$B$2:$B$5", "Data!$A$2:$A$5", "Data!$B$2:$C$5"}
    ids = ["4", "5", "60", "9"]
    assert found(result, CHART, "v") == ["id", "text 4", "new", "text 6", "text 9", *ids, *ids]
    assert found(result, CHART, "pt", "idx")[1:5] == ["0", "1", "2", "3"]
    assert found(result, CHART, "ptCount", "val") == ["1", "4", "4", "4"]


@pytest.mark.parametrize(
    ("position", "removed", "rows", "noted"),
    [
        (1, [2, 6], ["3", "4"], []),
        (2, [2, 6], ["3", "5"], []),
        (3, [2, 6], ["4", "6"], []),
        (1, [5, 6, 7], ["4", "6"], ["drawings-kept"]),
    ],
)
def test_a_picture_moves_as_it_was_told_to(position, removed, rows, noted):
    data = book(lambda workbook, sheet: sheet.insert_image("F5", "dot.png", {**picture(), "object_position": position}))
    result, notes = patched(data, removed=removed)
    assert (found(result, DRAWING, "row"), codes(notes)) == (rows, noted)


def test_a_pivot_table_keeps_its_source_and_needs_a_refresh():
    cache = '<cache><cacheSource><worksheetSource ref="A1:B9" sheet="Data"/></cacheSource></cache>'
    data = book(lambda workbook, sheet: sheet.write_url("F1", "https://example.org"))
    data = attached(data, "xl/_rels/workbook.xml.rels", "pivotCacheDefinition", "xl/cache.xml", cache)
    data = attached(data, SHEET_LINKS, "pivotTable", "xl/pivot.xml", '<pivot><location ref="A12:B15"/></pivot>')
    result, notes = patched(data, removed=[3])
    assert (found(result, "xl/cache.xml", "worksheetSource", "ref"), codes(notes)) == (["A1:B8"], ["pivot-stale"])
    assert found(result, "xl/pivot.xml", "location", "ref") == ["A11:B14"]
    assert patched(data, {(2, 3): "yes"})[1] == []


def by_libreoffice(folder, **files):
    """Each workbook opened, recalculated and saved."""
    settings = folder / "profile/user/registrymodifications.xcu"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
        '<item oor:path="/org.openoffice.Office.Calc/Formula/Load">'
        '<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item></oor:items>'
    )
    for name, data in files.items():
        (folder / f"{name}.xlsx").write_bytes(data)
    command = [
        "soffice",
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    command += ["--outdir", "saved", *(f"{name}.xlsx" for name in files)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)
    return [(folder / "saved" / f"{name}.xlsx").read_bytes() for name in files]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs soffice, which `make test` installs on Debian")
def test_libreoffice_recalculates_what_is_left(tmp_path):
    def fill(workbook, sheet):
        charted(workbook, sheet)
        sheet.write_row("D1", ["so far", "twice"])
        sheet.write_column("D2", [f"=SUM(A$2:A{row})" for row in range(2, 10)])
        sheet.write_array_formula("E2:E9", "{=A2:A9*2}")
        sheet.merge_range("C2:C4", "merged", workbook.add_format())
        sheet.write_comment("B8", "on 8")
        sheet.autofilter("A1:E9")
        workbook.define_name("ids", "=Data!$A$2:$A$9")
        workbook.add_worksheet("Sums").write_row("A1", ["=SUM(ids)", "=Data!B9"])

    def patch(data):
        cells = {(8, 2): " =1+1\x01", (9, 1): 10}
        return patched(data, cells, [2, 5, 6], header_row=1, added={"note": {3: "=1+1"}})[0]

    ours, theirs = by_libreoffice(tmp_path, ours=patch(book(fill)), theirs=book(fill))
    for result in ours, *by_libreoffice(tmp_path, again=patch(theirs)):
        assert values(result)[1:] == [
            [3, "text 3", "merged", 3, 6, "=1+1"],
            [4, "text 4", "", 7, 8, ""],
            [7, "text 7", "yes", 14, 14, ""],
            [8, " =1+1\x01", "no", 22, 16, ""],
            [10, "text 9", "yes", 32, 20, ""],
        ]
        assert values(result, "Sums") == [[32, "text 9"]]
        sheet = opened(result)
        assert (sheet["B5"].comment.text, sheet.auto_filter.ref, str(sheet.merged_cells)) == ("on 8", "A1:F6", "C2:C3")
        assert "Data!$A$2:$A$6" in found(result, CHART, "f")
