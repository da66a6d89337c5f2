import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core import AnnotationAggregator, open_corpus, replay_receipt, write_splits
from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, SUGGESTED
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.prepare.corrections import Correction, Corrections, Settlement, corrected_name
from pyhighlights_core.prepare.edits import Edits, RowEdit
from tests.handoff.annotations import highlighted_words
from tests.helpers import codes, corpus_of, refused

CORPUS = corpus_of(
    train=[("a good film", "pos"), ("a dull plot", "neg", {"highlights": [0, 0, 1]})],
    val=[("so very fine", "pos")],
    test=[("a good film", "pos"), ("not my thing", None)],
)


def corrected(*corrections, corpus=CORPUS, **settings):
    return Corrections([Correction(*one) for one in corrections], corpus.classes, **settings).apply(corpus)


def notes(corpus):
    return {note.code: note for note in corpus.receipt.steps[-1].notes}


def warnings(corpus):
    return codes(note for note in notes(corpus).values() if note.severity == "warning")


def test_words_and_labels_change_apart_and_suggestions_are_flagged():
    after = corrected(
        ("train", 0, "a", (1,), None, True), ("train", 1, "a", None, "pos", False), ("val", 0, "a", (), None, False)
    )
    assert (highlighted_words(after, "train"), highlighted_words(after, "val")) == ([["good"], ["plot"]], [[]])
    assert after.splits["train"]["label"].tolist() == [1, 1]
    assert [frame[SUGGESTED].tolist() for frame in after.splits.values()] == [["yes", ""], [""], ["", ""]]
    assert SUGGESTED in after.annotation_columns
    assert highlighted_words(CORPUS, "train") == [None, ["plot"]]
    assert warnings(after) == []


def test_a_test_correction_never_reaches_its_copy_in_training():
    after = corrected(("test", 0, "a", (1,), "neg", True))
    assert after.splits["train"].drop(columns=SUGGESTED).equals(CORPUS.splits["train"])
    assert highlighted_words(after, "test") == [["good"], None]
    assert warnings(after) == ["held-out-labels-changed", "training-unchanged"]


def test_a_majority_decides_and_every_vote_is_kept():
    after = corrected(
        ("train", 0, "a", (1,), "neg", False),
        ("train", 0, "b", (0, 1, 2), "neg", False),
        ("train", 0, "c", (1,), "pos", True),
    )
    row = after.splits["train"].iloc[0]
    assert (row["highlights"], row["label"], row[SUGGESTED]) == ([0, 1, 0], 0, "yes")
    assert row["annotator_labels"] == ["neg", "neg", "pos"]
    union = AnnotationAggregator(highlights="union").apply(after)
    assert highlighted_words(union, "train") == [["a", "good", "film"], ["plot"]]
    assert union.splits["train"]["label"].tolist() == [0, 0]


def test_a_tie_changes_nothing_and_is_named():
    after = corrected(("train", 1, "a", (0,), "pos", True), ("train", 1, "b", (1,), "neg", True))
    row = after.splits["train"].iloc[1]
    assert (row["highlights"], row["label"], row[SUGGESTED]) == ([0, 0, 1], 0, "")
    assert "1 training text" in notes(after)["words-tied"]
    assert "1 training text" in notes(after)["label-tied"]


OVERLAPPING = [("train", 0, "a", (0, 1), "neg", True), ("train", 0, "b", (1, 2), "pos", False)]


def test_an_overlap_that_nobody_chose_is_not_stored():
    assert highlighted_words(corrected(*OVERLAPPING), "train") == [None, ["plot"]]


def test_a_settlement_decides_and_is_replayed(tmp_path):
    settlements = [Settlement("train", 0, "words", (1, 2), "lead"), Settlement("train", 0, "label", "neg", "lead")]
    after = corrected(*OVERLAPPING, settlements=settlements)
    assert (highlighted_words(after, "train")[0], after.splits["train"]["label"][0]) == (["good", "film"], 0)
    assert not {"words-tied", "label-tied"} & notes(after).keys()
    write_splits(after, tmp_path)
    assert replay_receipt(tmp_path, CORPUS).fingerprint == after.fingerprint


@pytest.mark.parametrize(
    ("subject", "answer", "code"),
    [
        ("words", (9,), "invalid-correction"),
        ("words", "neg", "invalid-settlement"),
        ("label", (1,), "invalid-settlement"),
        ("label", "x", "invalid-correction"),
    ],
)
def test_a_settlement_that_does_not_fit_is_refused(subject, answer, code):
    with refused(code):
        corrected(*OVERLAPPING, settlements=[Settlement("train", 0, subject, answer, "lead")])


