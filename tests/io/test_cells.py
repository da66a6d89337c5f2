"""The rule for the cells of CSV and Excel downloads."""

import csv
import io
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import pytest

from pyhighlights_core.io import read_corpus
from pyhighlights_core.io.downloads import download
from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv, infer_types
from tests.helpers import corpus_of


def csv_rows(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def excel_rows(data):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(data)).active.values]


@pytest.mark.parametrize("cell", ["-12.5", "-3,5", "-1", "+7", "-.5", "-1.234,50 €", "-2e-3", "-12%", "-", "a=b", "'s"])
def test_a_number_or_a_harmless_text_gets_no_apostrophe(cell):
    table = pd.DataFrame({"cell": [cell]})
    assert (csv_rows(as_csv(table))[1], apostrophe_note(table)) == ([cell], "")


@pytest.mark.parametrize("cell", ["=1", "-1+1", "-A1", "+49 30 1234", "@x", " =1", "\t-1", "＝1", "-1\n=2", "'-1"])
def test_a_formula_gets_an_apostrophe_and_is_counted(cell):
    table = pd.DataFrame({"=title": [cell, None, "-1", cell]})
    assert csv_rows(as_csv(table)) == [["'=title"], [f"'{cell}"], [""], ["-1"], [f"'{cell}"]]
    assert "3 cells" in apostrophe_note(table)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (["-12.5", "3.0", "1e-05", "n/a", ""], [-12.5, 3, 0.00001, "n/a", ""]),
        (["2024-03-01", "2024-02-30", "1850-01-01"], [date(2024, 3, 1), "2024-02-30", "1850-01-01"]),
        (["2024-03-01 10:30:00", "10:30:00"], [datetime(2024, 3, 1, 10, 30), time(10, 30)]),
        (["007", "12"], None),
        (["1234567890123456789", "12"], None),
        (["1.1", "1.10"], None),
        (["3,5", "3"], None),
        (["+4930123", "12E3", "nan", "inf", "1_000", "٣"], None),
    ],
)
def test_numbers_and_dates_get_their_type_and_codes_stay_text(column, values):
    assert infer_types(column) == (values or column)


def ledger(amount="-12.5"):
    rows = [("=1+1", "-1", amount, "007"), ("42", "1", "3", "12")]
    return corpus_of(train=[(*row[:2], {"amount": row[2], "day": "2024-03-01", "id": row[3]}) for row in rows])


def test_a_corpus_keeps_its_numbers_in_csv_and_says_what_got_an_apostrophe():
    file = download(ledger(), "CSV")
    assert csv_rows(file.data)[1] == ["train", "'=1+1", "-1", "", "", "-12.5", "2024-03-01", "007"]
    assert file.note.code == "formulas-escaped" and "1 cell " in file.note
    assert file.caveat is None


def test_a_corpus_has_typed_cells_in_excel():
    file = download(ledger(), "Excel")
    assert excel_rows(file.data)[1:] == [
        ["train", "=1+1", -1, None, None, -12.5, datetime(2024, 3, 1), "007"],
        ["train", "42", 1, None, None, 3, datetime(2024, 3, 1), "12"],
    ]
    assert (file.note, file.caveat) == (None, None)
    assert '"12.50" becomes "12.5"' in download(ledger("12.50"), "Excel").caveat


def test_an_earlier_download_loses_the_apostrophes_before_its_numbers(write):
    corpus = read_corpus(write("old.csv", "split,text,label,highlights,tokens\ntrain,a,'-1,,\ntrain,b,1,,\n"))
    assert corpus.classes == ("-1", "1")
