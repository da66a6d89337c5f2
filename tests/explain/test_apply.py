import gzip
import io
import json
from datetime import datetime
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from pyhighlights_core import predict_texts
from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.corpus.text import bracket_selected
from pyhighlights_core.explain.apply import answered_file, answers_in_steps
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.lines import lines_of, open_lines
from pyhighlights_core.io.write_back.patch import File
from tests.helpers import codes, corpus_of, refused, stored_run


@pytest.fixture
def run(workspace, monkeypatch):
    """Its model returns the texts that it is given."""
    echo = SimpleNamespace(predict=lambda texts: pd.DataFrame({"text": texts}))
    monkeypatch.setattr("pyhighlights_core.explain.apply.predictor_of", lambda run, seed: echo)
    return stored_run(workspace, corpus_of(test=[("a", "pos"), ("b", "neg")]))


@pytest.mark.parametrize("start", [0, 7, 50])
def test_answers_in_steps_leave_no_text_out_and_go_on_where_they_stopped(start):
    echo, texts = SimpleNamespace(predict=lambda texts: pd.DataFrame({"text": texts})), list(map(str, range(50)))
    steps = list(answers_in_steps(echo, texts, "whitespace", start=start))
    assert [text for step in steps for text in step["text"]] == texts[start:]
    assert len(steps) != 1


@pytest.mark.parametrize("columns", [["Text", "review"], ["Review", "stars"], ["Complaint"]])
def test_of_a_frame_the_text_column_is_classified(run, columns):
    frame = pd.DataFrame(dict(zip(columns, (["so good", None], ["x", "y"]), strict=False)), index=[7, 3])
    assert predict_texts(run, frame)["text"].to_dict() == {7: "so good", 3: ""}


def test_the_answers_are_on_the_index_of_a_series(run):
    assert list(predict_texts(run, pd.Series(["a", "b", "c"], ["x", "x", "w"])).index) == ["x", "x", "w"]


@pytest.mark.parametrize(
    ("texts", "code", "facts"),
    [
        (pd.DataFrame({"Complaint": ["a"], "Reply": ["b"]}), "ambiguous-column", ['"Complaint" and "Reply"']),
        (pd.DataFrame({"review": ["a"], "comment": ["b"]}), "ambiguous-column", ['"review" and "comment"']),
        (pd.DataFrame({"stars": [5]}), "wrong-type", ["Text 1", "int"]),
        ({"text": ["a"]}, "wrong-type", ["mapping"]),
    ],
)
def test_column_names_are_never_classified(run, texts, code, facts):
    with refused(code, *facts):
        predict_texts(run, texts)


def answered(folder, name, data, label="-1"):
    """The name, content and notes of a file whose every text gets `label`, for its last word."""
    (folder / name).write_bytes(data)
    source = open_lines(folder / name, ReadOptions())
    texts = lines_of(source, ReadOptions()).texts
    tokens = [text.split() for text in texts]
    selected = [list(range(len(words)))[-1:] for words in tokens]
    answers = pd.DataFrame({"text": texts, "tokens": tokens, "selected": selected})
    answers = answers.assign(predicted=0, confidence=0.87654, probabilities=None)
    return answered_file(answers, [label], source, File(name, data))


def test_a_csv_comes_back_as_it_came_and_only_our_cells_are_guarded(tmp_path):
    given = '\ufeffNew in May\r\n\r\nNo.;text;Predicted\r\n007;=1+1 fine;=B2*2\r\n"8";;-12,5'
    name, data, notes = answered(tmp_path, "new.csv", given.encode())
    assert data.decode().split("\r\n") == [
        "\ufeffNew in May",
        "",
        "No.;text;Predicted;predicted (2);confidence;selected words",
        "007;=1+1 fine;=B2*2;-1;0.877;'=1+1 ⟦fine⟧",
        '"8";;-12,5;;;',
    ]
    assert (name, codes(notes)) == ("new-answers.csv", ["formulas-escaped"]) and "1 cell " in notes[0]


def test_a_code_page_stays_and_gets_brackets_that_it_has(tmp_path):
    given = "id\ttext\n1\tle café était très bon à côté\n2\tdéjà réservé pour l'été\n"
    _, data, notes = answered(tmp_path, "new.tsv", given.encode("cp1252"))
    assert (data.decode("cp1252").split("\n")[2], notes) == (
        "2\tdéjà réservé pour l'été\t-1\t0.877\tdéjà réservé pour [l'été]",
        [],
    )


def test_one_column_with_commas_becomes_a_table(tmp_path):
    name, data, _ = answered(tmp_path, "new.csv.gz", gzip.compress(b'text\nlate, cold\n"rude, slow"\n'))
    table = pd.read_csv(io.BytesIO(gzip.decompress(data)))
    assert (name, table["text"].tolist(), table["predicted"].tolist()) == (
        "new-answers.csv.gz",
        ["late, cold", "rude, slow"],
        [-1, -1],
    )


def test_the_lines_of_a_text_file_were_no_cells_and_are_guarded(tmp_path):
    name, data, notes = answered(tmp_path, "new.txt", b"=1+1 fine\n")
    assert (name, data.decode("utf-8-sig").splitlines()[1]) == ("new-answers.csv", "'=1+1 fine,-1,0.877,'=1+1 ⟦fine⟧")
    assert "2 cells" in notes[0]


def test_json_lines_stay_json_lines(tmp_path):
    _, data, _ = answered(tmp_path, "new.jsonl", b'{"text":"so good","n":1.50}\n{"text":""}\n')
    assert data.startswith(b'{"text":"so good","n":1.50,"predicted":"-1",')
    assert json.loads(data.splitlines()[1]) == {
        "text": "",
        "predicted": None,
        "confidence": None,
        "selected words": None,
    }


def test_a_workbook_keeps_its_sheets_formulas_and_types(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["text", "id", "day", "twice"],
        ["fine day", "012", datetime(2024, 3, 1), "=B2*2"],
        ["bad", 13, None, None],
    ):
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "kept"
    book.save(given := io.BytesIO())
    name, data, _ = answered(tmp_path, "New.XLSX", given.getvalue())
    back = openpyxl.load_workbook(io.BytesIO(data))
    assert list(back.active.values)[1] == ("fine day", "012", datetime(2024, 3, 1), "=B2*2", -1, 0.877, "fine ⟦day⟧")
    assert (name, back["Notes"]["A1"].value) == ("New-answers.XLSX", "kept")


def test_the_sides_of_a_pair_stay_apart_on_one_line():
    text = join_parts(["it\nrains", "it is dry"])
    assert bracket_selected(text, text.split(), [1, 4]) == "it ⟦rains⟧ | it is ⟦dry⟧"
