import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pyhighlights_core import audit_corpus, html_report
from pyhighlights_core.audit.drift import check_drift
from pyhighlights_core.audit.label_errors import check_label_errors
from pyhighlights_core.audit.labels.cards import card_html
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.corpus.label_sets import set_name
from tests.helpers import codes, corpus_of


def tagged(number, seed=0, labels="abcdefgh", most=2):
    """Each text has a word for each of its labels."""
    draw, rows = random.Random(seed), []
    for _ in range(number):
        own = set(draw.sample(labels, draw.randint(1, most)))
        words = [f"cue{label}" for label in sorted(own)] + [f"w{draw.randrange(300)}" for _ in range(6)]
        rows.append((" ".join(draw.sample(words, len(words))), own))
    return rows


def sets_of(**splits):
    rows = {name: [(text, set_name(labels)) for text, labels in rows] for name, rows in splits.items()}
    return replace(corpus_of(**rows), multi_label=True)


def test_labels_are_counted_singly_and_only_other_sets_conflict():
    train = [("one", "ab"), ("One", "ba"), ("two", "a"), ("three", ""), ("four", "bc")]
    audit = audit_corpus(sets_of(train=train, test=[("two", "ab"), ("five", "c")]))
    document = json.loads(json.dumps(audit.to_json()))
    assert document["splits"]["train"]["labels"] == {"a": 3, "b": 3, "c": 1}
    assert (document["splits"]["train"]["unlabelled"], document["conflicts"]) == (0, 1)
    assert document["co_occurrence"][0] == {"label": "a", "with": "b", "rows": 3, "share": 0.75}
    assert audit.rows()["issues"].tolist() == ["", "repeat", "leak;conflict", "", "", "leak;conflict", ""]


def test_missing_and_wrong_labels_are_found_even_if_no_text_has_the_right_set():
    rows = tagged(500)
    wrong = [("cuea w1 cueb w2 cuec w3 w4", "ab"), ("w5 cued w6 w7 w8 w9", "de"), ("w10 w11 cuef w12 w13", "g")]
    audit = audit_corpus(sets_of(train=wrong + rows[:400], test=rows[400:]))
    table, errors = audit.rows(), audit.label_errors
    assert table["suggested_label"][table["issues"].str.contains("label")].to_dict() == {0: "a, b, c", 1: "d", 2: "f"}
    doubts = {one["label"]: (one["missing"], one["wrong"]) for one in audit.to_json()["label_errors"]["labels"]}
    assert {name: one for name, one in doubts.items() if any(one)} == {
        "c": (1, 0),
        "e": (0, 1),
        "f": (1, 0),
        "g": (0, 1),
    }
    assert ">cuec<" in card_html(errors.index, 0, "a, b, c")
    assert "Looks missing" in html_report(audit) and not audit.failed_gates(["labels"])


def test_the_estimate_follows_the_share_of_wrong_sets():
    rows, draw = tagged(600), random.Random(1)
    rows[:90] = [(text, own ^ {draw.choice("abcdefgh")}) for text, own in rows[:90]]
    errors = check_label_errors(sets_of(train=rows))
    assert errors.estimate.low < 0.15 < errors.estimate.high and errors.findings()[0].severity == "warning"
    assert (errors.rows < 90).sum() > 80 and (errors.rows >= 90).sum() < 5


@pytest.mark.parametrize("seed", range(2))
def test_many_labels_raise_no_more_alarms(seed):
    labels = [f"l{number}" for number in range(30)]
    rows = tagged(700, seed, labels, 3)
    assert len(check_label_errors(sets_of(train=rows)).rows) <= 1
    shuffled = sets_of(train=[(text, own) for (text, _), (_, own) in zip(rows, tagged(700, 9, labels, 3), strict=True)])
    assert codes(check_label_errors(shuffled).findings()) == ["labels-unpredictable"]
    assert not any(one.significant for one in check_shortcuts(shuffled).shortcuts)


def test_own_probabilities_have_a_column_a_label():
    rows = tagged(300, labels="abc")
    given = pd.DataFrame([{name: 0.999 if name in own else 0.001 for name in "cba"} for _, own in rows])
    rows[7] = (rows[7][0], rows[7][1] | set("abc"))
    assert check_label_errors(sets_of(train=rows), pred_probs=given).rows.tolist() == [7]


def test_a_shortcut_and_a_drift_are_told_of_the_single_label():
    rows = [(text + " http://x.example" * ("c" in own), own) for text, own in tagged(400)]
    alarms = check_shortcuts(sets_of(train=rows)).alarms({})
    assert alarms and {one.class_name for one in alarms} == {"c"}
    shifted = [(text, own | {"d"} if row % 2 else own) for row, (text, own) in enumerate(tagged(200, 1))]
    (finding,) = check_drift(sets_of(train=tagged(400), test=shifted)).findings()
    assert finding.code == "class-shift" and '"d"' in finding.sentence
    assert codes(check_drift(sets_of(train=tagged(400), test=tagged(200, 1))).findings()) == ["no-drift"]


def test_without_labels_copies_are_audited_and_the_rest_cannot_tell():
    rows = [(text, None) for text, _ in tagged(150)]
    audit = audit_corpus(corpus_of(train=rows[:100], test=rows[98:]))
    unknown = {finding.check for finding in audit.findings if finding.severity == "unknown"}
    assert unknown == {"conflicts", "label-errors", "shortcuts"} and audit.failed_gates() == ["leakage"]
    assert np.flatnonzero(audit.rows()["issues"] == "leak").tolist() == [98, 99, 100, 101]
    assert json.loads(json.dumps(audit.to_json()))["splits"]["test"]["labels"] == {}
    assert "no text has a label" in html_report(audit)
