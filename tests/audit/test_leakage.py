import gc
import weakref

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.leakage import LeakageDetector, check_leakage
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.workspace.sources import open_corpus
from tests.helpers import corpus_of, refused


def frames(**splits):
    return {name: pd.DataFrame({"text": pd.Series(texts, dtype=object)}) for name, texts in splits.items()}


def test_the_detector_reads_bare_frames_and_blanks_match_nothing():
    splits = frames(train=["Good  film", "dull", "dull", "", None], test=["good film", "GOOD FILM", " ", "new"])
    assert LeakageDetector().report(splits).to_dict("records") == [
        {"left": "train", "right": "test", "overlap": 2, "size": 4, "ratio": 0.5},
        {"left": "test", "right": "train", "overlap": 1, "size": 5, "ratio": 0.2},
    ]
    assert LeakageDetector().repeats(splits) == {"train": 1, "test": 1}
    with refused("leakage", "2 of 4 test texts"):
        LeakageDetector().check(splits)
    assert not LeakageDetector(normalize_keys=False).check(splits)["overlap"].any()


def test_the_detector_takes_another_key_and_names_a_missing_one():
    splits = {"a": pd.DataFrame({"post": [1, 2]}), "b": pd.DataFrame({"post": [2, 3]})}
    assert LeakageDetector(key="post").report(splits)["overlap"].tolist() == [1, 1]
    with refused("missing-column", '"text"'):
        LeakageDetector().report(splits)


@given(st.dictionaries(st.sampled_from(["train", "val", "test"]), st.lists(st.text("aA \n", max_size=3)), min_size=1))
def test_counts_are_those_of_plain_sets(texts):
    keys = {name: [key for key in map(normalize, found) if key] for name, found in texts.items()}
    for line in LeakageDetector().report(frames(**texts)).itertuples():
        assert line.overlap == sum(key in keys[line.left] for key in keys[line.right])
    assert LeakageDetector().repeats(frames(**texts)) == {name: len(k) - len(set(k)) for name, k in keys.items()}


def test_unlabelled_rows_leak_but_do_not_conflict():
    corpus = corpus_of(train=[("good", "1"), ("bad", "0")], test=[("good", None), ("odd", None)])
    leakage = check_leakage(corpus)
    assert leakage.findings()[0].sentence == "1 of 2 test texts is also in training."
    assert leakage.examples()[["split", "text", "label", "twin_label"]].values.tolist() == [["test", "good", "", "1"]]
    assert check_conflicts(corpus).to_json() == {"conflicts": 0}


def test_one_leaked_text_in_many_is_a_warning():
    test = [(f"text {number}", "a") for number in range(500)]
    assert check_leakage(corpus_of(train=test[:1], test=test)).findings()[0].severity == "warning"
    assert check_leakage(corpus_of(train=test[:50], test=test)).findings()[0].severity == "problem"


def test_one_split_reports_its_repeats_and_blanks():
    leakage = check_leakage(corpus_of(train=[("a", "x"), ("A", "x"), ("a ", "x"), ("", "x"), ("", "y")]))
    assert leakage.to_json() == {"leakage": [], "repeats": {"train": 2}, "blanks": {"train": 2}}
    assert [finding.severity for finding in leakage.findings()] == ["note", "warning", "note"]
    assert leakage.repeat_examples()["copies"].tolist() == [3]


def test_conflicts_count_texts_across_all_splits():
    corpus = corpus_of(train=[("Fine", "a"), ("fine", "a"), ("", "a"), ("", "b"), ("x", "b")], test=[("fine", "b")])
    conflicts = check_conflicts(corpus)
    assert conflicts.findings()[0].sentence == "1 text has more than one label, in 3 rows."
    assert conflicts.examples().values.tolist() == [
        ["Fine", "a (2) and b (1)", "training text 0, training text 1 and test text 0"]
    ]


def test_real_texts_come_before_repeated_numbers():
    corpus = corpus_of(train=[("1.", "a")] * 9 + [("You may leave at any time", "a")] * 2)
    assert check_leakage(corpus).repeat_examples()["copies"].tolist() == [2, 9]


def test_groups_are_shared_unless_the_cell_is_empty():
    def rows(*authors):
        return [("text", "a", {"author": author}) for author in authors]

    groups = check_groups(corpus_of(group="author", train=rows("k", "k", "m", ""), test=rows("K ", "n", "")))
    assert groups.findings()[0].sentence == '1 of 3 test texts shares its "author" with a text in training.'
    assert groups.examples().to_dict("records") == [{"group": "k", "train": 2, "test": 1}]
    assert check_groups(corpus_of(train=rows("k"))).findings() == []


def test_a_checked_corpus_can_be_freed():
    corpus = corpus_of(train=[("a", "x")])
    index = weakref.ref(check_leakage(corpus).index)
    del corpus
    gc.collect()
    assert index() is None


def test_banking77_has_its_published_counts(real_data):
    corpus = open_corpus(real_data / "banking77")
    leakage = check_leakage(corpus)
    assert leakage.findings()[0].sentence == "7 of 3,080 test texts are also in training."
    assert leakage.to_json()["repeats"] == {"train": 4, "test": 1}
    assert Repair().apply(corpus).sizes == {"train": 9992, "test": 3079}