def test_a_receipt_from_before_settlements_replays_to_the_overlap_that_it_stored():
    record = CorpusRecord.of(corrected(*OVERLAPPING))
    settings = {name: record.steps[0].settings[name] for name in ("corrections", "classes", "sources")}
    step = record.steps[0].model_copy(update={"settings": settings})
    # The fingerprint that version 0.3.0 gave.
    earlier = record.model_copy(update={"steps": (step,), "fingerprint": "288e653df84e337d"})
    assert highlighted_words(replay_receipt(earlier, CORPUS), "train") == [["good"], ["plot"]]


@pytest.mark.parametrize(
    ("name", "taken", "expected"),
    [
        ("a", [], "a-corrected"),
        ("a-corrected-9", [], "a-corrected-10"),
        ("a", ["a-corrected", "a-corrected-2"], "a-corrected-3"),
    ],
)
def test_each_round_has_its_own_name(name, taken, expected):
    assert corrected_name(name, taken) == expected


def test_a_second_round_keeps_the_first_ones_flags():
    first = corrected(("train", 0, "a", (1,), None, True), ("train", 1, "a", (1,), None, True))
    second = corrected(("train", 1, "a", (1, 2), None, False), corpus=first)
    assert (second.name, second.splits["train"][SUGGESTED].tolist()) == ("sample-corrected-2", ["yes", ""])


def test_the_corpus_is_stored_written_and_replayed_unchanged(workspace, tmp_path):
    after = corrected(("train", 0, "a", (1,), "neg", True), ("train", 0, "b", (1, 2), None, False))
    stored = workspace.corpus(workspace.store(after))
    write_splits(stored, tmp_path)
    copies = dataclasses.replace(stored), open_corpus(tmp_path), replay_receipt(tmp_path, CORPUS)
    assert {copy.fingerprint for copy in copies} == {after.fingerprint}


@pytest.mark.parametrize(
    "fault", [("dev", 0, (), None), ("val", 1, (), None), ("val", 0, (3,), None), ("val", 0, (), "x")]
)
def test_a_correction_that_does_not_fit_is_refused(fault):
    with refused("invalid-correction", f"text {fault[1]}"):
        corrected((*fault[:2], "a", *fault[2:], False))


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["val", "test"]),
            st.just(0),
            st.sampled_from("abc"),
            st.none() | st.sets(st.integers(0, 2)).map(tuple),
            st.sampled_from([None, "pos", "neg"]),
            st.booleans(),
        )
    )
)
def test_held_out_corrections_move_no_row_and_teach_nothing(corrections):
    after = corrected(*corrections)
    assert after.splits["train"][CORPUS.splits["train"].columns].equals(CORPUS.splits["train"])
    assert all(after.splits[name]["text"].equals(frame["text"]) for name, frame in CORPUS.splits.items())


VOTED = corpus_of(
    train=[
        ("a b", "y", {"annotator_labels": ["y", "y", "x"], "annotator_highlights": [[1, 0]] * 3, "highlights": [1, 0]}),
        ("c d", "x", {"annotator_labels": ["x", "x", "y"], "annotator_highlights": [[0, 1]] * 3, "highlights": [0, 1]}),
    ]
)


@pytest.mark.parametrize(
    "step",
    [
        Corrections([Correction("train", 0, "a", (1,), "x", False)], VOTED.classes),
        Edits([RowEdit("train", 0, label="x", words=(1,))]),
    ],
    ids=["Corrections", "Edits"],
)
@pytest.mark.parametrize("classes", [(), ("y", "x")])
def test_a_correction_stands_beside_the_votes_and_no_count_overrules_it(step, classes):
    after = AnnotationAggregator(classes, "union").apply(step.apply(VOTED))
    train = after.splits["train"]
    assert train[list(ANNOTATOR_COLUMNS)].equals(VOTED.splits["train"][list(ANNOTATOR_COLUMNS)])
    assert [after.classes[label] for label in train["label"]] == ["x", "x"]
    assert highlighted_words(after, "train") == [["b"], ["d"]]


def test_a_receipt_from_when_corrections_replaced_votes_replays():
    record = CorpusRecord.of(corrected(("train", 0, "a", (1,), "x", False), corpus=VOTED))
    settings = {name: value for name, value in record.steps[0].settings.items() if name != "keep_votes"}
    step = record.steps[0].model_copy(update={"settings": settings})
    # The fingerprint that the last release of format 1 gave.
    earlier = record.model_copy(update={"steps": (step,), "fingerprint": "465e42e0467aaa86"})
    assert replay_receipt(earlier, VOTED).splits["train"]["annotator_labels"][0] == ["x"]
