"""Patching a workbook: formulas follow their rows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.io.xlsx import SheetPatch, patch_workbook
from pyhighlights_core.io.xlsx.changes import Changes
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.references import translated
from pyhighlights_core.io.xlsx.report import Report
from tests.helpers import codes
from tests.io.xlsx_books import SECOND, SHEET, attached, book, found, opened, parts, patched, rewritten, values

WORKBOOK = "xl/workbook.xml"
SHEETS = ["First", "Data", "It's Q1!", "Data2", "Größe"]
WITHOUT_3_AND_4 = Formulas(SHEETS, {name: Changes(removed=[3, 4]) for name in ("Data", "It's Q1!", "Größe")}, Report())


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("A2+A5*$B$10-b$100", "A2+A3*$B$8-b$98"),
        ("SUM(A2:B9,A3:A5,A2:A4,A9:A2)", "SUM(A2:B7,A3:A3,A2:A2,A7:A2)"),
        ("SUM(A:A,$5:$9,2:3,A5:A1048576)", "SUM(A:A,$3:$7,2:2,A3:A1048576)"),
        ("A3+SUM(A3:B4,4:4,Data!$A$4)", "#REF!+SUM(#REF!,#REF!,#REF!)"),
        ("data!A5+'Data'!A5+Data2!A5+Größe!A5", "data!A3+'Data'!A3+Data2!A5+Größe!A3"),
        ("'It''s Q1!'!A5:A9&\"A5 \"\"A5\"", "'It''s Q1!'!A3:A7&\"A5 \"\"A5\""),
        (
            "SUM(Data!A3:Data!A9,A5:INDEX(A:A,9),INDEX(A:A,1):A9)",
            "SUM(Data!A3:Data!A7,A3:INDEX(A:A,9),INDEX(A:A,1):A7)",
        ),
        ("SUM(start:A9,A5:finish)", "SUM(start:A7,A3:finish)"),
        ("IF(A5,\r\n\tA5:A9  A6:B6,   1E+5)", "IF(A3,\r\n\tA3:A7  A4:B4,   1E+5)"),
        ("SUM(A5#)+IFERROR(#SPILL!,#N/A)+Data!#REF!+{1,5;9,5}", "SUM(A3#)+IFERROR(#SPILL!,#N/A)+Data!#REF!+{1,5;9,5}"),
        ("LOG10(A10)+YES5+tax_A5+A5.rate+A9999999", "LOG10(A8)+YES5+tax_A5+A5.rate+A9999999"),
        ("T[[#This Row],[A5]:[A9]]+[1]Data!A5+'[1]Data'!A5", None),
        ("SUM(First:Data2!A5,'First:Data2'!A5)", None),
        ("SUM(A5))", None),
    ],
)
def test_references_follow_their_rows(formula, expected):
    assert WITHOUT_3_AND_4.follow(formula, "Data").formula == (expected or formula)


@pytest.mark.parametrize("formula", ['INDIRECT("A5")', "SUM(First:Data2!A5)", "SUM(A5))"])
def test_an_address_that_cannot_be_moved_is_pointed_out(formula):
    assert WITHOUT_3_AND_4.follow(formula, "Data").fault == "references-not-followed"


def test_a_copied_formula_moves_its_relative_references():
    assert translated("A1+$A1+A$1+SUM(Z:Z,1:$2,Q1!A1:INDEX(rate,1))", 9, 1) == (
        "B10+$A10+B$1+SUM(AA:AA,10:$2,Q1!B10:INDEX(rate,1))"
    )


@given(st.sets(st.integers(1, 12)), st.integers(1, 12), st.integers(0, 5))
def test_a_range_covers_the_rows_that_are_left_of_it(removed, top, height):
    changes, kept = Changes(removed=removed), [row for row in range(1, 20) if row not in removed]
    within = [new for new, old in enumerate(kept, 1) if top <= old <= top + height]
    assert changes.span(top, top + height) == ((within[0], within[-1]) if within else None)
    assert changes.next_kept(top) == min(row for row in kept if row >= top)


def test_other_sheets_and_names_follow_and_results_are_kept():
    def fill(workbook, sheet):
        other = workbook.add_worksheet("Other")
        other.write_formula("A5", "=SUM(Data!A2:A9)+A9", None, 44)
        other.write_formula("A6", "=Data!B3", None, "text 3")
        workbook.define_name("ids", "=Data!$A$2:$A$9")
        workbook.define_name("two_below", "=Data!$A3")
        sheet.print_area("A1:C9")
        sheet.repeat_rows(0)

    result, notes = patched(book(fill), removed=[3])
    assert found(result, SECOND, "f") == ["SUM(Data!A2:A8)+A9", "#REF!"]
    assert values(result, "Other")[4:] == [[44], ["text 3"]]
    names = {"Data!$A$2:$A$8", "Data!$A3", "Data!$A$1:$C$8", "Data!$1:$1"}
    assert set(found(result, WORKBOOK, "definedName")) == names
    assert codes(notes) == ["references-broken", "formulas-stale"]
    assert "Other!A6" in notes[0]


def test_two_sheets_lose_different_rows():
    data = book(lambda workbook, sheet: workbook.add_worksheet("Other").write_formula("A9", "=Data!A9+B9"))
    result, _ = patch_workbook(data, "book.xlsx", {"Data": SheetPatch({}, [2]), "Other": SheetPatch({}, [1, 2, 3])})
    assert opened(result, "Other")["A6"].value == "=Data!A8+B6"


def lengths(workbook, sheet):
    for row in range(2, 10):
        sheet.write_formula(f"D{row}", f"=LEN(B{row})", None, 6)


@pytest.mark.parametrize(
    ("cells", "removed", "stale"),
    [({(2, 3): "yes"}, [], False), ({}, [3], False), ({(3, 2): "x"}, [3], False), ({(2, 2): "x"}, [], True)],
)
def test_a_recalculation_is_asked_for_only_if_a_result_may_differ(cells, removed, stale):
    result, notes = patched(rewritten(book(lengths), WORKBOOK, ("<calcPr.*?>", "")), cells, removed)
    assert (codes(notes), found(result, WORKBOOK, "calcPr", "fullCalcOnLoad")) == (
        (["formulas-stale"], ["1"]) if stale else ([], [])
    )


def shared(data, part=SHEET):
    """D2 holds the formula for all of D2:D9."""
    rest = (r'(<c r="D[3-9]">)<f>.*?</f>', r'\1<f t="shared" si="0"/>')
    return rewritten(data, part, ('(<c r="D2">)<f>', r'\1<f t="shared" ref="D2:D9" si="0">'), rest)


def test_a_shared_formula_outlives_the_cell_that_holds_it():
    data = shared(book(lengths))
    assert found(patched(data, removed=[2, 5])[0], SHEET, "f") == [f"LEN(B{row})" for row in range(2, 8)]
    result, notes = patched(data, {(2, 4): 0})
    assert found(result, SHEET, "f") == [f"LEN(B{row})" for row in range(3, 10)]
    assert codes(notes) == ["formulas-overwritten"]
    result, notes = patched(data, {(5, 2): "x", (6, 4): 0})
    assert (found(result, SHEET, "f", "si"), opened(result)["D9"].value) == (["0"] * 7, "=LEN(B9)")
    assert "Data!D5" in notes[1]


def test_a_shared_formula_on_another_sheet_follows_cell_by_cell():
    def fill(workbook, sheet):
        other = workbook.add_worksheet("Other")
        for row in range(2, 10):
            other.write_formula(f"D{row}", f"=Data!A{row}")

    result, _ = patched(shared(book(fill), SECOND), removed=[4])
    assert found(result, SECOND, "f")[:4] == ["Data!A2", "Data!A3", "#REF!", "Data!A4"]


def doubled(workbook, sheet):
    sheet.write_dynamic_array_formula("D2:D9", "=A2:A9*2", None, 4)
    sheet.write_column("D3", range(6, 20, 2))


def test_an_array_formula_shrinks_and_outlives_its_first_row():
    result, _ = patched(book(doubled), removed=[2, 3, 6])
    assert (found(result, SHEET, "f"), found(result, SHEET, "f", "ref")) == (["A2:A6*2"], ["D2:D6"])
    assert [row[3] for row in values(result)[1:]] == [8, 10, 14, 16, 18]
    assert found(result, SHEET, "c", "cm").count("1") == 1


def test_an_array_formula_does_not_overwrite_a_changed_cell():
    result, notes = patched(book(doubled), {(4, 4): "mine"}, [9])
    assert (found(result, SHEET, "f"), codes(notes)) == ([], ["arrays-overwritten"])
    assert [row[3] for row in values(result)[1:]] == [4, 6, "mine", 10, 12, 14, 16]


@pytest.mark.parametrize(("cells", "removed", "kept"), [({(2, 2): "x"}, [], 3), ({(2, 4): 1}, [], 0), ({}, [9], 0)])
def test_the_calculation_chain_goes_when_it_would_be_wrong(cells, removed, kept):
    data = attached(book(lengths), "xl/_rels/workbook.xml.rels", "calcChain", "xl/calcChain.xml", "<calcChain/>")
    assert sum(b"calcChain" in content for content in parts(patched(data, cells, removed)[0]).values()) == kept
