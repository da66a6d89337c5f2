from dataclasses import replace

import pandas as pd
import pytest

from pyhighlights_core import ReadOptions, open_corpus
from pyhighlights_core.storage import FORMAT
from tests.helpers import corpus_of, refused


@pytest.fixture
def corpus():
    return corpus_of(
        train=[("good  film", "pos", {"highlights": [1, 0], "author": "007"}), ("", "neg")],
        test=[("odd", None, {"author": "NA"})],
    )


def test_a_stored_corpus_comes_back_whole(workspace, corpus):
    stored = workspace.corpus(workspace.store(corpus))
    assert stored.classes == ("neg", "pos")
    for name, frame in corpus.splits.items():
        pd.testing.assert_frame_equal(stored.splits[name], frame)
    del vars(stored)["fingerprint"]
    assert stored.fingerprint == corpus.fingerprint


def test_a_damaged_corpus_hides_no_other(workspace, corpus):
    broken = workspace.store(corpus_of(train=[("a", "x"), ("b", "y")]))
    workspace.store(corpus)
    (workspace.root / "corpora" / broken / "receipt.json").write_text('{"format": 1, "na')
    assert [record.fingerprint for record in workspace.corpora()] == [corpus.fingerprint]
    with refused("damaged-file", "receipt.json"):
        workspace.corpus(broken)


def test_a_newer_format_is_refused(workspace, corpus):
    receipt = workspace.root / "corpora" / workspace.store(corpus) / "receipt.json"
    receipt.write_text(receipt.read_text().replace(f'"format": {FORMAT}', '"format": 99'))
    with refused("newer-format"):
        workspace.corpus(corpus.fingerprint)


def test_a_stored_corpus_refuses_reading_options(workspace, corpus):
    with refused("invalid-option", "--label", "--sheet", option="label"):
        open_corpus(workspace.store(corpus), ReadOptions(label="stars", sheet="two", group="author"))


def test_a_fingerprint_is_never_a_path(workspace, corpus):
    workspace.store(corpus)
    assert not workspace.holds(f"../corpora/{corpus.fingerprint}")


@pytest.mark.parametrize("file", ["train.parquet", "receipt.json"])
def test_loading_it_again_mends_a_damaged_corpus(workspace, corpus, file):
    (workspace.root / "corpora" / workspace.store(corpus) / file).write_bytes(b"cut")
    assert workspace.corpus(workspace.store(corpus)).sizes == corpus.sizes


def test_a_corpus_that_lacks_a_split_says_how_to_mend_it(workspace, corpus):
    (workspace.root / "corpora" / workspace.store(corpus) / "test.parquet").unlink()
    with refused("damaged-file", "own file again"):
        workspace.corpus(corpus.fingerprint)


def test_a_split_name_is_never_a_path_and_their_order_is_fixed(corpus):
    with refused("invalid-split", "../out"):
        replace(corpus, splits={"../out": corpus.splits["train"]})
    assert replace(corpus, splits=dict(reversed(corpus.splits.items()))).fingerprint == corpus.fingerprint
    assert replace(corpus, annotation_columns=("author",)).fingerprint != corpus.fingerprint
