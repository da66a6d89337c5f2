import hashlib
import zipfile
from collections import Counter
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer

from pyhighlights_core.corpus.statistics import COLUMNS, describe
from pyhighlights_core.corpus.text import normalize, tokenize
from pyhighlights_core.datasets import ToyLoader, builtin
from pyhighlights_core.datasets.demo_phrases import SIGN_OFF
from tests.helpers import refused

CONJUNCTIONS = [["aba", "baa"], ["baa", "abb"], ["abb", "aba"]]


def highlighted_runs(tokens, mask):
    return "".join(token if flag else " " for token, flag in zip(tokens, mask, strict=True)).split()


def assert_same_splits(left, right):
    assert list(left) == list(right)
    for name in left:
        pd.testing.assert_frame_equal(left[name], right[name])


@pytest.mark.parametrize("contaminations", [0, 3])
def test_toy_highlights_are_exactly_the_patterns_of_one_class(contaminations):
    loader = ToyLoader({"train": 150}, CONJUNCTIONS, contaminations=contaminations)
    frame = loader.load()["train"]
    assert frame["label"].value_counts().tolist() == [50, 50, 50]
    for row in frame.itertuples():
        assert row.tokens == list(row.text) and len(row.text) == 20
        assert loader.satisfied(row.text) == {row.label}
        assert sorted(highlighted_runs(row.tokens, row.highlights)) == sorted(CONJUNCTIONS[row.label])
        assert sum(token in "ab" for token in row.tokens) == 6 + 2 * contaminations


def test_toy_arrangements_are_equally_likely():
    loader, generator = ToyLoader(triggers=[["aa", "b"], "c"], length=6), Random(1)
    draws = (loader.place(["aa", "b"], generator)[0] for _ in range(3000))
    seen = Counter("".join(token if token in "ab" else "." for token in tokens) for tokens in draws)
    assert len(seen) == 12
    assert stats.chisquare(list(seen.values())).pvalue > 0.01


@pytest.mark.parametrize(
    ("settings", "code", "fact"),
    [
        ({"triggers": ["aa"]}, "invalid-option", "two classes"),
        ({"triggers": ["aa", ""]}, "invalid-option", "not empty"),
        ({"triggers": ["ab", "abc"]}, "overlapping-triggers", '"abc"'),
        ({"length": 1}, "invalid-option", "need 2 characters"),
        ({"contaminations": 1}, "invalid-option", "none has a piece"),
        ({"vocabulary_size": 24}, "invalid-option", "between 1 and 23"),
        ({"url": "nowhere.jsonl"}, "missing-file", "nowhere.jsonl"),
        ({"url": "corpus.pkl"}, "pickle-refused", "corpus.pkl"),
        ({"url": "http://127.0.0.1/corpus.jsonl"}, "missing-option", "sha256"),
    ],
)
def test_toy_refuses_what_it_cannot_do(settings, code, fact):
    with refused(code, fact):
        ToyLoader(**settings).load()


@pytest.mark.parametrize("name", ["toy.jsonl", "toy.parquet"])
def test_toy_reads_back_what_it_saved(tmp_path, name):
    loader = ToyLoader(seed=3)
    path = loader.save(tmp_path / name)
    assert_same_splits(ToyLoader(url=path).load(), loader.load())
    with zipfile.ZipFile(tmp_path / "record.zip", "w") as archive:
        archive.write(path, f"record/{name}")
    sha256 = hashlib.sha256((tmp_path / "record.zip").read_bytes()).hexdigest()
    assert_same_splits(ToyLoader(url=tmp_path / "record.zip", sha256=sha256, member=name).load(), loader.load())
    with refused("digest-mismatch", name):
        ToyLoader(url=path, sha256=sha256).load()


