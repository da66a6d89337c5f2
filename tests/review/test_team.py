"""Several reviewers, several runs, and what earlier releases stored."""

import dataclasses
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from pyhighlights_core.corpus.corpus import reset_sample_ids
from pyhighlights_core.handoff.feedback import review_corrections
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.review import in_progress
from pyhighlights_core.review.in_progress import Address, Claims, Drafts
from pyhighlights_core.review.queues import earlier_sample, next_unjudged, queue_rows
from pyhighlights_core.review.summary import reviewer_agreement, share_right
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.storage import FORMAT
from tests.helpers import corpus_of, refused, stored_run
from tests.results.runs import corrected, reviews


@pytest.fixture
def run(workspace):
    return stored_run(workspace, reviews(40))


@pytest.fixture
def store(workspace):
    return Verdicts(workspace)


def stored_earlier(store, table, *rows):
    """As the last release wrote them: unchecked, and into a database with two tables."""
    with closing(sqlite3.connect(store.path)) as database, database:
        database.executescript("""
            CREATE TABLE IF NOT EXISTS verdicts (run, seed, split, sample_id, reviewer, verdict, note, sampled, time);
            CREATE TABLE IF NOT EXISTS corrections (run, split, sample_id, reviewer, selected, label, seed, time);
            PRAGMA user_version = 1;""")
        columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")][: len(rows[0])]
        database.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})", rows
        )


def draw(run):
    return queue_rows("random", run, run.corpus(), {}, read_predictions(run))


@pytest.mark.parametrize(
    ("write", "arguments", "code", "fact"),
    [
        ("correct_label", (0, "test", 0, "a", 2), "unknown-class", 'no class "2". Give 0 for "neg" or 1 for "pos"'),
        ("correct_label", (0, "test", 0, "a", -1), "unknown-class", "-1"),
        ("correct_label", (0, "test", 0, "a", "neg"), "unknown-class", "neg"),
        ("correct_words", (0, "test", 0, "a", [6]), "unknown-word", "6 words"),
        ("correct_words", (0, "test", 0, "a", [0.5]), "unknown-word", "0.5"),
        ("judge", (0, "test", 40, "a", "right"), "unknown-text", "0 to 39"),
        ("judge", (0, "val", 0, "a", "right"), "missing-split", "val"),
        ("note", (3, "test", 0, "a", "text"), "unknown-seed", '"3"'),
    ],
)
def test_a_write_that_names_nothing_is_refused(store, run, write, arguments, code, fact):
    with refused(code, fact):
        getattr(store, write)(run, *arguments)
    assert not store.path.exists()


def test_stored_rows_that_name_nothing_are_passed_over(store, run):
    rows = [("test", 0, "[1]", 7), ("test", 1, "[9]", 1), ("test", 99, "[0]", 0), ("other", 0, None, 0)]
    stored_earlier(store, "corrections", *((run.id, *row[:2], "a", *row[2:], 0, at) for at, row in enumerate(rows)))
    found = [(one.correction.selected, one.correction.label) for one in review_corrections(run)]
    assert found == [((1,), None), (None, "pos")]
    assert Drafts(run, "a", "browser").read() == {}


def test_the_present_label_is_no_correction(store, run):
    store.correct_label(run, 0, "test", 0, "a", 0)
    assert store.corrections(run)["label"].tolist() == [0]
    store.correct_label(run, 0, "test", 0, "a", 1)
    assert store.corrections(run).empty


def test_a_reviewer_is_one_under_any_spelling_and_keeps_the_stored_name(store, run):
    stored_earlier(
        store,
        "verdicts",
        (run.id, 0, "test", 0, "Ann (ann@example.org)", "right", "a note", 0, 1),
        (run.id, 0, "test", 0, "Ann Lee (Ann@Example.org)", "wrong", "", 0, 2),
        (run.id, 0, "test", 0, "Ann (other@example.org)", "right", "", 0, 3),
        (run.id, 0, "test", 0, "Jörg (legal)", "right", "", 0, 4),
        (run.id, 0, "test", 0, "Bob (legal)", "right", "", 0, 5),
    )
    store.judge(run, 0, "test", 0, "JÖRG (Legal)", "partly")
    store.judge(run, 0, "test", 1, "ANN@example.org", "partly")
    assert store.of(run)[["sample_id", "reviewer", "verdict", "note"]].to_numpy().tolist() == [
        [0, "Ann (ann@example.org)", "wrong", "a note"],
        [0, "Ann (other@example.org)", "right", ""],
        [0, "Bob (legal)", "right", ""],
        [0, "Jörg (legal)", "partly", ""],
        [1, "Ann (ann@example.org)", "partly", ""],
    ]
    store.judge(run, 0, "test", 0, "ann@example.org", None)
    assert store.of(run)[["reviewer", "verdict"]].iloc[-1].tolist() == ["Ann (ann@example.org)", None]
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (FORMAT,)


