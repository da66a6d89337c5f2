import json

import numpy as np
import pytest
from scipy.stats import fisher_exact

from pyhighlights_core import find_slices
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.metrics.slices import holm, worse_p_values
from pyhighlights_core.results.slices import rows_of_slice, score_slices, slices_sentence, slicing_of
from pyhighlights_core.workspace.shortcut_judgements import set_judgement
from tests.helpers import corpus_of, refused
from tests.results.runs import failing, reviews, scored_run, tickets, wrong_on


def weak(found):
    return list(found.loc[found["significant"], ["column", "value"]].itertuples(index=False, name=None))


def test_the_test_is_fishers_and_the_correction_holms():
    expected = [fisher_exact([[ok, n - ok], [80 - ok, 20 - n + ok]], "less").pvalue for ok, n in [(4, 10), (25, 30)]]
    assert worse_p_values(np.array([4, 25]), np.array([10, 30]), 80, 100) == pytest.approx(expected)
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_a_weak_value_of_a_users_column_comes_first_and_opens_with_its_mistakes(workspace, highlights):
    corpus = tickets()
    run = scored_run(workspace, corpus, predicted=failing(lambda row: row.region == "north"))
    found = json.loads(highlights("slices", "fr", "--json").stdout)
    texts = corpus.splits["test"].assign(
        predicted=run.stored_predictions(0).query("split == 'test'")["predicted"].array
    )
    right, north = texts["label"] == texts["predicted"], texts["region"] == "north"
    assert {key: found[0][key] for key in list(found[0])[:6]} == {
        "column": "region",
        "value": "north",
        "rows": north.sum(),
        "accuracy": right[north].mean(),
        "rest_accuracy": right[~north].mean(),
        "significant": True,
    }
    assert found[0]["low"] < found[0]["accuracy"] < found[0]["high"]
    assert [line["significant"] for line in found[1:]] == [False] * (len(found) - 1)
    assert [line["accuracy"] for line in found] == sorted(line["accuracy"] for line in found)
    assert {line["column"] for line in found} == {"region", "age", "day", "class", "length"}
    opened = rows_of_slice(run, "region", "north")
    assert set(opened) == set(texts.loc[north, "sample_id"]) and right[opened].is_monotonic_increasing
    assert '"north" in "region"' in highlights("slices", "fr").stdout


@pytest.mark.parametrize(
    ("is_hard", "expected"),
    [
        (lambda row: "w7" in row.tokens, ("word", "w7")),
        (lambda row: row.label == 0, ("class", "neg")),
        (lambda row: len(row.tokens) < 7, ("length", "5 to 6 words")),
        (lambda row: int(row.age) > 65, ("age", "66 to 79")),
    ],
)
def test_each_kind_of_slice_is_found_alone_and_has_the_rows_that_it_counts(workspace, is_hard, expected):
    run = scored_run(workspace, tickets(), predicted=failing(is_hard))
    found = find_slices(run)
    assert weak(found) == [expected], "and none of the words that only go with it"
    assert len(rows_of_slice(run, *expected)) == found["rows"][0]


def test_noise_yields_no_weak_slice(workspace):
    slicing, generator, alarms = slicing_of(scored_run(workspace, tickets())), np.random.default_rng(0), 0
    labels, scan = slicing.rows["label"], slicing.scan(slicing.corpus)
    vars(slicing).update(scan=lambda _: scan, leaks=lambda *_: {})
    for _ in range(20):
        slicing.rows["predicted"] = labels ^ (generator.random(len(labels)) < 0.25)
        alarms += score_slices(slicing)["significant"].any()
    assert not alarms


def test_copies_of_one_mistake_count_once(workspace):
    rows = [(f"text {number}", "ab"[number % 2]) for number in range(100)] + [("odd one", "a")] * 20
    found = find_slices(scored_run(workspace, corpus_of(test=rows), predicted=wrong_on(*range(100, 120))))
    assert not weak(found) and slices_sentence(found).startswith("No weak slice")


def test_leaked_texts_and_a_misleading_shortcut_are_slices(workspace):
    def rows(numbers, flips):
        marked = ((number, number % 2, (number % 2) ^ (number % 5 < flips)) for number in numbers)
        return [(f"{'abcdefg'[n % 7]}{n} {'acme' if has else f'x{n}'} y{n}", "ab"[label]) for n, label, has in marked]

    corpus = corpus_of(train=rows(range(200), 0), test=rows(range(200, 400), 2) + rows(range(60), 0))
    run = scored_run(workspace, corpus, predicted=lambda row, _: int("acme" in row.tokens))
    acme = next(one for one in check_shortcuts(corpus).shortcuts if one.feature.name == "acme")
    set_judgement(workspace, corpus, acme, "artefact")
    found = find_slices(run).set_index(["column", "value"])
    assert found.loc[("shortcut", 'with "acme", but not "b"'), ["rows", "accuracy", "significant"]].tolist() == [
        40,
        0,
        True,
    ]
    assert found.loc[("leak", "clean"), ["accuracy", "rest_accuracy", "significant"]].tolist() == [0.6, 1, True]


def test_a_users_column_keeps_its_name_and_typed_words_are_scored(workspace, highlights):
    rows = [(f"Room {n} {'Wi-Fi, down' * (n < 12)}", "ab"[n % 2], {"length": "xy"[n < 20]}) for n in range(40)]
    run = scored_run(workspace, corpus_of(test=rows))
    found = find_slices(run, words=["wi-fi DOWN"])
    assert set(found["column"]) == {"length", "length (computed)", "class", "word"}
    assert found.loc[found["kind"] == "word", "rows"].tolist() == [12]
    assert "nowhere" in highlights("slices", "fr", "--word", "nowhere").stderr
    for column, value in ("length", "z"), ("height", "x"):
        with refused("unknown-slice"):
            rows_of_slice(run, column, value)


def test_too_little_to_go_by_is_said(workspace):
    assert slices_sentence(find_slices(scored_run(workspace, reviews(4)))).startswith("Cannot tell")
    unlabelled = scored_run(workspace, corpus_of(train=[("a", "x"), ("b", "y")], test=[("c", None)]))
    with refused("no-labels"):
        find_slices(unlabelled)
    with refused("unknown-seed"):
        find_slices(unlabelled, seed=3)
