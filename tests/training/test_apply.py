import csv
from types import SimpleNamespace

import pandas as pd
import pytest

from pyhighlights_core import predict_texts
from pyhighlights_core.io.formats.spreadsheet_cells import DOWNLOAD_COLUMNS
from pyhighlights_core.io.lines import read_lines
from pyhighlights_core.training.apply import answer_file, answer_table
from tests.helpers import refused


@pytest.fixture(autouse=True)
def model_that_returns_its_texts(monkeypatch):
    echo = SimpleNamespace(predict=lambda texts: texts)
    monkeypatch.setattr("pyhighlights_core.training.stored_model.StoredModel", lambda run, seed: echo)


@pytest.mark.parametrize("columns", [["Text", "review"], ["Review", "stars"], ["Complaint"]])
def test_of_a_frame_the_text_column_is_classified(columns):
    frame = pd.DataFrame(dict(zip(columns, (["so good", None], ["x", "y"]), strict=False)), index=[7, 3])
    assert predict_texts(None, frame) == ["so good", ""]


@pytest.mark.parametrize(
    ("texts", "code", "facts"),
    [
        (pd.DataFrame({"Complaint": ["a"], "Reply": ["b"]}), "ambiguous-column", ['"Complaint" and "Reply"']),
        (pd.DataFrame({"review": ["a"], "comment": ["b"]}), "ambiguous-column", ['"review" and "comment"']),
        (pd.DataFrame({"stars": [5]}), "wrong-type", ["Text 1", "int"]),
        ({"text": ["a"]}, "wrong-type", ["mapping"]),
    ],
)
def test_column_names_are_never_classified(texts, code, facts):
    with refused(code, *facts):
        predict_texts(None, texts)


def test_a_guarded_cell_of_our_own_download_comes_back_as_it_came(tmp_path):
    given = [
        [*DOWNLOAD_COLUMNS, "'=sum"],
        ["train", "'=1+1 is it", "a", "", "", "-3.5"],
        ["test", "''=2", "b", "", "", "'@x"],
    ]
    (path := tmp_path / "download.csv").write_text("\n".join(map(",".join, given)))
    lines = read_lines(path)
    assert lines.texts == ["=1+1 is it", "'=2"]
    answers = pd.DataFrame({"text": lines.texts, "tokens": map(str.split, lines.texts), "selected": [[0], [0]]})
    table = answer_table(answers.assign(predicted=0, confidence=0.5, probabilities=None), ["a"], lines.columns)
    written = csv.reader(answer_file(table, path.name)[1].decode("utf-8-sig").splitlines())
    assert [row[:6] for row in written] == given
