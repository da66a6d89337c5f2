import json

import pandas as pd
import pytest

from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.datasets import builtin
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.writing import write_splits
from pyhighlights_core.prepare import (
    ClassWeights,
    KnowledgeWeights,
    LabelMapper,
    LeakageRemover,
    LengthFilter,
    Pipeline,
    Splitter,
)
from pyhighlights_core.prepare.replay import replay_receipt
from pyhighlights_core.workspace.sources import open_corpus
from tests.helpers import corpus_of, refused


@pytest.fixture
def reviews(tmp_path):
    rows = [
        (f"review number {row % 58}", f"note {row}", "<=3" if row % 2 else ">3", f"u{row % 29}") for row in range(60)
    ]
    pd.DataFrame(rows, columns=["body", "text", "stars", "who"]).to_csv(tmp_path / "reviews.csv", index=False)
    return tmp_path / "reviews.csv", "--text", "body", "--label", "stars"


@pytest.fixture
def prepare(highlights, tmp_path):
    return lambda *arguments, out="out": highlights("prepare", *arguments, "--out", tmp_path / out)


@pytest.mark.slow
def test_removing_leakage_says_what_went_and_what_became_of_conflicts(prepare, tmp_path):
    said = prepare("demo", "--remove-leakage").stdout
    assert "Removed 71 of 2,400 training rows (leakage: 36, conflicting label: 20, repeat: 15)." in said
    assert "10 texts had more than one label. The rule: keep the most frequent" in said
    assert "add --conflicts drop or first" in said
    assert open_corpus(tmp_path / "out").fingerprint == Repair().apply(builtin("demo")).fingerprint
    prepare("demo", "--remove-leakage", "--conflicts", "first", out="first")
    assert open_corpus(tmp_path / "first").fingerprint == LeakageRemover().apply(builtin("demo")).fingerprint


@pytest.mark.slow
def test_near_and_conflicts_remove_the_rest_of_what_was_planted(prepare):
    result = json.loads(prepare("demo", "--near", "--conflicts", "drop", "--json").stdout)
    assert result["rows"] == {"train": 2400 - 61 - 27 - 10, "val": 400, "test": 400}


def test_banking77_is_left_with_its_published_counts(prepare, real_data):
    for flags in (["--remove-leakage"], ["--conflicts", "first"]):
        result = json.loads(prepare(real_data / "banking77", *flags, "--json").stdout)
        assert result["rows"] == {"train": 9992, "test": 3079}


def test_a_receipt_replays_with_its_reading_options(prepare, reviews, tmp_path):
    flags = "--rename", "<=3=low", "--max-length", 9, "--cut-splits", "--seed", 4, "--remove-leakage", "--json"
    first = json.loads(prepare(*reviews, *flags).stdout)
    assert [step["step"] for step in first["steps"]] == ["LabelMapper", "LengthFilter", "Splitter", "Repair"]
    again = prepare(reviews[0], "--replay", tmp_path / "out" / "receipt.json", out="again")
    assert f"{first['fingerprint']}, the same as in the receipt" in again.stdout
    for name in ("train.jsonl", "val.jsonl", "test.jsonl"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "again" / name).read_bytes()

    reviews[0].write_text(reviews[0].read_text().replace("number 7,", "number seven,"))
    changed = prepare(reviews[0], "--replay", tmp_path / "out", out="changed")
    assert changed.exit_code == 2 and '"reviews.csv", with other content' in changed.stderr
    assert not (tmp_path / "changed").exists()


