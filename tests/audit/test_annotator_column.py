import numpy as np
import pandas as pd
import pytest

from pyhighlights_core.audit.labels.annotators import compare_annotators
from pyhighlights_core.io import ReadOptions, read_corpus
from tests.audit.noisy import flipped, probabilities, texts
from tests.helpers import codes


def labelled_by(title, names):
    rows = texts(300)
    rows[:90:3] = flipped(rows[:90:3])
    return pd.DataFrame(rows, columns=["text", "label"]).assign(**{title: names * (300 // len(names))})


def apart(corpus):
    found = compare_annotators(corpus, probabilities(corpus).argmax(axis=1))
    return found and [one.name for one in found.outliers]


@pytest.mark.parametrize(
    "title", ["Checked by", "Kodierer", "Analyst", "Moderator", "Moderated by", "Prüfer", "annotéPar", "审核人"]
)
def test_the_check_knows_the_headers_that_the_reader_knows(title):
    assert apart(read_corpus(labelled_by(title, ["Ada", "Bo", "Cy"]))) == ["Ada"]


@pytest.mark.parametrize(("title", "values"), [("Moderator", ["yes", "no", "no"]), ("Coder 1", ["a", "b", "c"])])
def test_a_column_of_answers_names_no_annotator(title, values):
    assert apart(read_corpus(labelled_by(title, values))) is None


def test_one_who_always_gives_the_usual_class_stands_apart_though_the_model_agrees():
    frame = pd.DataFrame({"text": [f"text {n}" for n in range(1500)], "annotator": ["Ada", "Bo", "Cy"] * 500})
    frame["label"] = np.where(np.random.default_rng(0).random(1500) < 0.1, "unfair", "fair")
    assert compare_annotators(read_corpus(frame), np.zeros(1500, int)).outliers == []
    frame.loc[frame["annotator"] == "Cy", "label"] = "fair"
    (lazy,) = compare_annotators(read_corpus(frame), np.zeros(1500, int)).outliers
    assert (lazy.name, lazy.avoided, len(lazy.rows)) == ("Cy", "unfair", 500)
    alone = read_corpus(frame[frame["annotator"] != "Bo"])
    assert [one.name for one in compare_annotators(alone, np.zeros(1000, int)).outliers] == ["Cy"]
    assert 1 - lazy.usual == pytest.approx((frame["label"] == "unfair").sum() / 1000)


def test_a_frame_keeps_its_annotators_names():
    frame = labelled_by("who", ["Ada", "Bo", "Cy"])
    for given in frame, pd.concat([frame.tail(2).assign(who="Di", label=["", "a"]), frame], ignore_index=True):
        corpus = read_corpus(given, ReadOptions(annotator="who"))
        assert apart(corpus) == ["Ada"]
        assert "annotators-not-compared" not in codes(corpus.receipt.notes)


@pytest.mark.parametrize(
    ("names", "splits"),
    [(["Ada", "ada ", ""], ["train"]), (["Ada", "Bo"], ["train", "test"]), ([f"n{n}" for n in range(300)], ["train"])],
)
def test_a_given_column_that_cannot_be_compared_is_said(names, splits):
    frame = labelled_by("who", names).assign(split=splits * (300 // len(splits)))
    (note,) = read_corpus(frame, ReadOptions(annotator="who")).receipt.notes
    assert (note.code, note.severity) == ("annotators-not-compared", "warning")
