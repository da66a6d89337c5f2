from types import SimpleNamespace

import pandas as pd
import pytest

from pyhighlights_core import InputError, predict_texts


@pytest.fixture(autouse=True)
def model_that_returns_its_texts(monkeypatch):
    echo = SimpleNamespace(predict=lambda texts: texts)
    monkeypatch.setattr("pyhighlights_core.training.stored_model.StoredModel", lambda run, seed: echo)


@pytest.mark.parametrize("columns", [["Text", "review"], ["Review", "stars"], ["Complaint"]])
def test_of_a_frame_the_text_column_is_classified(columns):
    frame = pd.DataFrame(dict(zip(columns, (["so good", None], ["x", "y"]), strict=False)), index=[7, 3])
    assert predict_texts(None, frame) == ["so good", ""]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (pd.DataFrame({"Complaint": ["a"], "Reply": ["b"]}), 'the frame has "Complaint" and "Reply"'),
        (pd.DataFrame({"review": ["a"], "comment": ["b"]}), "not clear which column"),
        (pd.DataFrame({"stars": [5]}), "not a string"),
        ({"text": ["a"]}, "keys would be classified"),
    ],
)
def test_column_names_are_never_classified(texts, cause):
    with pytest.raises(InputError, match=cause):
        predict_texts(None, texts)
