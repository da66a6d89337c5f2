import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from pyhighlights_core.evaluators.zero_shot.one_text import split_labels
from pyhighlights_core.evaluators.zero_shot.rows import stratified_sample
from pyhighlights_core.evaluators.zero_shot.strategies import GroundTruth, Strategy, classification_metrics
from tests.helpers import corpus_of, refused


@pytest.mark.parametrize(
    ("typed", "chosen"),
    [
        ("argmax", [0, 1, 0, 0]),
        ("Top-K: 3", [1, 1, 1, 0]),
        ("topk:9", [1, 1, 1, 1]),
        ("threshold:.5", [0, 1, 1, 0]),
        ("threshold:1", [0, 0, 0, 0]),
    ],
)
def test_what_a_strategy_chooses(typed, chosen):
    assert Strategy.parse(typed).choose(np.array([[0.5, 0.8, 0.8, 0.5]])).tolist() == [chosen]


@pytest.mark.parametrize("typed", ["", "best", "argmax:2", "threshold", "threshold:50", "threshold:nan", "topk:0"])
def test_a_bad_strategy_is_refused(typed):
    with refused("invalid-option", option="strategy"):
        Strategy.parse(typed)


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_on_ordinary_labels_argmax_is_measured_as_scikit_learn_does(rows):
    labels, predicted = np.array([*rows, (-1, 0)]).T
    table = classification_metrics(np.eye(4, dtype=bool)[predicted], GroundTruth.of_named(labels, 4), "abcd").set_index(
        "level"
    )
    for average in "micro", "macro":
        expected = precision_recall_fscore_support(labels[:-1], predicted[:-1], average=average, zero_division=0)
        assert table.loc[average, ["precision", "recall", "f1"]].tolist() == pytest.approx(expected[:3])
    assert table.loc["micro", "accuracy"] == pytest.approx(accuracy_score(labels[:-1], predicted[:-1]))


def test_a_sample_keeps_proportions_and_holds_every_smaller_one():
    corpus = corpus_of(test=[(f"text {n}", "rare" if n < 20 else "usual") for n in range(100)])
    small, large = (stratified_sample(corpus.splits["test"], corpus.classes, size) for size in (10, 35))
    assert small["label"].value_counts().to_dict() == {1: 8, 0: 2}
    assert set(small["sample_id"]) < set(large["sample_id"])


def test_a_label_that_is_typed_twice_is_not_its_own_rival():
    assert split_labels("Back pain, cost, back  pain ,COST") == ("Back pain", "cost")
