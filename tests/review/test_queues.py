import re
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.corpus.prediction import Prediction
from pyhighlights_core.figures.prediction import Shown, prediction_card
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.review.queues import QUEUES, judged_ids, next_unjudged, queue_rows
from pyhighlights_core.review.verdicts import Verdicts
from tests.helpers import corpus_of, stored_run

TRAIN = [("x", "a"), ("y", "b")]


def ids(queue, run, judgements=None, seed=0, **columns):
    predictions = read_predictions(run, seeds=[seed]).assign(**columns)
    return queue_rows(queue, run, run.corpus(), judgements or {}, predictions)["sample_id"].tolist()


def test_mistakes_come_surest_first_and_doubts_least_sure_first(workspace):
    test = [("p", "b"), ("q", "a"), ("r", "b"), ("s", None)]
    run = stored_run(workspace, corpus_of(train=TRAIN, test=test), predicted=lambda row, seed: 0)
    assert ids("mistakes", run, confidence=[0.6, 0.99, 0.8, 0.7]) == [2, 0]
    assert ids("unsure", run, confidence=[0.6, 0.99, 0.8, 0.7]) == [0, 3, 2, 1]
    assert ids("unsure", run, confidence=np.nan) == []


def test_the_wrong_words_miss_the_gold_or_hold_an_artefact(workspace):
    test = [
        ("one two three four", "a", {"highlights": [0, 0, 1, 1]}),
        ("one two three four", "a", {"highlights": [1, 0, 0, 0]}),
        ("Sent from, my phone", "a"),
        ("nice day sent from", "a"),
        ("wrong answer any way", "b", {"highlights": [0, 0, 1, 1]}),
        ("nothing is gold here", "a", {"highlights": [0, 0, 0, 0]}),
    ]
    run = stored_run(
        workspace, corpus_of(train=TRAIN, test=test), lambda tokens, seed: [0, 1][: len(tokens)], predicted=lambda *_: 0
    )
    assert ids("wrong-words", run) == [0]
    assert ids("wrong-words", run, {"words:sent from": "artefact", "words:nice": "evidence"}) == [2, 0]


def test_seeds_that_answer_differently_come_before_those_that_choose_other_words(workspace):
    corpus = corpus_of(train=TRAIN, test=[("same here", "a"), ("other words", "a"), ("split vote", "a")])
    run = stored_run(
        workspace,
        corpus,
        lambda tokens, seed: [seed if tokens[0] == "other" else 0],
        (0, 1),
        predicted=lambda row, seed: seed * (row.text == "split vote"),
    )
    assert ids("disagree", run) == ids("disagree", run, seed=1) == [2, 1]
    assert ids("disagree", stored_run(workspace, corpus)) == []


def test_an_artefact_is_found_in_a_column_and_in_unlabelled_texts(workspace):
    words = np.random.default_rng(0).choice([f"w{letter}" for letter in "abcdefghijklmnopqrst"], (204, 6))
    rows = [(" ".join(text), "ab"[at % 2], {"desk": "north" if at % 2 else "south"}) for at, text in enumerate(words)]
    test = [*rows[200:], ("best regards", None, {"desk": ""})]
    run = stored_run(workspace, corpus_of(train=rows[:200], test=test))
    assert ids("artefact", run) in ([0, 2], [1, 3])
    assert ids("artefact", run, {"column:desk": "evidence", "words:regards": "artefact"}) == [4]


def test_the_random_order_is_a_shuffle_that_runs_and_seeds_share(workspace):
    corpus = corpus_of(train=TRAIN, test=[(f"text {number}", "a") for number in range(200)])
    order = ids("random", stored_run(workspace, corpus))
    assert sorted(order) == list(range(200))
    assert abs(np.corrcoef(order, range(200))[0, 1]) < 0.25
    assert ids("random", stored_run(workspace, corpus, seeds=(4,)), seed=4) == order


@pytest.mark.slow
@pytest.mark.parametrize("queue", QUEUES)
def test_every_queue_copes_with_no_labels_and_no_words(workspace, queue):
    run = stored_run(workspace, corpus_of(train=TRAIN, test=[("", None), ("b c", None)]), lambda tokens, seed: [])
    assert sorted(ids(queue, run)) == ([0, 1] if queue in ("all", "unsure", "random", "unreviewed") else [])


def test_the_random_queue_brings_a_text_that_was_judged_elsewhere(workspace):
    run, store = stored_run(workspace, corpus_of(train=TRAIN)), Verdicts(workspace)
    store.judge(run, 0, "train", 0, "first", "wrong")
    store.note(run, 0, "train", 1, "first", "only a note")
    done = [judged_ids(store.of(run), *who) for who in [("first", "all"), ("first", "random"), ("second", "all")]]
    assert done == [{0}, set(), set()]
    assert judged_ids(store.of(run), "second", "unreviewed") == {0}


@given(st.permutations(range(8)), st.sets(st.integers(0, 9)), st.integers(0, 7))
def test_the_next_open_text_wraps_round(order, done, place):
    expected = next((one for one in order[place + 1 :] + order[: place + 1] if one not in done), None)
    assert next_unjudged(np.array(order), done, after=order[place]) == expected


@pytest.mark.slow
@given(st.sets(st.integers(0, 1999), max_size=6))
def test_a_long_text_folds_but_loses_nothing_and_hides_no_selected_word(selected):
    tokens = [f"<w{position}>" for position in range(2000)]
    row = Prediction(text=" ".join(tokens), tokens=tokens, predicted=0, confidence=1, selected=selected, scores=[])
    body = prediction_card(Shown(row, ["a"])).partition('<div class="hw-text" dir="auto">')[2]
    assert unescape(re.sub("<summary>.*?</summary>|<[^>]*>", "", body)) == row.text
    shown = re.sub("<details>.*?</details>", "", body)
    assert shown.count("<mark") == len(selected)
    assert shown.count('class="word') <= (50 * len(selected) + 24 if selected else 2000)
