import random
from dataclasses import replace

import numpy as np
import pytest

from pyhighlights_core import audit_corpus, html_report
from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.label_errors import check_label_errors
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.sides import check_sides
from pyhighlights_core.corpus.parts import join_parts
from tests.helpers import codes, corpus_of

WORDS = ["".join(random.Random(number).choices("bcdfglmnp", k=6)) for number in range(400)]


def pairs_of(**splits):
    rows = {name: [(join_parts(row[:2]), row[2]) for row in rows] for name, rows in splits.items()}
    return replace(corpus_of(**rows), parts=("premise", "hypothesis"), is_pair=True)


def inference(premises, seed, cue=""):
    """Each premise twice: "yes" repeats some of its words, and "no" has others. `cue` marks most of those."""
    draw, rows = random.Random(seed), []
    for _ in range(premises):
        words = draw.sample(WORDS, 30)
        other = [*words[25:29], cue if cue and draw.random() < 0.7 else words[29]]
        rows += [(words[:25], draw.sample(words[:25], 5), "yes"), (words[:25], other, "no")]
    return [(" ".join(first), " ".join(second), label) for first, second, label in rows]


def test_a_shared_side_is_no_copy_no_near_duplicate_and_no_conflict():
    train = inference(20, 0)
    corpus = pairs_of(train=train, test=[(train[0][0], "quite another thing is said here", "no"), *inference(5, 1)])
    assert codes(check_leakage(corpus).findings()) == ["no-exact-leak", "no-repeats"]
    assert not check_conflicts(corpus).texts and not any(check_near_duplicates(corpus).pair_counts().values())
    sides = check_sides(corpus)
    (note,) = sides.sharing_findings()
    assert (note.severity, note.code, len(note.rows)) == ("note", "shared-side", 0)
    assert sides.shared_rows()[["split", "sample_id", "shares"]].values.tolist() == [["test", 0, "premise"]]
    assert Repair(near_duplicates=True).apply(corpus).sizes == corpus.sizes


def test_the_whole_pair_leaks_conflicts_and_has_near_duplicates():
    train = inference(20, 0)
    test = [
        (train[0][0].upper(), train[0][1], "no"),
        (f"{train[2][0]} indeed", f"{train[2][1]}!", "yes"),
        (train[4][1], train[4][0], "yes"),
        # The same words, parted elsewhere.
        (f"{train[6][0]} {train[6][1][:20]}", train[6][1][21:], "yes"),
    ]
    corpus = pairs_of(train=train, test=test)
    assert check_leakage(corpus).examples()["sample_id"].tolist() == [0]
    assert len(check_conflicts(corpus).texts) == 1
    found = check_near_duplicates(corpus).pairs("across")
    assert sorted(zip(found["sample_id"], found["twin_sample_id"], strict=True)) == [(1, 2), (2, 4)]
    assert "swapped-sides" in codes(check_sides(corpus).findings())


@pytest.mark.parametrize("cue", ["nobody", ""])
def test_a_side_that_gives_the_label_away_is_measured_and_its_wording_named(cue):
    audit = audit_corpus(pairs_of(train=inference(120, 0, cue), test=inference(60, 1, cue)))
    document = audit.to_json()
    premise, hypothesis = document["one_side"]
    assert premise == {"column": "premise", "accuracy": 0.5, "majority": 0.5}
    assert (hypothesis["accuracy"] > 0.62, "one-side" in codes(audit.findings)) == (bool(cue), bool(cue))
    found = [(one["feature"], one["column"], one["label"]) for one in document["shortcuts"] if one["significant"]]
    assert found[:1] == [("nobody", "hypothesis", "no")] * bool(cue)
    assert audit.failed_gates() == ["shortcuts"] * bool(cue)
    assert f"{hypothesis['accuracy']:.1%}" in html_report(audit)


def test_a_wrong_label_shows_in_how_the_sides_differ():
    rows = inference(120, 0)
    rows[:8:2] = [(first, second, "no") for first, second, _ in rows[:8:2]]
    assert np.sort(check_label_errors(pairs_of(train=rows)).rows).tolist() == [0, 2, 4, 6]


def test_blank_sides_and_few_pairs_cannot_tell():
    audit = audit_corpus(
        pairs_of(train=[("", "one", "yes"), ("two", "", "no"), ("", "", "no")], test=[("", "x", "no")])
    )
    assert "one-side-not-checked" in codes(audit.findings)
    assert [side["accuracy"] for side in audit.to_json()["one_side"]] == [None, None]
    assert audit.rows()["issues"].tolist() == ["", "", "blank", ""]
    blank = [(first * bool(row % 3), second, label) for row, (first, second, label) in enumerate(inference(80, 0))]
    assert audit_corpus(pairs_of(train=blank)).to_json()["one_side"][0]["accuracy"] < 0.7
