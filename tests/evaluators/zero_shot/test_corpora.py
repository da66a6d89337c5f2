"""Corpora with no labels, with several a text, and of pairs."""

import json
from dataclasses import replace

import pytest

from pyhighlights_core.evaluators.zero_shot.launch import start_zero_shot
from pyhighlights_core.evaluators.zero_shot.report import score_table
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult
from pyhighlights_core.results.predictions import read_predictions
from tests.evaluators.zero_shot.models import dictate
from tests.helpers import codes, corpus_of, refused

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _a_model_that_finds_its_query_in_the_text(monkeypatch):
    dictate(monkeypatch, lambda text, query: 0.9 if query in text else 0.2)


@pytest.mark.parametrize("split", ["train", "test"])
def test_texts_without_labels_are_sorted_into_the_classes_of_the_queries(model, split):
    corpus = corpus_of(**{split: [("rain again", None), ("the cup final", None)]})
    (run,) = start_zero_shot(corpus, models=model, queries={"sport": "cup", "weather": ["rain", "hail"]})
    assert [run.classes[label] for label in read_predictions(run.wait())["predicted"]] == ["weather", "sport"]
    with refused("too-few-classes", "no labels", "--class"):
        start_zero_shot(corpus, models=model)


def test_the_command_takes_classes_for_a_file_without_labels(model, highlights, tmp_path):
    (tmp_path / "news.csv").write_text("text\nrain again today\nthe cup final\nmore rain to come\n")
    command = ["evaluate", "zero-shot", tmp_path / "news.csv", "--model", model, "--class", "cup", "--class", "rain"]
    assert '"rain" (2) and "cup" (1)' in highlights(*command, "--out", tmp_path / "out").stdout
    assert json.loads(highlights(*command, "--json").stdout)["strategies"]["argmax"]["macro"]["f1"] is None


def test_several_labels_a_text_are_each_scored_and_measured(model):
    rows = [("anger joy", "anger, joy"), ("joy", "joy"), ("calm", "(none)"), ("joy", "anger"), ("anger", None)]
    (run,) = start_zero_shot(replace(corpus_of(test=rows), multi_label=True), models=model)
    result = ZeroShotResult(run.wait())
    found = result.to_json("threshold:0.5")["strategies"]["threshold:0.5"]
    counts = {name: [one[cell] for cell in ("tp", "fp", "fn", "tn")] for name, one in found["classes"].items()}
    assert counts == {"anger": [1, 0, 1, 2], "joy": [2, 1, 0, 1]} and found["micro"]["accuracy"] == 0.75
    assert score_table(result)["label"].tolist() == [label or "" for _, label in rows]


def test_pairs_are_scored_with_a_warning(model):
    corpus = replace(corpus_of(test=[("a", "x"), ("b", "y")]), parts=("premise", "hypothesis"), is_pair=True)
    assert "pairs-read-as-one" in codes(start_zero_shot(corpus, models=model)[0].wait().notes)
