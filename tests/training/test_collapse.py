import pandas as pd
import pytest

from pyhighlights_core.training.collapse import collapse_warnings, guessing_warnings
from tests.helpers import codes


def warnings_for(selected, target=0.2, length=lambda row: 10 + row % 5, gold=None, predicted=lambda row: row % 2):
    rows = [
        {
            "tokens": ["w"] * length(row),
            "label": row % 2,
            "predicted": predicted(row),
            "selected": list(selected(row, length(row))),
            "highlights": gold and [int(position in gold) for position in range(length(row))],
        }
        for row in range(40)
    ]
    return collapse_warnings(pd.DataFrame(rows), ["fair", "unfair"], target)


def healthy(row, length):
    return [row % 7, row % 7 + 2]


@pytest.mark.parametrize(
    ("selected", "code", "fact"),
    [
        (lambda row, length: range(length), "keeps-all-words", ""),
        (lambda row, length: [], "keeps-no-words", ""),
        (lambda row, length: range(row % 3, 8 + row % 3), "wrong-selection-rate", "far more words than the 20%"),
        (lambda row, length: range(length // 5), "fixed-positions", "the first words"),
        (lambda row, length: [length - 2, length - 1], "fixed-positions", "the last words"),
        (lambda row, length: [3, 5], "fixed-positions", "the same positions"),
        (lambda row, length: healthy(row, length) * (row % 2), "empty-for-one-class", '"fair"'),
    ],
)
def test_a_collapse_is_named(selected, code, fact):
    (warning,) = warnings_for(selected)
    assert (warning.code, warning.severity) == (code, "warning")
    assert fact in warning


def test_one_answer_for_everything_is_named():
    (warning,) = warnings_for(healthy, predicted=lambda row: 1)
    assert warning.code == "constant-prediction" and '"unfair"' in warning


def test_what_the_corpus_or_the_user_asks_for_is_no_collapse():
    assert warnings_for(healthy) == []
    assert warnings_for(lambda row, length: [0, 1], gold=[0, 1]) == []
    assert warnings_for(lambda row, length: range(length), target=1.0) == []
    assert warnings_for(lambda row, length: [0], length=lambda row: 1) == []


@pytest.mark.parametrize(
    ("hits", "false_alarms", "guessing"), [(3, 27, True), (0, 5, True), (9, 15, False), (10, 0, False)]
)
def test_guessing_is_told_from_a_useful_model_of_a_rare_class(hits, false_alarms, guessing):
    predicted = [1] * hits + [0] * (10 - hits) + [1] * false_alarms + [0] * (90 - false_alarms)
    found = guessing_warnings(pd.DataFrame({"label": [1] * 10 + [0] * 90, "predicted": predicted}), ["fair", "unfair"])
    assert codes(found) == ["no-better-than-chance"] * guessing
    assert all('"fair" gets 90%' in warning for warning in found)
