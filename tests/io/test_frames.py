import numpy as np
import pandas as pd
import pytest

from pyhighlights_core import ReadOptions, open_corpus
from tests.helpers import codes, corpus_of, refused, stored_run

FRAME = pd.DataFrame(
    {"review": [f"film <b>{n}</b> was fine" for n in range(12)], "label": [1.0, 0.0, np.nan] * 4},
    index=[f"r{n}" for n in range(12)],
)


def ids(corpus):
    return corpus.provenance.table(range(sum(corpus.sizes.values())))["id"].tolist()


def test_a_frame_gives_the_corpus_that_its_file_gives_and_keeps_its_index(tmp_path):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    corpus = open_corpus(FRAME)
    assert corpus.fingerprint == open_corpus(tmp_path / "a.csv").fingerprint
    assert ids(corpus) == FRAME.index.tolist()


def test_numbered_columns_categories_and_arrays_are_read():
    frame = pd.DataFrame({0: ["a b", "c d"], 1: pd.Categorical(["x", "y"]), "highlights": [np.array([0, 1])] * 2})
    train = open_corpus(frame, ReadOptions(text="0", label="1")).splits["train"]
    assert (train["label"].tolist(), train["highlights"].tolist()) == ([0, 1], [[0, 1], [0, 1]])


def test_a_dict_names_its_splits_in_any_order():
    corpus = open_corpus({"Test": FRAME[:3], "extra": FRAME, "dev": FRAME[3:6], "train": FRAME[6:]})
    assert (corpus.sizes, ids(corpus)[-1]) == ({"train": 6, "val": 3, "test": 3}, "Test:r2")
    assert "split-unknown" in codes(corpus.receipt.notes)


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"a": FRAME, "b": FRAME}, "invalid-split"),
        ({"train": [1]}, "wrong-type"),
        ({}, "no-rows"),
        (FRAME[:0], "no-rows"),
    ],
)
def test_what_is_no_table_is_refused(given, code):
    with refused(code):
        open_corpus(given)


@pytest.mark.slow
def test_a_dataset_follows_its_selection_and_names_its_classes():
    import datasets

    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"]))
    rows = datasets.Dataset.from_dict({"text": ["a b", "c d", "e f"], "label": [0, 1, 1]}, features)
    corpus = open_corpus(datasets.DatasetDict(train=rows.select([2, 0]), test=rows.select([1])))
    assert (corpus.classes, corpus.splits["train"]["text"].tolist()) == (("neg", "pos"), ["e f", "a b"])
    assert open_corpus(rows).sizes == {"train": 3}


def test_a_corpus_and_a_run_show_as_a_short_table_with_their_text_as_text(workspace):
    corpus = corpus_of(train=[(f"text {n}", "<i>" if n % 2 else "b") for n in range(500)], test=[("one", "b")])
    assert len(repr(corpus)) < 300
    assert "&lt;i&gt;" in corpus._repr_html_()
    assert "<i>" not in corpus._repr_html_()
    run = stored_run(workspace, corpus)
    assert run.id in repr(run)
    assert "<td>f1</td>" in run._repr_html_()
