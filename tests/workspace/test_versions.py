import dataclasses
import shutil
from pathlib import Path

import pandas as pd
import pytest

from pyhighlights_core import LabelMapper, LengthFilter, Repair, Splitter, Workspace, open_corpus, replay_receipt
from pyhighlights_core.corpus.versions import cells_of
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.prepare.corrections import Correction, Corrections
from pyhighlights_core.runs.corpus_deletion import delete_corpus
from pyhighlights_core.workspace import versions
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.deletion import Deletion, rename_corpus
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import with_edits
from pyhighlights_core.workspace.listing import lineages, titles
from pyhighlights_core.workspace.recognition import likely_destination, replacement_note
from pyhighlights_core.workspace.version_records import VersionRecords
from pyhighlights_core.workspace.versions import store_version
from tests.helpers import codes, refused, stored_run

ROWS = [(f"C-{3 * n}", f"word{n} other{n} last{n}. By Acme", "xy"[n % 2]) for n in range(30)]
COPY = ("C-copy", *ROWS[0][1:])
NEW = ("N-1", "brand new. By Acme", "x")


@pytest.fixture
def read(tmp_path):
    def read(rows, name="week.csv", without=()):
        table = pd.DataFrame(rows, columns=["id", "text", "label", "split"][: len(rows[0])])
        table.drop(columns=list(without)).to_csv(tmp_path / name, index=False)
        return open_corpus(tmp_path / name)

    return read


@pytest.fixture
def load(workspace, read):
    """As the page does it when nobody changes its choice."""

    def load(rows, **how):
        corpus = read(rows, **how)
        lineage = likely_destination(workspace, corpus).lineage
        return workspace.corpus(store_version(workspace, corpus, lineage and lineage.id))

    return load


def decide(workspace, corpus, *edits):
    """Each edit names its row by number."""
    keys = cells_of(corpus)["key"].tolist()
    edits = [edit if edit.row is None else edit._replace(row=keys[edit.row]) for edit in edits]
    return EditLog.of(workspace, corpus).append(edits, "Ann")


def cells(corpus, column):
    return cells_of(corpus).set_index("id")[column].to_dict()


def record(workspace, corpus):
    return VersionRecords(workspace.root).of(corpus)


def table(workspace, corpus, name):
    return VersionRecords(workspace.root).table(corpus.provenance.source.fingerprint, name)


EDITS = [Edit(1, "label", "x", "y"), Edit(2, "removed"), Edit(None, "phrase", subject="By Acme")]


@pytest.mark.parametrize("without", [(), ("id",)])
def test_decisions_and_rules_reach_next_weeks_rows_in_any_order(workspace, load, without):
    decide(workspace, load(ROWS, without=without), *EDITS)
    later = load([NEW, *ROWS[:5][::-1], *ROWS[6:]], without=without)
    labels = cells_of(later).set_index("text")["label"]
    assert (labels["word1 other1 last1."], labels["brand new."]) == ("x", "x")
    assert "word2 other2 last2." not in labels
    assert record(workspace, later).since == {"added": 1, "removed": 1, "changed": 0}
    assert table(workspace, later, "changes")["change"].tolist() == ["removed", "added"]


def test_loading_it_twice_makes_one_version(workspace, load):
    decide(workspace, load(ROWS), *EDITS)
    assert load([*ROWS, NEW]).fingerprint == load([*ROWS, NEW]).fingerprint
    assert [[version.number for version in one.versions] for one in lineages(workspace)] == [[2, 1]]


def test_what_did_not_carry_over_is_listed(workspace, load):
    decide(workspace, load(ROWS), *EDITS, Edit(3, "text", "typed", ROWS[3][1]))
    later = load([ROWS[0], (ROWS[3][0], "their own wording", "y"), *ROWS[4:]])
    assert table(workspace, later, "not-carried")["id"].tolist() == ["C-3", "C-9"]
    assert cells(later, "text")["C-9"] == "their own wording"
    assert record(workspace, later).since == {"added": 0, "removed": 1, "changed": 1}


