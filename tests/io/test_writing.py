import csv
import dataclasses
import io
import tempfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.io import read_corpus
from pyhighlights_core.io.downloads import FORMATS, download
from pyhighlights_core.io.writing import write_splits
from tests.helpers import corpus_of, refused
from tests.io.views import notes, rows

AWKWARD = ["=1+1", "+SUM(A1)", "-2", "@x", "\t=1", "'=kept", "NA", "007", ' a,"b"\r\nc ', "<r>&</r>", "", "a\u2028b"]


def awkward(tokenizer="whitespace"):
    return corpus_of(
        tokenizer,
        train=[(text, "=yes" if number % 2 else "no", {"=note": text}) for number, text in enumerate(AWKWARD)],
        test=[("so good", None, {"=note": ""}), ("x y", "no", {"highlights": [0, 1], "=note": "1.50"})],
    )


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("tokenizer", ["whitespace", "characters"])
def test_a_download_loads_back_as_the_same_corpus(write, form, tokenizer):
    corpus = awkward(tokenizer)
    file = download(corpus, form)
    again = read_corpus(write(file.file_name, file.data))
    assert rows(again) == rows(corpus)
    assert (again.fingerprint, file.caveat) == (corpus.fingerprint, None)


@pytest.mark.parametrize("form", FORMATS)
def test_a_download_keeps_every_annotator(load, form):
    corpus = load("text,label,rater,highlights\nso bad,n,A,bad\nso bad,n,B,so\nok,p,A,\nok,n,B,")
    assert download(corpus, form).caveat is None


def test_a_download_says_what_it_cannot_carry():
    corpus = dataclasses.replace(awkward(), classes=("z", "a"), group="=note")
    assert "the order or names of the classes and which column holds the groups" in download(corpus, "CSV").caveat
    assert download(corpus, "Parquet").caveat is None
    with refused("over-limit", "32,767 characters"):
        download(corpus_of(train=[("long " * 7000, "a"), ("short", "b")]), "Excel")


def test_no_cell_runs_as_a_formula():
    cells = [
        cell for row in csv.reader(io.StringIO(download(awkward(), "CSV").data.decode("utf-8-sig"))) for cell in row
    ]
    assert "'=1+1" in cells
    assert {cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))} == {"-2"}
    sheet = openpyxl.load_workbook(io.BytesIO(download(awkward(), "Excel").data)).active
    assert {cell.data_type for row in sheet for cell in row if cell.value is not None} == {"s"}


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.text(), st.sampled_from([None, "-1", "1.0", "Spam", "spam"])), min_size=1, max_size=5),
    st.sampled_from(["whitespace", "punctuation", "characters"]),
)
def test_written_splits_load_back_unchanged(texts, tokenizer):
    with_group = [(text, label, {"ward": text}) for text, label in texts]
    corpus = corpus_of(tokenizer, "ward", train=with_group, test=with_group[:1])
    with tempfile.TemporaryDirectory() as folder:
        write_splits(corpus, folder)
        assert read_corpus(folder).fingerprint == corpus.fingerprint


def test_a_second_write_leaves_no_stale_split(tmp_path):
    write_splits(awkward(), tmp_path)
    write_splits(corpus_of(train=[("a", "x"), ("b", "y")]), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["receipt.json", "train.jsonl"]


def test_edited_splits_are_a_new_corpus_and_are_not_overwritten(tmp_path):
    write_splits(corpus_of(train=[("a", "x"), ("b", "y")]), tmp_path)
    with (tmp_path / "train.jsonl").open("a") as file:
        file.write('{"text": "c", "label": "z"}\n')
    corpus = read_corpus(tmp_path)
    assert corpus.classes == ("x", "y", "z")
    assert notes(corpus, "receipt-mismatch")
    with refused("would-overwrite", "train.jsonl"):
        write_splits(corpus, tmp_path)


def test_the_users_own_split_files_stay(write, tmp_path):
    path = write("train.jsonl", "mine")
    with refused("would-overwrite", "train.jsonl"):
        write_splits(awkward(), tmp_path)
    assert path.read_text() == "mine"


def test_a_parquet_receipt_from_a_later_version_is_refused(load, monkeypatch):
    monkeypatch.setattr("pyhighlights_core.io.downloads.FORMAT", 99)
    with refused("newer-format", "format 99"):
        load(download(awkward(), "Parquet").data, "a.parquet")