def test_two_who_disagree_on_every_text_see_that(store, run):
    for sample_id in range(10):
        store.judge(run, 0, "test", sample_id, "a", "right")
        store.judge(run, 0, "test", sample_id, "b", "wrong")
    store.judge(run, 0, "test", 10, "a", "right")
    store.note(run, 0, "test", 10, "b", "no verdict")
    agreement = reviewer_agreement(store.of(run))
    # 1 - observed / expected disagreement, where two of 20 verdicts differ with a chance of 10 in 19.
    assert (agreement.disputed, agreement.alpha) == (list(range(10)), pytest.approx(1 - 19 / 10))
    assert "agree on 0 of 10 texts" in agreement.sentence


def test_a_corrected_or_repaired_copy_gets_the_same_random_sample(workspace, run):
    corpus, texts = run.corpus(), draw(run)["text"].tolist()
    assert draw(stored_run(workspace, corrected(corpus)))["text"].tolist() == texts
    fewer = reset_sample_ids(corpus.splits["test"].iloc[5:])
    repaired = stored_run(workspace, dataclasses.replace(corpus, splits={"test": fewer}))
    assert draw(repaired)["text"].tolist() == [text for text in texts if text in set(fewer["text"])]


def test_repeats_of_a_text_are_drawn_apart(workspace):
    run = stored_run(workspace, corpus_of(test=[("same", "a")] * 100 + [(f"text {at}", "b") for at in range(100)]))
    assert 30 < (draw(run)["text"][:100] == "same").sum() < 70


def test_the_sample_of_the_last_release_still_counts_and_skips_nothing(store, run):
    earlier = np.argsort(
        pd.util.hash_array(np.arange(40, dtype=np.uint64) ^ np.uint64(int(run.corpus_fingerprint, 16)))
    )
    order = draw(run)["sample_id"].to_numpy()

    def share():
        judged = store.drawn_by_position(run, 0, "test")
        found = share_right(store.of(run), order, earlier_sample(run, order, judged))
        return found.texts, found.right, found.skipped

    stored_earlier(store, "verdicts", *((run.id, 0, "test", int(at), "a", "right", "", 1, 1) for at in earlier[:6]))
    assert share() == (6, 1, 0)
    for sample_id in order[~np.isin(order, earlier[:8])][:2]:
        store.judge(run, 0, "test", sample_id, "a", "wrong", sampled=True)
    stored_earlier(store, "verdicts", (run.id, 0, "test", int(earlier[7]), "a", "wrong", "", 1, 2))
    assert share() == (9, pytest.approx(2 / 3), 1)


def test_claims_made_at_once_differ_and_lapse(run, monkeypatch):
    def claim(name):
        return Claims(run, 0, "test", name, name).claim_text(lambda held: next_unjudged(np.arange(40), held))

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(claim, "abcd")) == [0, 1, 2, 3]
    assert len(Claims(run, 0, "test", "A", "another tab").of_others()) == 3
    later = time.time() + in_progress.CLAIM_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert claim("e") == 0


def test_clicked_words_are_their_reviewers_and_no_correction(store, run):
    Drafts(run, "", "hers").save_draft(Address(0, "test", 1), [])
    Drafts(run, "Ann", "her other").save_draft(Address(0, "test", 2), [3, 1])
    assert Drafts(run, "ann", "hers").read() == {(0, "test", 1): [], (0, "test", 2): [1, 3]}
    Drafts(run, "ann", "hers").discard_drafts([Address(0, "test", 1)])
    assert Drafts(run, "Bob", "hers").read() == {} and store.corrections(run).empty


@pytest.mark.parametrize("name", ["", "Bob"])
def test_words_clicked_before_a_name_is_given_stay_in_their_browser(store, run, name):
    address = Address(0, "test", 1)
    Drafts(run, "", "her-secret").save_draft(address, [2])
    other = Drafts(run, name, "his-secret")
    assert other.read() == {}
    other.save_draft(address, [3])
    other.discard_drafts([address])
    assert Drafts(run, "Ann", "her-secret").read() == {address: [2]}
    assert b"secret" not in store.path.read_bytes()
