import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core import LabelMapper, LengthFilter, Repair, Splitter, Workspace, open_corpus, replay_receipt
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import highlight_value, with_edits
from tests.helpers import codes, corpus_of

ROWS = [(f"C-{n}", f"clause {n} is {'fair' if n % 2 else 'unfair'}. Sent by Acme", "xy"[n % 2]) for n in range(30)]


def load(tmp_path, rows=ROWS, name="clauses.csv", title=""):
    splits = ["test" if n % 5 == 0 else "train" for n in range(len(rows))]
    lines = [",".join((*row, split)) for row, split in zip(rows, splits, strict=True)]
    (tmp_path / name).write_text(title + "Clause ID,text,label,split\n" + "\n".join(lines))
    return open_corpus(tmp_path / name)


def by_id(corpus):
    ids = corpus.provenance.table(range(sum(corpus.sizes.values())))["id"]
    rows = [
        (text, corpus.class_name(label), split)
        for split, frame in corpus.splits.items()
        for text, label in zip(frame["text"], frame["label"], strict=True)
    ]
    return dict(zip(ids, rows, strict=True))


def key(corpus, row_id):
    rows = corpus.provenance.source.rows
    return int(rows["key"][rows["id"] == row_id].item())


@pytest.fixture
def corpus(workspace, tmp_path):
    return workspace.corpus(workspace.store(load(tmp_path, title="Our clauses\n\n")))


@pytest.fixture
def log(workspace, corpus):
    return EditLog.of(workspace, corpus)


def test_a_row_keeps_its_id_and_sheet_row_through_steps_and_storage(workspace, tmp_path):
    corpus = load(tmp_path, [*ROWS, ("C-copy", ROWS[1][1], "y")], title="Our clauses\n\n")
    for step in Splitter(resplit=True), LengthFilter(50), LabelMapper({"x": "z"}), Repair():
        corpus = step.apply(corpus)
    stored = workspace.corpus(workspace.store(corpus))
    table = stored.provenance.table(range(30))
    assert table["id"].tolist() == [one for frame in stored.splits.values() for one in frame["Clause ID"]]
    assert dict(zip(table["id"], table["row"], strict=True))["C-7"] == 11
    (removal,) = stored.receipt.steps[-1].removed
    assert {removal.id, removal.kept_id} == {"C-1", "C-copy"}
    assert stored.provenance.source.files["clauses.csv"].read_bytes() == (tmp_path / "clauses.csv").read_bytes()


def test_frames_that_were_swapped_lose_their_provenance(corpus):
    shuffled = dataclasses.replace(corpus, splits={name: frame[::-1] for name, frame in corpus.splits.items()})
    assert not shuffled.provenance.source.files
    assert dataclasses.replace(corpus, name="other").provenance.source.files


def test_ids_that_repeat_are_reported(tmp_path):
    assert "repeated-ids" in codes(load(tmp_path, [*ROWS, ("C-3", "another", "x")]).receipt.notes)


def test_equal_content_takes_the_new_name_and_rows_and_keeps_its_edits(workspace, corpus, log, tmp_path):
    log.append([Edit(key(corpus, "C-1"), "label", "x", "y")], "Ann")
    again = workspace.corpus(workspace.store(load(tmp_path, name="march.csv")))
    assert (again.name, again.provenance.name("test", 0)) == ("march", "C-0 (row 2)")
    assert by_id(with_edits(workspace, again).corpus)["C-1"][1] == "x"


