import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.cost import LeakCost, check_cost
from pyhighlights_core.audit.drift import check_drift
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.label_errors import check_label_errors
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.datasets import builtin
from tests.helpers import codes, corpus_of


def reviews(number, seed=0, classes="ab", length=10, filler="w", cue=True):
    draw = random.Random(seed)
    return [
        (" ".join([f"cue{label}"] * 2 * cue + [f"{filler}{draw.randrange(300)}" for _ in range(length)]), label)
        for label in draw.choices(classes, k=number)
    ]


def all_checks(corpus):
    leakage, near = check_leakage(corpus), check_near_duplicates(corpus)
    others = [check(corpus) for check in (check_groups, check_conflicts, check_label_errors, check_drift)]
    return [leakage, near, *others, check_cost(corpus, leakage, near)]


def test_flipped_labels_are_the_suggestions():
    rows = reviews(900, classes="abc")
    flipped = [(text, "b" if label == "a" else "a") for text, label in rows[:6]]
    suggestions = check_label_errors(corpus_of(train=flipped + rows[6:])).examples()
    assert dict(zip(suggestions["text"], suggestions["suggested"], strict=True)) == dict(rows[:6])


def test_a_model_that_has_learnt_nothing_suggests_nothing():
    assert check_label_errors(corpus_of(train=reviews(1500, classes="a" * 40 + "b", cue=False))).examples().empty


def test_a_leak_shows_as_remembered_answers():
    train = reviews(400, cue=False)
    cost = all_checks(corpus_of(train=train, test=train[:100] + reviews(200, seed=1, cue=False)))[-1]
    scores = cost.to_json()["leak_cost"]
    assert (scores["leaked"]["rows"], scores["clean"]["rows"]) == (100, 200)
    assert scores["leaked"]["accuracy"] > 0.9
    assert max(scores["clean"]["accuracy"], scores["leaked"]["accuracy_without_copies"]) < 0.65


def test_a_single_leaked_text_gets_no_percentage():
    train = reviews(400)
    cost = all_checks(corpus_of(train=train, test=train[:1] + reviews(5, seed=1)))[-1]
    assert cost.findings()[0].sentence.startswith(
        "A linear classifier gets the one leaked test text right, and is right on"
    )


@pytest.mark.slow
def test_each_kind_of_drift_is_named_alone():
    cases = {
        ("no-drift", "classes, lengths and words"): reviews(300, 1),
        ("class-shift", "test"): reviews(300, 1, classes="aaaab"),
        ("length-shift", "22 tokens, a training text 12"): reviews(300, 1, length=20),
        ("vocabulary-shift", "test"): reviews(300, 1, filler="v"),
        ("class-not-in-training", '"c"'): [*reviews(300, 1), ("w1", "c")],
        ("class-missing", '"b"'): reviews(300, 1, classes="a"),
        ("no-drift", "in lengths and words"): [(text, None) for text, _ in reviews(300, 1)],
    }
    for (code, fact), test in cases.items():
        finding, *others = check_drift(corpus_of(train=reviews(600), test=test)).findings()
        assert codes(others) == ["drift-not-checked"] * (test[0][1] is None)
        assert finding.code == code and fact in finding.sentence


def test_toy_passes_every_check():
    assert {finding.severity for result in all_checks(builtin("toy")) for finding in result.findings()} == {"passed"}


odd_rows = st.lists(
    st.tuples(st.text(max_size=12) | st.sampled_from(["", "a b c d", "a b c d!"]), st.sampled_from(["x", "y", None])),
    max_size=5,
)


@pytest.mark.slow
@settings(max_examples=30)
@given(st.sampled_from([("train",), ("test",), ("val", "test"), ("train", "val", "test")]), st.data())
def test_any_small_corpus_gets_findings_and_valid_json(names, data):
    for result in all_checks(corpus_of(**{name: data.draw(odd_rows) for name in names})):
        json.dumps(result.to_json(), allow_nan=False)
        assert isinstance(result, LeakCost) or len(result.examples(2)) <= 2
        assert "other" not in codes(result.findings())
        assert all(finding.sentence.endswith(".") and "nan" not in finding.sentence for finding in result.findings())
