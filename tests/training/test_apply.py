from types import SimpleNamespace

import pandas as pd
import pytest

from pyhighlights_core import predict_texts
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
