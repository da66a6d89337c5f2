import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from pyhighlights_core.metrics.scores import all_scores
from pyhighlights_core.models.vocabulary import UNKNOWN, Vocabulary


def frame(*rows):
    return pd.DataFrame(rows, columns=["tokens", "label", "predicted", "highlights", "selected"])


def test_scores_by_hand():
    scores = all_scores(
        frame(
            (list("abcd"), 0, 0, [1, 1, 0, 0], [1, 2]),
            (list("ab"), 0, 1, [0, 0], [0]),
            (list("abcde"), 1, 1, None, [0]),
            (list("a"), -1, 0, None, []),
        ),
        ["x", "y", "z"],
    )
    assert scores == pytest.approx(
        {"f1": 2 / 3, "accuracy": 2 / 3, "f1/x": 2 / 3, "f1/y": 2 / 3, "f1/z": None}
        | {"highlight_f1": 2 / 5, "highlight_precision": 1 / 3, "highlight_recall": 1 / 2, "highlight_iou": 1 / 4}
        | {"selection_rate": 1.2 / 4, "selection_size": 1}
        | {"empty_rate": 1 / 4, "empty_rate/x": 0, "empty_rate/y": 0, "empty_rate/z": None}
    )


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    scores = all_scores(frame(*((["a"], label, predicted, None, []) for label, predicted in pairs)))
    assert scores["f1"] == pytest.approx(f1_score(*zip(*pairs, strict=True), average="macro"))


def test_suggested_highlights_and_links_by_hand():
    rows = frame((list("ab"), 0, 0, [1, 0], [0]), (list("ab"), 0, 0, [1, 0], [1]))
    scores = all_scores(rows.assign(highlights_suggested=["yes", ""], gold_links=[[0, 1], [1]], links=[[1], [1]]))
    assert (scores["highlight_f1"], scores["suggested_highlight_f1"]) == (0, 1)
    assert (scores["link_f1"], scores["link_micro_f1"], scores["link_exact_match"]) == (0.5, 0.8, 0.5)


def test_what_cannot_be_measured_is_none():
    scores = all_scores(frame(([], -1, 0, None, [])))
    assert set(scores.values()) == {None}


def test_the_vocabulary_folds_case_outer_punctuation_and_digits():
    vocabulary = Vocabulary.of([["Free!", "08001", "!!!", "once"], ["free", "(99999)", "!!!"]], size=100, fold=True)
    assert sorted(vocabulary.keys) == ["!!!", "00000", "free"]
    assert vocabulary.encode(["FREE", "once"]) == [*vocabulary.encode(["free"]), UNKNOWN]