def test_each_kind_of_edit_applies_replays_and_is_undone_after_a_restart(workspace, corpus, log):
    actions = [
        log.append([Edit(key(corpus, "C-1"), "label", "x", "y")], "Ann"),
        log.append([Edit(key(corpus, "C-2"), "text", "new words. Sent by Acme", ROWS[2][1])], "Ann"),
        log.append([Edit(key(corpus, "C-3"), "removed"), Edit(key(corpus, "C-4"), "split", "val", "train")], "Ann"),
        log.append([Edit(None, "phrase", subject="sent by  ACME")], "Ann"),
    ]
    edited = with_edits(workspace, corpus).corpus
    rows = by_id(edited)
    assert (rows["C-1"], rows["C-2"][0], rows["C-4"][2]) == (("clause 1 is fair.", "x", "train"), "new words.", "val")
    assert "C-3" not in rows
    assert "held-out-changed" in codes(edited.receipt.steps[-1].notes)
    record = CorpusRecord.model_validate_json(CorpusRecord.of(edited).model_dump_json())
    assert replay_receipt(record, corpus).fingerprint == edited.fingerprint

    later = Workspace(workspace.root)
    edited = later.corpus(later.store(edited))
    assert with_edits(later, edited).corpus is edited
    for action in actions:
        assert EditLog.of(later, edited).undo("Bo", action=action)
        assert EditLog.of(later, edited).undo("Bo", action=action) is None
    assert with_edits(later, edited).corpus.fingerprint == corpus.fingerprint


def test_a_second_press_writes_nothing(corpus, log):
    edit = Edit(key(corpus, "C-1"), "label", "x", "y")
    assert [bool(log.append([edit], "Ann", seen=0)) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("other", [{"field": "text", "after": "Bo's"}, {"field": "removed", "after": True}])
def test_two_people_on_one_row_lose_nothing_and_clash_until_one_settles_it(workspace, corpus, log, other):
    anns = Edit(key(corpus, "C-1"), "text", "Ann's", ROWS[1][1])
    log.append([anns], "Ann", seen=0)
    log.append([anns._replace(**other)], "Bo", seen=0)
    edited = with_edits(workspace, corpus)
    assert (codes(edited.notes), log.decisions().clashes) == (["unsettled-clashes"], [anns.row])
    assert "C-1" in by_id(edited.corpus)
    log.append([anns._replace(**other)], "Bo")
    assert by_id(with_edits(workspace, corpus).corpus).get("C-1", [True])[0] == other["after"]
    assert not log.decisions().clashes


def test_a_cell_that_the_user_changed_since_stays_theirs(workspace, corpus, log):
    log.append([Edit(key(corpus, "C-1"), "text", "ours", "an earlier wording")], "Ann")
    edited = with_edits(workspace, corpus)
    assert (edited.corpus, codes(edited.notes)) == (corpus, ["edits-skipped"])


def test_corrected_highlights_follow_a_later_edit_of_the_text(workspace, corpus, log):
    text, row = ROWS[1][1], key(corpus, "C-1")
    log.append([Edit(row, "highlights", highlight_value(text, text.split(), [3]), None)], "Ann", "review", seen=0)
    log.append([Edit(row, "text", "This clause is quite fair.", text)], "Bo")
    assert with_edits(workspace, corpus).corpus.splits["train"]["highlights"][0] == [0, 0, 0, 0, 1]


def highlighted_after(text, words, step):
    corpus = corpus_of(train=[(text, "a"), ("other", "b")])
    masks = [[int(at in words) for at in range(len(text.split()))], None]
    row = step.apply(dataclasses.replace(corpus, splits={"train": corpus.splits["train"].assign(highlights=masks)}))
    row = row.splits["train"].iloc[0]
    return row["text"], [word for word, flag in zip(row["tokens"], row["highlights"], strict=True) if flag]


@pytest.mark.parametrize(
    ("text", "words", "new", "expected"),
    [
        ("an excelent film", [1], "What an excellent film!", ["excellent"]),
        ("dull at first, then good", [4], "good, but dull at first", ["good,"]),
        ("a good film", [1], "a bad film", []),
    ],
)
def test_highlights_stay_on_their_words(text, words, new, expected):
    assert highlighted_after(text, words, Edits([RowEdit("train", 0, text=new)]))[1] == expected


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["a", "ab", "b", "Sent via"]), st.booleans()), min_size=1, max_size=8))
def test_removing_a_phrase_leaves_each_other_word_with_its_highlight(parts):
    words = [(word, flag) for part, flag in parts for word in part.split()]
    kept = [(part, flag) for part, flag in parts if " " not in part]
    marked = [at for at, (_, flag) in enumerate(words) if flag]
    after = highlighted_after(" ".join(word for word, _ in words), marked, Edits(phrases=["sent via"]))
    assert after == (" ".join(word for word, _ in kept), [word for word, flag in kept if flag])
