import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.prepare import LeakageRemover
from pyhighlights_core.prepare.replay import replay_receipt
from pyhighlights_core.prepare.summary import removal_sentence, removed_rows
from tests.helpers import codes, corpus_of, refused

TEXT = "the parcel arrived on Monday but the box was wet and two cups were broken"


def variant(family, edits, ending):
    """Neighbouring numbers of edits are near-duplicates and distant ones are not, so chains occur."""
    return " ".join(f"{'x' if place < 2 * edits else 'w'}{family}n{place}" for place in range(14)) + ending


texts = st.builds(variant, st.integers(0, 2), st.integers(0, 3), st.sampled_from(["", " ", "!"]))
rows = st.tuples(
    texts | st.sampled_from(["", "ok", "OK"]),
    st.sampled_from(["a", "b", None]),
    st.fixed_dictionaries({"author": st.sampled_from(["", "", "k", "m", "n"])}),
)


@st.composite
def corpora(draw):
    names = draw(st.sampled_from([("train",), ("train", "test"), ("train", "val", "test")]))
    splits = {name: [*draw(st.lists(rows, max_size=12)), (name, "a", {"author": ""})] for name in names}
    return corpus_of(group="author", **splits)


@pytest.mark.slow
@settings(max_examples=40)
@given(corpora(), st.sampled_from(["majority", "drop", "first"]))
def test_after_a_repair_the_checks_pass_and_the_receipt_is_whole(corpus, conflicts):
    repaired = Repair(near_duplicates=True, groups=True, conflicts=conflicts).apply(corpus)
    for check in (check_leakage, check_near_duplicates, check_groups, check_conflicts):
        assert not {finding.severity for finding in check(repaired).findings()} & {"problem", "warning"}

    step = repaired.receipt.steps[-1]
    gone = {(removal.split, removal.sample_id) for removal in step.removed}
    assert not gone & {(removal.kept_split, removal.kept_sample_id) for removal in step.removed}
    for name, frame in corpus.splits.items():
        left = [text for row, text in enumerate(frame["text"]) if (name, row) not in gone]
        assert repaired.splits[name]["text"].tolist() == left
    if "test" in corpus.splits:
        before, after = (set(map(normalize, each.splits["test"]["text"])) for each in (corpus, repaired))
        assert after == before - {""}
    assert Repair(**step.settings).apply(corpus).fingerprint == repaired.fingerprint
    assert replay_receipt(CorpusRecord.of(repaired), corpus).fingerprint == repaired.fingerprint


@pytest.mark.slow
@settings(max_examples=25)
@given(corpora())
def test_exact_copies_alone_give_the_removers_rows(corpus):
    assert Repair(conflicts="first").apply(corpus).fingerprint == LeakageRemover().apply(corpus).fingerprint


def test_each_removed_copy_names_the_row_kept():
    step = Repair().apply(corpus_of(train=[("Card was declined", "a")] * 3)).receipt.steps[-1]
    assert removed_rows(step)[["sample_id", "kept_sample_id"]].values.tolist() == [[1, 0], [2, 0]]
    assert removal_sentence(step) == "Removed 2 of 3 training rows (repeat)."


@pytest.mark.parametrize(
    ("conflicts", "left"),
    [("majority", {"won": 1, "z": 0}), ("drop", {"z": 0}), ("first", {"won": 0, "tied": 1, "z": 0})],
)
def test_conflicts_are_settled_as_asked_and_the_rule_is_noted(conflicts, left):
    corpus = corpus_of(train=[("won", "a"), ("won", "b"), ("won", "b"), ("tied", "b"), ("tied", "a"), ("z", "a")])
    repair = Repair(conflicts=conflicts)
    frame = repair.process(corpus.splits)["train"]
    assert dict(zip(frame["text"], frame["label"], strict=True)) == left
    assert repair.notes[0].code == "conflicts-resolved" and "2 texts" in repair.notes[0]