def test_a_removal_does_not_pass_to_another_text_under_the_same_running_number(workspace, load):
    rows = [(str(number), *row[1:]) for number, row in enumerate(ROWS)]
    decide(workspace, load(rows), Edit(2, "removed"))
    later = load([*rows[:2], ("2", *NEW[1:]), *rows[3:]])
    assert cells(later, "text")["2"] == NEW[1]
    assert table(workspace, later, "not-carried")["id"].tolist() == ["2"]


@pytest.mark.parametrize("more", [[], [NEW]])
@pytest.mark.parametrize("without", [(), ("id",)])
def test_the_downloaded_file_comes_back_with_none_of_our_edits_as_changes(workspace, load, without, more):
    first = load(ROWS, without=without)
    decide(workspace, first, *EDITS, Edit(3, "text", "typed anew", ROWS[3][1]))
    fixed = cells_of(workspace.corpus(workspace.store(with_edits(workspace, first).corpus)))
    later = load([*fixed[["id", "text", "label"]].to_numpy().tolist(), *more], without=without)
    assert record(workspace, later).since == {"added": len(more), "removed": 0, "changed": 0}
    assert record(workspace, later).not_carried == 0
    assert cells_of(later)["key"].tolist()[:29] == fixed["key"].tolist()


@pytest.mark.parametrize(
    ("later", "is_removed"),
    [([COPY, *ROWS], True), ([COPY, *ROWS[1:]], False), ([(COPY[0], f"{COPY[1]} and more", "x"), *ROWS], False)],
    ids=["as it was", "its twin is gone", "it was reworded"],
)
def test_a_removal_holds_as_long_as_its_reason(workspace, load, later, is_removed):
    first = load([COPY, *ROWS])
    EditLog.of(workspace, first).append([Draft(first, first).removal(0, 1, "repeat")], "Ann")
    corpus = load([*later, NEW])
    assert (COPY[0] not in cells(corpus, "text"), not record(workspace, corpus).not_carried) == (is_removed,) * 2


def downloaded(workspace, corpus):
    return cells_of(with_edits(workspace, corpus).corpus)[["id", "text", "label"]].to_numpy().tolist()


def test_a_cell_that_the_user_changed_back_in_their_file_stays(workspace, load):
    decide(workspace, first := load(ROWS), EDITS[0])
    load([*downloaded(workspace, first), NEW])
    assert cells(load([*ROWS, NEW]), "label")["C-3"] == "y"


def test_an_edit_that_was_taken_back_in_the_download_stays_so_and_a_later_one_applies(workspace, load):
    first = load(ROWS)
    decide(workspace, first, *(Edit(row, "label", "x", "y") for row in (1, 3, 5, 7)), *EDITS[1:])
    rows = [[*row[:2], "y"] if row[0] == "C-3" else row for row in downloaded(workspace, first)]
    decide(workspace, first, Edit(9, "label", "x", "y"))
    later = load([*rows, ROWS[2], NEW])
    assert [cells(later, "label")[row] for row in ("C-3", "C-6", "C-9", "C-27")] == ["y", "x", "x", "x"]
    assert table(workspace, later, "not-carried")["id"].tolist() == ["C-3", "C-6"]


def test_one_cell_corrected_by_hand_too_takes_no_other_edit_back(workspace, load):
    decide(workspace, load(ROWS), *(Edit(row, "label", "x", "y") for row in (1, 3, 5)))
    later = load([*ROWS[:5], (*ROWS[5][:2], "x"), *ROWS[6:]])
    assert [cells(later, "label")[row] for row in ("C-3", "C-9", "C-15")] == ["x"] * 3


def test_an_undo_outlasts_the_download_that_holds_the_edit(workspace, load):
    action = decide(workspace, first := load(ROWS), *EDITS)
    rows = [*downloaded(workspace, first), NEW]
    second = load(rows)
    EditLog.of(workspace, second).undo("Ann", action=action)
    assert codes(with_edits(workspace, second).notes) == ["undo-too-late"]
    assert cells(load([*rows, ("N-2", "newer", "y")]), "label")["C-3"] == "y"


def test_corrections_that_only_a_receipt_holds_carry_over(workspace, load):
    first = load(ROWS)
    workspace.store(Corrections([Correction("train", 1, "Bo", (0,), "x", False)], first.classes).apply(first))
    later = load([NEW, *ROWS])
    assert (cells(later, "label")["C-3"], later.splits["train"]["highlights"][2]) == ("x", [1, 0, 0, 0, 0])


