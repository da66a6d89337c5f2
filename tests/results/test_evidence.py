import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.results import agreement, leaks, shortcuts
from pyhighlights_core.results.comparison import (
    compare_predictions,
    compare_runs,
    compare_with_cautions,
    readable,
    verdict,
)
from pyhighlights_core.results.pairing import later_first
from pyhighlights_core.results.predictions import read_predictions
from tests.helpers import corpus_of, refused
from tests.results.runs import corrected, reviews, scored_run, wrong_on


def answers(*wrong_rows, texts=400):
    """One seed for each collection of rows that it gets wrong."""
    labels = np.arange(texts) % 2
    return pd.concat(
        pd.DataFrame({"seed": seed, "sample_id": range(texts), "label": labels, "selected": [[]] * texts}).assign(
            predicted=labels ^ np.isin(range(texts), wrong)
        )
        for seed, wrong in enumerate(wrong_rows)
    )


@pytest.mark.slow
def test_the_comparison_has_the_tables_means_and_names_the_better_run(workspace, highlights):
    corpus = reviews(60)
    good = scored_run(workspace, corpus, name="good", selected=lambda *_: [2, 3], predicted=wrong_on(0), seeds=(0, 1))
    poor = scored_run(workspace, corpus, name="poor", predicted=wrong_on(1, 3), seeds=(5, 6))
    found = compare_runs(poor, good)
    for row in found.itertuples():
        means = [run.metrics()["test"][row.metric]["mean"] for run in (poor, good)]
        assert [row.first, row.second] == pytest.approx(means)
    assert verdict(found, poor, good).startswith('"good" is really ahead in Highlight F1. No real difference')
    once = scored_run(workspace, corpus, name="once")
    assert "the luck of one seed" in verdict(compare_runs(once, good), once, good)
    assert not compare_runs(good, good)["differs"].any()
    printed = json.loads(highlights("results", "poor", "good", "--compare", "--json").stdout)
    assert [row["differs"] for row in printed] == [False, False, True]
    assert [row["second_selection_rate"] for row in printed] == [None, None, pytest.approx(1 / 3)]
    assert '"good" keeps 33% of the words' in highlights("results", "poor", "good", "--compare").stdout
    with refused("different-texts"):
        compare_runs(good, scored_run(workspace, reviews(4)))


def test_runs_before_and_after_corrections_are_scored_against_the_corrections(workspace, highlights):
    new = scored_run(workspace, corrected(reviews()), name="new", selected=lambda *_: [2])
    old = scored_run(workspace, reviews(), name="old")
    assert later_first(old, new) == [new, old], "the run on the corrections, though it was trained first"
    found, cautions = compare_with_cautions(new, old, "test")
    assert list(readable(found, new, old))[1:3] == ['"new"', '"old"']
    assert sum("one seed" in caution for caution in cautions) == 1
    expected = {"accuracy": [0.95, 1], "highlight_f1": [0, 1], "suggested_highlight_f1": [1, 0]}
    for runs, columns in ((old, new), ["first", "second"]), ((new, old), ["second", "first"]):
        found = compare_runs(*runs).set_index("metric")
        assert {metric: found.loc[metric, columns].tolist() for metric in expected} == expected
    assert found["texts"].tolist() == [20, 20, 19, 1]
    printed = highlights("results", "old", "new", "--compare")
    assert "sample-corrected" in printed.stderr
    assert '"old" is ahead' not in printed.stdout
    assert "--compare" in highlights("results").stderr


def test_the_same_texts_compare_in_any_order_of_rows_and_classes_and_cut_into_other_words(workspace):
    rows = [("good, really", "pos", {"highlights": [1, 0]}), ("so bad", "neg", {"highlights": [0, 1]})]
    words = scored_run(workspace, corpus_of(test=rows), selected=lambda tokens, _: [int(tokens[0] == "so")])
    marks = {"good, really": [1] * 5 + [0] * 6, "so bad": [0, 0, 1, 1, 1]}
    flipped = corpus_of("characters", test=[(text, {"pos": "a", "neg": "b"}[label]) for text, label, _ in rows[::-1]])
    frame = flipped.splits["test"]
    frame = frame.assign(highlights=frame["text"].map(marks))
    later = dataclasses.replace(flipped, classes=("pos", "neg"), splits={"test": frame})
    assert compare_runs(words, scored_run(workspace, later))["first"].tolist() == [1, 1, 1]
    with refused("different-classes"):
        compare_runs(words, scored_run(workspace, flipped))