def test_all_copies_vote_and_an_outvoted_test_text_is_relabelled():
    train = [("x y", "a"), ("X y", "a", {"highlights": [0, 1]}), ("x y", "a"), ("z", "b")]
    corpus = corpus_of(train=train, test=[("w", "b"), ("x y", "b", {"highlights": [1, 0]}), ("x y", "b")])
    repaired = Repair().apply(corpus)
    step = repaired.receipt.steps[-1]
    assert repaired.splits["test"][["text", "label", "highlights"]].values.tolist() == [
        ["w", 1, None],
        ["x y", 0, [0, 1]],
    ]
    assert [(row.id, row.before, row.after) for row in step.relabelled] == [("test:1", "b", "a")]
    assert {"test-relabelled", "held-out-changed"} <= set(codes(step.notes))
    record = CorpusRecord.model_validate_json(CorpusRecord.of(repaired).model_dump_json())
    assert replay_receipt(record, corpus).fingerprint == repaired.fingerprint
    assert Repair().process({name: frame[["text", "label"]] for name, frame in corpus.splits.items()})["test"][
        "label"
    ].tolist() == [1, 0]


def test_the_test_split_breaks_a_tie_or_else_has_its_label_withheld():
    corpus = corpus_of(train=[("x", "a"), ("z", "a")], test=[("x", "b"), ("y", "a"), ("y", "b")])
    repaired = Repair().apply(corpus)
    assert repaired.splits["test"]["label"].tolist() == [1, UNLABELLED]
    assert [dict(row) for row in repaired.receipt.steps[-1].withheld] == [
        {"split": "test", "sample_id": 1, "label": "a"}
    ]
    assert corpus.splits["test"]["label"].tolist() == [1, 0, 1]


def test_near_duplicates_with_different_labels_stay_within_a_split():
    corpus = corpus_of(train=[(TEXT, "a"), (f"{TEXT} again", "a"), (TEXT.replace("was", "was not"), "b")])
    assert Repair(near_duplicates=True).apply(corpus).splits["train"]["label"].tolist() == [0, 1]


def test_a_template_is_thinned_to_a_few_rows():
    corpus = corpus_of(train=[(f"n{number} {TEXT}", "a") for number in range(2000)])
    assert Repair(near_duplicates=True).apply(corpus).sizes == {"train": 1}


def test_emptied_training_is_refused_and_a_lost_class_is_announced():
    with refused("empty-result", "training"):
        Repair().apply(corpus_of(train=[("x", "a")], test=[("x", "a")]))
    repaired = Repair().apply(corpus_of(train=[("x", "a"), ("y", "b")], test=[("x", "a")]))
    note = repaired.receipt.steps[-1].notes[0]
    assert (note.code, note.severity) == ("class-lost", "warning")
    assert note.startswith("Warning:") and "training" in note and '"a"' in note


@pytest.mark.parametrize("step", [Repair(), LeakageRemover()])
def test_an_emptied_validation_split_and_a_large_loss_get_warnings(step):
    repaired = step.apply(corpus_of(train=[("x", "a"), ("y", "a")], val=[("x", "a")], test=[("x", "a")]))
    assert repaired.sizes == {"train": 1, "test": 1}
    assert step.notes[0].startswith("Warning: this takes 50% of the training split")
    assert step.notes[1] == "Warning: no row of the validation split is left. Training will cut a new one."


def test_a_near_duplicate_with_another_label_is_recorded_as_a_conflict():
    corpus = corpus_of(train=[(TEXT, "a"), ("z", "a")], test=[(f"{TEXT}!", "b")])
    step = Repair(near_duplicates=True).apply(corpus).receipt.steps[-1]
    assert [(row.label, row.reason) for row in step.removed] == [("a", "near-duplicate with a conflicting label")]
    assert step.notes[0].code == "near-conflicts-removed" and step.notes[0].startswith("1 ")


def test_bare_frames_need_only_texts_and_class_ids():
    frame, repair = pd.DataFrame({"text": ["x", "y", "X", "z"], "label": [0, 1, 0, None]}), Repair(near_duplicates=True)
    assert repair.process({"train": frame})["train"]["label"].tolist() == [0, 1, UNLABELLED]
    assert [(row.sample_id, row.kept_sample_id) for row in repair.removals] == [(2, 0)]
    with refused("wrong-type", '"ham"'):
        repair.process({"train": frame.assign(label="ham")})
    with refused("missing-column", '"label"'):
        repair.process({"train": frame[["text"]]})


def test_settings_that_cannot_work_are_refused():
    with refused("invalid-option", "majority, drop or first", option="conflicts"):
        Repair(conflicts="vote")
    with refused("missing-option", option="group"):
        Repair(groups=True).apply(corpus_of(train=[("x", "a")]))