def test_a_name_means_the_latest_copy_and_outlasts_a_run_on_the_file(workspace, read, load):
    decide(workspace, first := load(ROWS), EDITS[0])
    rename_corpus(workspace, first.fingerprint, "Nice")
    workspace.store_unless_renamed(read(ROWS))
    edited = workspace.store(with_edits(workspace, open_corpus("Nice")).corpus)
    assert open_corpus("Nice").fingerprint == edited != first.fingerprint


def test_a_row_that_was_absent_for_a_week_comes_back_with_its_edit(workspace, load):
    decide(workspace, load(ROWS), EDITS[0])
    load([ROWS[0], *ROWS[2:]])
    assert cells(load([*ROWS, NEW]), "label")["C-3"] == "x"


def test_the_split_of_a_run_carries_over_and_new_rows_join_their_copies(workspace, read, load):
    split = Splitter(0.2, 0.2).apply(read(ROWS))
    stored_run(workspace, split)
    tested = split.splits["test"]["text"][0]
    later = load([("N-2", tested.upper(), "x"), NEW, *ROWS[::-1]])
    assert cells(later, "split") == cells(split, "split") | {"N-1": "train", "N-2": "test"}
    assert codes(record(workspace, later).notes) == ["split-carried"]
    original = workspace.corpus(later.provenance.source.fingerprint)
    assert replay_receipt(workspace.record(later.fingerprint), original).fingerprint == later.fingerprint
    assert cells(load([*ROWS, NEW]), "split") == cells(split, "split") | {"N-1": "train"}


def test_a_split_in_the_new_file_stands(workspace, load):
    workspace.store(Splitter(0, 0.2).apply(load(ROWS)))
    rows = [(*row, "test" if number < 5 else "train") for number, row in enumerate(ROWS)]
    assert list(cells(load(rows), "split").values()) == [row[3] for row in rows]


def test_rules_of_preparation_are_repeated_and_a_repair_is_listed(workspace, load):
    corpus = load([*ROWS, COPY])
    for step in LabelMapper({"x": "fair"}), LengthFilter(6), Repair():
        corpus = step.apply(corpus)
    workspace.store(corpus)
    later = load([*ROWS, NEW, ("N-2", "a b c d e f g", "y")])
    assert (later.classes, later.sizes) == (("fair", "y"), {"train": 31})
    assert codes(record(workspace, later).notes) == ["step-repeated", "step-repeated", "step-not-carried"]