def test_a_home_folder_that_the_shell_left_as_typed(highlights, reviews, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    highlights("prepare", *reviews, "--cut-splits", "--out", "~/out")
    again = highlights("prepare", "~/reviews.csv", "--replay", "~/out", "--out", "~/again")
    assert "the same as in the receipt" in again.stdout
    assert (tmp_path / "again" / "test.jsonl").is_file()


def test_a_repair_replays_from_its_record_and_is_still_checked(tmp_path, monkeypatch):
    corpus = corpus_of(
        train=[("Thanks!", "a"), ("z", "a")], val=[("y", "a")], test=[("thanks", "a"), ("y", "a"), ("y", "b")]
    )
    repaired = Repair(near_duplicates=True).apply(corpus)
    write_splits(repaired, tmp_path)
    monkeypatch.delattr(Repair, "_repair")
    again = replay_receipt(tmp_path, corpus)
    assert (again.fingerprint, again.receipt) == (repaired.fingerprint, repaired.receipt)
    receipt = json.loads((tmp_path / "receipt.json").read_text())
    receipt["steps"][0]["removed"].pop()
    (tmp_path / "receipt.json").write_text(json.dumps(receipt))
    with refused("replay-mismatch", "Step 1, Repair"):
        replay_receipt(tmp_path, corpus)


def test_every_kind_of_step_replays_from_any_stage(tmp_path):
    rows = [(f"text {row % 37}", "abc"[row % 3], {"knowledge": [row % 2]}) for row in range(40)]
    stages = [corpus_of(train=rows)]
    for step in (KnowledgeWeights(2), LabelMapper({0: 1}), Splitter(seed=2), ClassWeights(), Repair(), LengthFilter(2)):
        stages.append(step.apply(stages[-1]))
    write_splits(stages[-1], tmp_path)
    assert replay_receipt(tmp_path, stages[0]).receipt == stages[-1].receipt
    assert {replay_receipt(tmp_path, stage).fingerprint for stage in stages} == {stages[-1].fingerprint}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"settings": {"seed": 5}}, "Step 1, Splitter, gave other rows"),
        ({"settings": {"seed": "many"}}, "cannot be used. seed"),
        ({"settings": {"val": 2}}, "must leave some rows"),
        ({"settings": {"colour": 1}}, 'unknown setting "colour"'),
        ({"parent": "../../elsewhere"}, "is damaged"),
        ({"step": "Shuffler"}, 'a step "Shuffler"'),
    ],
)
def test_an_edited_receipt_is_found_out(tmp_path, edit, message):
    corpus = corpus_of(train=[(f"text {row}", "ab"[row % 2]) for row in range(40)])
    write_splits(Pipeline([Splitter()]).apply(corpus), tmp_path)
    receipt = json.loads((tmp_path / "receipt.json").read_text())
    receipt["steps"][0] |= edit
    (tmp_path / "receipt.json").write_text(json.dumps(receipt))
    with pytest.raises(InputError, match=message):
        replay_receipt(tmp_path, corpus)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seed", 1], "Add --cut-splits"),
        (["--threshold", 0.9], "Add --near"),
        (["--rename", "low"], "OLD=NEW"),
        (["--rename", "low=high"], 'no class "low"'),
        (["--ties", "keep"], "no annotators' votes"),
        (["--max-length", 0], "1 or more"),
        (["--resplit", "--val-share", 10], "shares such as 0.1"),
        (["--replay", "nowhere.json"], "cannot be read"),
    ],
)
def test_flags_that_cannot_apply_are_refused(prepare, reviews, flags, message):
    result = prepare(*reviews, *flags)
    assert result.exit_code == 2 and message in result.stderr


def test_a_stored_corpus_opens_by_fingerprint_or_unambiguous_name(reviews, workspace):
    corpus = open_corpus(reviews[0], ReadOptions(text="body", label="stars"))
    workspace.store(corpus)
    assert open_corpus(corpus.fingerprint).sizes == open_corpus(corpus.name).sizes == {"train": 60}
    repaired = workspace.store(LeakageRemover().apply(corpus))
    with refused("ambiguous-corpus", repaired, "58 rows", "LeakageRemover"):
        open_corpus(corpus.name)

    grouped = open_corpus(repaired, ReadOptions(group="WHO"))
    assert grouped.group == "who" and grouped.origin == corpus.fingerprint
    with refused("missing-column", '"author"'):
        open_corpus(repaired, ReadOptions(group="author"))
    with refused("invalid-option", option="label"):
        open_corpus(repaired, ReadOptions(label="who"))


def test_an_unknown_source_gets_a_suggestion():
    with refused("unknown-corpus", '"hotel_Service"'):
        open_corpus("hotel-service")
    with refused("unknown-corpus", "typo.csv"):
        open_corpus("typo.csv", ReadOptions(text="body"))
    assert open_corpus("TOY").receipt.source == {"builtin": "toy"}
