"""Runs of a Python object, which need no torch."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pyhighlights_core import attach_model, explain_model, export_model, predict_texts, read_predictions
from pyhighlights_core.corpus.parts import PART_BREAK, join_parts, split_parts
from pyhighlights_core.corpus.prediction import each_prediction
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.explain import job
from pyhighlights_core.explain.erasure import only_words
from pyhighlights_core.explain.predictor import ATTACHED, model_at_hand, predictor_of
from pyhighlights_core.review import what_if
from tests.explain.models import ROWS, WEIGHTS, films, pairs, rule
from tests.helpers import codes, corpus_of, refused


def bare(texts):
    return rule(texts).to_numpy()


def test_a_word_scores_the_log_odds_that_it_adds_to_the_predicted_class():
    run = explain_model(films(), rule)
    rows = read_predictions(run)
    assert (run.state, rows["predicted"].tolist()) == ("finished", [1, 0, 1, 0, 0])
    for row in rows.itertuples():
        sign = 1 if row.predicted else -1
        assert row.scores == pytest.approx([sign * WEIGHTS.get(word, 0) for word in row.tokens])
    assert rows["selected"].tolist() == [[1], [0], [2], [0], []]


def test_faithfulness_is_what_the_model_says_on_the_selected_words_and_on_the_rest():
    run = explain_model(corpus_of(test=[("great dull a b", "pos"), ("awful x y z", "neg")]), rule)
    test, chance = run.metrics()["test"], run.baselines()["random_words"]

    def sure(log_odds):
        return 1 / (1 + np.exp(-log_odds))

    assert test["sufficiency"]["mean"] == pytest.approx((sure(0.5) - sure(2)) / 2)
    assert test["comprehensiveness"]["mean"] == pytest.approx((sure(0.5) - sure(-1.5) + sure(3) - sure(0)) / 2)
    assert chance["comprehensiveness"]["mean"] < test["comprehensiveness"]["mean"]
    assert chance["sufficiency"]["mean"] > test["sufficiency"]["mean"]


def test_a_scikit_learn_pipeline_names_its_own_classes():
    texts, labels = [row[0] for row in ROWS], [row[1] for row in ROWS]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, labels)
    for given_as in (model, model.predict_proba):
        rows = read_predictions(explain_model(films(), given_as))
        assert np.allclose(rows["probabilities"].tolist(), model.predict_proba(texts))
    with refused("wrong-type", "CalibratedClassifierCV"):
        explain_model(films(), make_pipeline(CountVectorizer(), LinearSVC()).fit(texts, labels))


def test_classes_are_never_guessed(workspace):
    with refused("unmatched-classes"):
        explain_model(films(), bare)
    with refused("unmatched-classes", '"0"', '"neg"', option="classes"):
        explain_model(films(), lambda texts: rule(texts).set_axis(["0", "1"], axis=1))
    with refused("unknown-class", "poss"):
        explain_model(films(), bare, classes=["poss", "neg"])
    with refused("too-few-classes"):
        explain_model(films(), bare, classes=["pos", "pos"])
    assert workspace.runs() == []
    run = explain_model(films(), bare, classes=["pos", "neg"])
    assert (run.metrics()["test"]["accuracy"]["mean"], codes(run.notes)) == (1, ["classes-mapped"])


def test_outputs_that_share_a_class_are_summed_and_one_may_stay_its_own():
    def stars(texts):
        return [{"1": 0.3, "2": 0.3, "5": 0.4}] * len(texts)

    run = explain_model(films(), stars, classes={1: "neg", 2: "neg", 5: "pos"})
    assert read_predictions(run)["probabilities"][0] == pytest.approx([0.6, 0.4])
    run = explain_model(films(), stars, classes={1: "neg", 2: "2", 5: "pos"})
    assert (run.classes, run.corpus().classes) == (("neg", "pos", "2"),) * 2
    assert "class-not-in-corpus" in codes(run.notes)


@pytest.mark.parametrize(
    "answer",
    [
        lambda texts: ["pos"] * len(texts),
        lambda texts: [0.5] * len(texts),
        lambda texts: [[2.5, -1.0]] * len(texts),
        lambda texts: [[np.nan, 1.0]] * len(texts),
        lambda texts: [[0.5, 0.5]],
        lambda texts: None,
    ],
)
def test_what_is_no_probabilities_is_refused(answer):
    with refused("invalid-probabilities"):
        explain_model(films(), answer, classes=["neg", "pos"])


def test_texts_without_labels_or_a_test_split_take_the_models_classes():
    run = explain_model(corpus_of(train=[("great", None), ("so awful", None)]), rule)
    assert [run.classes[label] for label in read_predictions(run)["predicted"]] == ["POS", "NEG"]
    assert (codes(run.notes), run.metrics()["test"]["accuracy"]["mean"]) == (["missing-split"], None)


def test_a_stopped_run_can_be_read_and_goes_on_with_its_model(workspace, monkeypatch):
    monkeypatch.setattr(job, "_WORDS_PER_STEP", 1)

    def interrupted(texts):
        if "food but good wine" in texts:
            raise KeyboardInterrupt
        return rule(texts)

    with pytest.raises(KeyboardInterrupt):
        explain_model(films(), interrupted)
    (run,) = workspace.runs()
    rows, stamp = read_predictions(run), run.predictions_stamp(0)
    assert (rows["scores"].map(len).tolist(), rows["predicted"].tolist()) == ([7, 0, 0, 0, 0], [1, 0, 1, 0, 0])
    assert (run.state, codes(run.warnings())) == ("cancelled", ["words-missing"])

    del ATTACHED[run.folder]
    assert not model_at_hand(run)
    for needs_model in (lambda: predict_texts(run, "good"), lambda: export_model(run, workspace.root / "model.zip")):
        with refused("model-not-at-hand"):
            needs_model()
    with refused("model-changed"):
        attach_model(run, lambda texts: rule(texts).set_axis(["NEG", "POS"], axis=1))
    assert read_predictions(attach_model(run, rule))["scores"].map(len).tolist() == [7, 5, 3, 1, 0]
    assert (run.state, run.warnings(), run.predictions_stamp(0) != stamp) == ("finished", [], True)


def test_new_texts_and_what_if_ask_the_same_model():
    run = explain_model(films(), rule)
    stored, columns = read_predictions(run), ["predicted", "confidence", "selected", "scores", "probabilities"]
    pd.testing.assert_frame_equal(predict_texts(run, stored["text"])[columns], stored[columns])
    quick = predict_texts(run, stored["text"], words=False)
    assert (quick["predicted"].tolist(), quick["scores"].map(len).sum()) == (stored["predicted"].tolist(), 0)
    row = next(each_prediction(stored))
    assert what_if.on_text(predictor_of(run), row.text, "whitespace").scores == row.scores
    sentence = what_if.on_words(predictor_of(run), row, run.classes, [4, 5, 6])
    assert '"neg" (82%)' in sentence and "from 62% to 18%" in sentence


def test_a_new_pair_is_a_tuple_or_the_corpuss_columns():
    run = explain_model(pairs(), rule)
    frame = pd.DataFrame({"Hypothesis": ["good"], "premise": ["a film"]})
    for texts in (frame, [("a film", "good")]):
        assert predict_texts(run, texts)["text"].tolist() == [join_parts(["a film", "good"])]
    with refused("missing-column", '"hypothesis"'):
        predict_texts(run, frame[["premise"]])


def test_in_a_long_text_neighbouring_words_share_a_score():
    run = explain_model(corpus_of(test=[("x " * 150 + "great", "pos"), ("dull", "neg")]), rule)
    assert read_predictions(run)["scores"][0] == [0] * 150 + [2]
    assert codes(run.warnings()) == ["words-grouped"]


@given(
    st.lists(st.text("ab, \n", max_size=12), min_size=1, max_size=3).map(join_parts),
    st.sampled_from(["whitespace", "punctuation"]),
    st.sets(st.integers(0, 12)),
)
def test_leaving_words_out_keeps_the_others_and_the_parts(text, tokenizer, shown):
    tokens = tokenize(text, tokenizer)
    left = only_words(text, tokens, shown)
    assert tokenize(left, tokenizer) == [token for at, token in enumerate(tokens) if at in shown]
    assert len(split_parts(left)) == text.count(PART_BREAK) + 1