def test_pairing_finds_a_small_steady_gap():
    assert compare_predictions(answers(range(100)), answers(range(112)))["differs"].all()
    assert not compare_predictions(answers(range(100)), answers(range(200, 312)))["differs"].any()


def test_a_gap_within_the_spread_of_the_seeds_is_not_real():
    steady, lucky = answers(*[range(100)] * 3), answers(range(20), range(100), range(120))
    assert not compare_predictions(steady, lucky)["differs"].any()
    assert compare_predictions(steady, answers(*[range(80)] * 3))["differs"].all()


def test_confusion_and_seed_agreement(workspace):
    run = scored_run(
        workspace,
        reviews(10),
        seeds=(0, 1),
        selected=lambda tokens, seed: [seed, 2],
        predicted=lambda row, seed: 0 if seed and row.sample_id < 4 else row.label,
    )
    matrix = agreement.confusion(read_predictions(run, seeds=[1]), run.classes)
    assert matrix.to_numpy().tolist() == [[5, 0], [2, 3]]
    assert 'takes "pos" for "neg" (2 texts)' in agreement.confusion_sentence(matrix)
    assert agreement.most_confused(matrix, 1) == ["pos"]
    assert agreement.seed_agreement(read_predictions(run)).iloc[0].tolist() == pytest.approx([0, 1, 0.8, 0.5, 1 / 3])


def test_leaked_texts_are_scored_beside_clean_ones(workspace):
    long = "the parcel came two weeks late and nobody at the desk would say why it was so"
    train = [("Card was declined", "neg"), (long, "neg"), ("fine", "pos")]
    test = [("card was  declined", "neg"), (f"{long} again", "neg"), ("new one", "pos"), ("other words", "neg")]
    corpus = corpus_of(train=train, test=test)
    predictions = read_predictions(scored_run(workspace, corpus, predicted=wrong_on(3)))
    leaked = leaks.leaked_texts(corpus, "test")
    assert leaked == {0: "Copy in training", 1: "Near-duplicate in training"}
    assert leaks.leak_table(leaks.leak_scores(predictions, leaked))["Accuracy"].tolist() == [
        "0.500",
        "1.000",
        "1.000",
    ]
    assert "100% of 2 leaked texts and 50% of 2 clean texts" in leaks.leak_sentence(predictions, leaked)


def test_a_marked_artefact_is_flagged_and_scored_where_it_misleads(workspace):
    generator = np.random.default_rng(0)

    def text(middle):
        words = ["".join(generator.choice(list("abcdefgh"), 4)) for _ in range(6)]
        return " ".join([*words[:3], middle or "".join(generator.choice(list("abcdefgh"), 4)), *words[3:]])

    train = [(text("acme"), "spam") for _ in range(60)] + [(text(""), "ham") for _ in range(60)]
    misleading = text("acme")
    test = [(text("acme"), "spam"), (misleading, "ham"), (misleading.upper(), "ham"), (text(""), "ham")]
    corpus = corpus_of(train=train, test=test)
    run = scored_run(
        workspace, corpus, selected=lambda *_: [3], predicted=lambda row, _: int("acme" in row.text.lower())
    )
    audit, predictions, marks = check_shortcuts(corpus), read_predictions(run), {"words:acme": "artefact"}
    assert not shortcuts.suspects(audit, {"words:acme": "evidence"})
    suspects = shortcuts.suspects(audit, marks)
    assert shortcuts.top_words(predictions, 1, suspects).to_numpy().tolist() == [["acme", 3, 1, "acme"]]
    scores = shortcuts.artefact_scores(predictions, suspects, marks)
    assert scores.iloc[0].tolist() == ["acme", "spam", True, 2, 0, 1, 1, 1]
    assert "right on 0% of 2 texts, against 100%" in shortcuts.artefact_sentence(scores)


@pytest.mark.parametrize(("texts", "differs"), [(1, False), (9, False), (10, True)])
def test_a_handful_of_texts_decides_nothing(texts, differs):
    found = compare_predictions(answers([], texts=texts), answers(range(texts), texts=texts))
    assert (found["difference"].tolist(), found["differs"].tolist()) == ([1, 1], [differs] * 2)