def test_a_load_that_was_cut_short_is_finished_by_the_next(workspace, load, monkeypatch):
    decide(workspace, load(ROWS), *EDITS)
    with monkeypatch.context() as patched:
        patched.setattr(versions, "with_carried_split", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load([*ROWS, NEW])
    later = load([*ROWS, NEW])
    assert (record(workspace, later).number, cells(later, "label")["C-3"]) == (2, "x")


@pytest.mark.parametrize(
    "damaged", ["sources/{id}/rows.parquet", "sources/{id}/source.json", "corpora/{fp}/provenance.parquet"]
)
def test_loading_a_damaged_version_again_mends_it_with_its_edits(workspace, load, damaged):
    decide(workspace, load(ROWS), *EDITS)
    source = load([NEW, *ROWS]).provenance.source
    (workspace.root / damaged.format(id=source.id, fp=source.fingerprint)).write_text("{")
    later = load([NEW, *ROWS])
    assert (record(workspace, later).number, cells(later, "label")["C-3"]) == (2, "x")
    assert len(lineages(workspace)) == 1


def test_only_a_file_with_most_of_a_corpus_is_taken_for_its_next_version(workspace, read, load):
    load(ROWS)
    reworded = [(name, text.removesuffix(" By Acme"), label) for name, text, label in ROWS]
    others = [(name, f"unlike{name} any", label) for name, _, label in ROWS]
    found = [likely_destination(workspace, read(rows)).lineage for rows in (reworded, others, ROWS[:5])]
    assert list(map(bool, found)) == [True, False, False]
    store_version(workspace, read([*ROWS, NEW]), None)
    assert len(lineages(workspace)) == 2
    with refused("already-stored"):
        store_version(workspace, read([*ROWS, NEW]), lineages(workspace)[1].id)


def test_equal_rows_in_another_file_replace_the_name_and_file_of_every_copy(workspace, read, load):
    copy = workspace.store(Splitter().apply(load(ROWS)))
    before = cells(workspace.corpus(copy), "key")
    again = read(ROWS, "march.csv")
    assert replacement_note(workspace, again, likely_destination(workspace, again)).code == "replaces-stored"
    load(ROWS, name="march.csv")
    moved = workspace.corpus(copy)
    assert (moved.name, list(moved.provenance.source.files), cells(moved, "key")) == ("march", ["march.csv"], before)


def test_the_list_has_versions_newest_first_and_only_the_last_edited_copy(workspace, load):
    first = load(ROWS)
    edited = []
    for edit in EDITS:
        decide(workspace, first, edit)
        edited.append(workspace.store(with_edits(workspace, first).corpus))
    later = load([*ROWS, NEW])
    order = [later.fingerprint, later.provenance.source.fingerprint, edited[2], first.fingerprint]
    assert list(titles(lineages(workspace), set)) == order
    rename_corpus(workspace, first.fingerprint, " Our  clauses ")
    lines = titles(lineages(workspace), lambda: {edited[0]})
    assert list(lines) == [*order, edited[0]]
    assert [line.split(" · ")[:2] for line in lines.values()] == [["Our clauses", f"version {n}"] for n in "22111"]
    with refused("invalid-name"):
        rename_corpus(workspace, first.fingerprint, " ")


def test_deleting_a_corpus_takes_its_files_log_and_only_the_runs_agreed_to(workspace, load):
    other = workspace.store(
        dataclasses.replace(load([(*row[:1], f"{row[0]} z", row[2]) for row in ROWS]), name="other")
    )
    first = load(ROWS)
    decide(workspace, first, *EDITS)
    run = stored_run(workspace, load([*ROWS, NEW]))
    with refused("corpus-in-use"):
        delete_corpus(workspace, first.fingerprint)
    with refused("corpus-changed"):
        delete_corpus(workspace, first.fingerprint, runs=[run.id], shown=[first.fingerprint])
    assert "week.csv" in Deletion.of(workspace, first.fingerprint, "corpus").warning(workspace)
    delete_corpus(workspace, first.fingerprint, runs=[run.id])
    assert (workspace.fingerprints(), workspace.runs(), len(workspace.sources.ids())) == ([other], [], 1)
    assert not [path for path in workspace.root.rglob("*") if path.is_file() and b"Acme" in path.read_bytes()]
    for write in (lambda: decide(workspace, first, *EDITS), lambda: delete_corpus(workspace, first.fingerprint)):
        with refused("corpus-deleted"):
            write()


def test_deleting_a_version_or_a_copy_keeps_the_rest_whole(workspace, read, load):
    first = load(ROWS)
    split = workspace.corpus(workspace.store(Splitter().apply(first)))
    removal = decide(workspace, split, Edit(2, "removed"))
    edited = workspace.store(with_edits(workspace, split).corpus)
    later = load([*ROWS, NEW])
    assert Deletion.of(workspace, split.fingerprint, "copy").fingerprints == {split.fingerprint, edited}
    delete_corpus(workspace, first.fingerprint, "version")
    assert [version.number for version in lineages(workspace)[0].versions] == [2]
    EditLog.of(workspace, later).undo("Ann", action=removal)
    assert "C-6" in cells(with_edits(workspace, later).corpus, "text")
    store_version(workspace, read(ROWS), None)
    assert len(lineages(workspace)) == 2


@pytest.mark.parametrize(
    "release", sorted((Path(__file__).parents[1] / "stored").glob("release-[1-4]")), ids=lambda path: path.name
)
def test_a_workspace_of_format_1_is_listed_alike_before_and_after_it_is_opened(tmp_path, release):
    root = next(release.rglob("corpora")).parent
    workspace = Workspace(shutil.copytree(root, tmp_path / "old"))
    before = titles(lineages(workspace), set)
    for fingerprint in before:
        workspace.corpus(fingerprint)
    assert titles(lineages(workspace), set) == before
    assert sorted(before) == sorted(workspace.fingerprints())
