import csv
import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.review.summary import Share, review_table, share_right
from pyhighlights_core.review.verdicts import Verdicts
from tests.helpers import corpus_of, refused, stored_run


@pytest.fixture
def run(workspace):
    test = [("=1+1 is no formula", "a"), *((f"text number {number}", "b") for number in range(9))]
    return stored_run(workspace, corpus_of(train=[("x", "a"), ("y", "b")], test=test), seeds=(0, 1))


@pytest.fixture
def store(workspace):
    return Verdicts(workspace)


def test_reading_creates_no_database(store, run):
    assert store.of(run).empty
    assert list(store.corrections(run)) == ["split", "sample_id", "reviewer", "selected", "label", "seed", "time"]
    assert not store.path.exists()


def test_a_note_from_one_tab_keeps_the_verdict_from_another(workspace, run):
    Verdicts(workspace).judge(run, 0, "test", 3, "first", "partly")
    Verdicts(workspace).note(run, 0, "test", 3, " first ", "'); DROP TABLE verdicts; -- 好")
    Verdicts(workspace).judge(run, 0, "test", 3, "second", "wrong")
    assert Verdicts(workspace).of(run)[["reviewer", "verdict", "note"]].to_numpy().tolist() == [
        ["first", "partly", "'); DROP TABLE verdicts; -- 好"],
        ["second", "wrong", ""],
    ]


def test_reviewers_who_start_together_lose_nothing(workspace, run):
    def work(name):
        for sample_id in range(10):
            Verdicts(workspace).judge(run, 0, "test", sample_id, name, "right")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    assert Verdicts(workspace).of(run)["reviewer"].value_counts().to_dict() == dict.fromkeys("abcd", 10)


def test_a_correction_is_of_the_text_whichever_seed_was_on_show(store, run):
    store.correct_words(run, 0, "test", 1, "first", [0])
    store.correct_words(run, 1, "test", 1, "first", np.array([2, 1, 2]))
    store.correct_words(run, 0, "test", 2, "first", [])
    store.correct_label(run, 0, "train", 1, "second", 0)
    assert store.corrections(run).drop(columns="time").to_numpy().tolist() == [
        ["test", 1, "first", [1, 2], None, 1],
        ["test", 2, "first", [], None, 0],
        ["train", 1, "second", None, 0, 0],
    ]


def test_what_is_taken_back_is_gone_and_so_is_all_of_a_forgotten_run(store, run, workspace):
    other = stored_run(workspace, run.corpus(), name="other")
    for one in run, other:
        store.judge(one, 0, "test", 1, "first", "right")
        store.correct_words(one, 0, "test", 1, "first", [0])
    store.judge(run, 0, "test", 1, "first", None)
    store.correct_words(run, 0, "test", 1, "first", None)
    assert [len(read(one)) for one in (run, other) for read in (store.of, store.corrections)] == [0, 0, 1, 1]
    store.forget(other)
    assert [len(read(one)) for one in (run, other) for read in (store.of, store.corrections)] == [0, 0, 0, 0]
    assert store.corrections(stored_run(workspace, run.corpus(), name="later")).empty


def test_a_verdict_needs_a_name_and_must_be_known(store, run):
    with refused("missing-name"):
        store.judge(run, 0, "test", 1, " ", "right")
    with refused("unknown-verdict", '"fine"'):
        store.judge(run, 0, "test", 1, "first", "fine")


def test_a_newer_or_damaged_database_is_refused_untouched(store, run):
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, code in (store.path.read_bytes(), "newer-format"), (b"not a database" * 20, "unusable-database"):
        store.path.write_bytes(content)
        with refused(code, "reviews.sqlite"):
            store.judge(run, 0, "test", 1, "first", "right")
        assert store.path.read_bytes() == content


def test_the_share_counts_each_random_text_once_and_no_other(store, run):
    for sample_id, reviewer, verdict in (5, "a", "right"), (5, "b", "wrong"), (2, "a", "right"), (7, "a", "partly"):
        store.judge(run, 0, "test", sample_id, reviewer, verdict, sampled=True)
    store.judge(run, 0, "test", 0, "a", "wrong")
    store.judge(run, 0, "test", 7, "a", "wrong label")
    share = share_right(store.of(run), np.array([5, 2, 0, 7, 1, 3]))
    assert share == Share({"right": 1.5, "partly": 0, "wrong": 0.5}, texts=2, skipped=1, wrong_labels=1)
    assert "75% of 2 random texts" in share.sentence and "1 skipped text" in share.sentence
    assert "Left out: 1 verdict of “wrong label”" in share.sentence


def test_a_wrong_label_says_nothing_of_the_words(store, run):
    store.judge(run, 0, "test", 0, "a", "wrong label", sampled=True)
    share = share_right(store.of(run), np.arange(3))
    assert share.right is None and "1 verdict" in share.sentence
    store.judge(run, 0, "test", 0, "b", "right", sampled=True)
    assert share_right(store.of(run), np.arange(3)).right == 1


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_interval_is_wilsons(right, other):
    expected = binomtest(right, right + other).proportion_ci(method="wilson") if right + other else (0, 1)
    assert Share({"right": right}, right + other, 0).interval == pytest.approx(tuple(expected), abs=1e-9)


def test_the_spreadsheet_joins_verdicts_and_corrections_and_runs_no_formula(store, run):
    store.note(run, 0, "test", 0, "first", "@home")
    store.correct_words(run, 0, "test", 0, "first", [2, 3])
    store.correct_label(run, 0, "test", 4, "second", 0)
    table = review_table(store.of(run), store.corrections(run), read_predictions(run, seeds=[0]), run.classes, " ")
    newer, older = csv.DictReader(io.StringIO(as_csv(table).decode("utf-8-sig")))
    assert (older["Text"], older["Note"], older["Corrected words"]) == ("'=1+1 is no formula", "'@home", "no formula")
    assert (newer["Text number"], newer["Label"], newer["Corrected label"], newer["Verdict"]) == ("4", "b", "a", "")