def test_toy_divides_a_flat_file(tmp_path):
    flat = ToyLoader({"train": 100}).load()["train"]
    flat[["text", "label", "highlights"]].to_json(tmp_path / "flat.jsonl", orient="records", lines=True)
    splits = ToyLoader(url=tmp_path / "flat.jsonl").load()
    assert {name: len(frame) for name, frame in splits.items()} == {"train": 64, "val": 16, "test": 20}
    assert splits["test"]["tokens"].tolist() == flat["tokens"].tolist()[80:]
    assert {*splits["train"]["text"], *splits["val"]["text"]} == set(flat["text"][:80])


@pytest.mark.parametrize(("name", "fingerprint"), [("demo", "261cdf4b21de523c"), ("toy", "95bbf00ebfc322ec")])
def test_generated_corpora_never_change(name, fingerprint):
    corpus = builtin(name)
    assert corpus.fingerprint == fingerprint
    assert corpus.receipt.notes[0].code == "generated"
    for frame in corpus.splits.values():
        assert frame["tokens"].tolist() == [tokenize(text, corpus.tokenizer) for text in frame["text"]]
        assert frame["tokens"].map(len).equals(frame["highlights"].map(len))


@pytest.fixture(scope="module")
def demo():
    return builtin("demo")


def test_demo_holds_the_copies_that_its_note_names(demo):
    keys = {name: frame["text"].map(normalize) for name, frame in demo.splits.items()}
    assert [keys[name].isin(keys["train"]).sum() for name in ("val", "test")] == [12, 24]
    assert demo.splits["test"]["text"].isin(demo.splits["train"]["text"]).sum() == 12
    assert keys["train"].duplicated().sum() == 15 + 10
    assert (demo.splits["train"].groupby(keys["train"])["label"].nunique() > 1).sum() == 10


def test_demo_has_no_near_duplicates_but_the_planted_ones(demo):
    texts = pd.concat(demo.splits.values())["text"].map(normalize).unique()
    pairs = CountVectorizer(binary=True, ngram_range=(2, 2), token_pattern=r"\w+", dtype=np.float32).fit_transform(
        texts
    )
    shared, sizes = (pairs @ pairs.T).toarray(), np.asarray(pairs.sum(axis=1))
    jaccard = np.triu(shared / (sizes + sizes.T - shared), 1)
    assert (jaccard > 0.85).sum() == (jaccard > 0.6).sum() == 9 + 18


def test_only_the_sign_off_goes_with_a_class_outside_the_highlights(demo):
    frame = demo.splits["train"]
    negative = (frame["label"] == 0).to_numpy()
    signed = frame["text"].str.endswith(SIGN_OFF)
    assert signed[negative].mean() > 0.25 and signed[~negative].mean() < 0.03

    rows = zip(frame["tokens"], frame["highlights"], strict=True)
    outside = [" ".join(word for word, flag in zip(*row, strict=True) if not flag).lower() for row in rows]
    words = CountVectorizer(binary=True, token_pattern=r"\w+", min_df=20)
    holds = words.fit_transform(text.replace(SIGN_OFF.lower(), "") for text in outside).toarray()
    p_values = stats.ttest_ind(holds[negative], holds[~negative]).pvalue
    assert np.nanmin(p_values) > 0.05 / len(p_values)

    first_highlight = frame["highlights"].map(lambda mask: mask.index(1))
    for feature in (frame["tokens"].map(len), first_highlight, *(frame["text"].str.count(sign) for sign in "!,")):
        assert stats.ttest_ind(feature[negative], feature[~negative]).pvalue > 0.01


def test_describe_counts_annotated_rows_only():
    frame = pd.DataFrame({"tokens": [list("ab"), list("abcd"), list("abcdef")], "highlights": [[1, 0], [0] * 4, None]})
    table = describe({"train": frame, "test": frame.tail(1), "val": frame.head(0)}).set_index("split")
    assert ["split", *table.columns] == COLUMNS
    assert table.loc["train"].tolist() == pytest.approx([3, 2, 2, 4, 4, 5.8, 6, 1 / 6, 0.5])
    assert table.loc[["test", "val"], "highlight_rate"].isna().all()
