"""Files of texts without labels, as Apply and `highlights predict` read them."""

import io
import json

import openpyxl
import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.lines import read_lines
from tests.helpers import refused
from tests.training.reviews import trained


@pytest.mark.parametrize("name", ["new.csv", "new.tsv"])
@pytest.mark.parametrize("heading", ["Complaint", "Beschwerde", "What went wrong?", "text"])
@pytest.mark.parametrize(
    "texts",
    [
        ["late, cold", "rude, slow", "dirty, loud"],
        ["late, cold, and wrong", "fine", "paid 1,000; got nothing"],
        ['"Never again", she said', "rude; slow"],
        ["late, cold"],
    ],
)
def test_one_column_is_not_cut_at_its_commas(write, name, heading, texts):
    lines = read_lines(write(name, "\n".join([heading, *texts])))
    assert (lines.texts, lines.columns) == (texts, {heading: texts})


@pytest.mark.parametrize(
    "content",
    [
        "No,Complaint\n1,late again\n2,rude staff",
        "No, Complaint\n1, late again\n2, rude staff",
        "Export\nNo;Complaint\n1;late again\n2;rude staff",
        "Export, May 2026\nNo;Complaint;Paid\n1;late again;3\n2;rude staff;4",
        "Export\nid, text\n1, late again\n2, rude staff",
        '"Complaint"\n"late again"\nrude staff',
    ],
)
def test_a_table_is_still_cut_into_its_columns(write, content):
    assert read_lines(write("new.csv", content)).texts == ["late again", "rude staff"]


@pytest.mark.parametrize("text", [None, "complaint", "2"])
def test_a_quoted_comma_in_a_padded_table_leaves_it_two_columns(write, text):
    path = write("new.csv", 'ticket, complaint\n1, "late, and cold"\n2, rude staff here\n3, all was fine\n')
    lines = read_lines(path, ReadOptions(text=text))
    assert list(lines.columns) == ["ticket", "complaint"]
    assert lines.texts == ["late, and cold", "rude staff here", "all was fine"]


@pytest.mark.parametrize("text", ["Complaint", "2"])
def test_naming_a_cell_of_the_first_line_splits_even_a_ragged_table(write, text):
    path = write("new.csv", "ticket, complaint, paid\n1, late again\n2, rude staff, 4\n")
    assert read_lines(path, ReadOptions(text=text)).texts == ["late again", "rude staff"]


@pytest.mark.parametrize("heading", ["Complaint", "Complaint, if any"])
def test_naming_the_whole_first_line_keeps_one_column(write, heading):
    path = write("new.csv", f"{heading}\nlate, cold\nrude, slow\n")
    assert read_lines(path, ReadOptions(text=heading)).texts == ["late, cold", "rude, slow"]


def test_a_broken_table_is_refused_and_not_taken_for_one_column(write):
    with refused("too-many-cells", "row 3:", "3 cells"):
        read_lines(write("new.csv", "No,Complaint\n1,late\n2,rude, slow\n3,fine\n"))


def test_the_user_can_overrule_each_guess(write):
    path = write("new.csv", "Complaint,if any\nlate,cold\n")
    assert read_lines(path, ReadOptions(separator="none")).texts == ["late,cold"]
    path = write("new.txt", "No|Complaint\n1|плохо".encode("koi8-r"))
    assert read_lines(path, ReadOptions(separator="|", encoding="koi8-r")).texts == ["плохо"]
    assert read_lines(path, ReadOptions(header=True, encoding="koi8-r")).texts == ["1|плохо"]


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["text"], ["old one"], ["old two"], ["old three"]]:
        book.active.append(row)
    sheet = book.create_sheet("May")
    for row in [["Amount", "Complaint", "Reply"], [-12.5, "the pool was awful", "we are so sorry"]]:
        sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.slow
def test_predict_takes_the_reading_flags(workspace, highlights, write):
    run = trained(workspace)

    def texts(path, *flags):
        return [row["text"] for row in json.loads(highlights("predict", run.id, path, "--json", *flags).stdout)]

    assert texts(write("new.xlsx", workbook()), "--sheet", "May", "--text", "Reply") == ["we are so sorry"]
    flags = ["--separator", "none", "--encoding", "koi8-r", "--no-header"]
    assert texts(write("new.csv", "да,нет".encode("koi8-r")), *flags) == ["да,нет"]


@pytest.mark.slow
def test_apply_answers_the_sheet_and_column_that_the_user_chooses(workspace):
    trained(workspace)
    script = "from pages.train import new_texts\nfrom pages.widgets import visitor\n"
    app = AppTest.from_string(script + "new_texts._form(visitor.workspace().runs()[0])", default_timeout=120).run()

    def choose(label, value):
        next(box for box in app.selectbox if box.label == label).select(value).run()

    def cards():
        return app.get("html")[-1].proto.body

    app.file_uploader[0].set_value(("new.xlsx", workbook(), "application/zip")).run()
    assert "answers for 3 texts" in app.markdown[0].value
    choose("Sheet", "May")
    assert list(app.dataframe[0].value) == ["Amount", "Complaint", "Reply"]
    assert "guess" in app.warning[0].value and "awful" in cards()
    app.multiselect[0].set_value(["Reply"]).run()
    assert "answers for 1 text" in app.markdown[0].value and "sorry" in cards()
    app.multiselect[0].set_value([]).run()
    assert "no text column" in app.error[0].value

    app.file_uploader[0].set_value(("new.txt", b"=1+1\ngreat", "text/plain")).run()
    assert any("1 cell " in caption.value and "apostrophe" in caption.value for caption in app.caption)
