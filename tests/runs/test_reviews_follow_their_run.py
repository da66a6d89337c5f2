"""Verdicts and corrections through Export, Delete and Import."""

import json
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing

import pytest

from pyhighlights_core import Verdicts, Workspace, delete_run, export_run, import_run
from pyhighlights_core.review.in_progress import Address, Claims, Drafts
from pyhighlights_core.runs.archive import import_archive
from pyhighlights_core.runs.deletion import deletion_warning
from pyhighlights_core.runs.run import Run
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import with_edits
from tests.helpers import refused, stored_run
from tests.results.runs import reviews


@pytest.fixture
def store(workspace):
    return Verdicts(workspace)


@pytest.fixture
def run(workspace, store):
    run = stored_run(workspace, reviews())
    store.judge(run, 0, "test", 0, "Ann", "right", sampled=True)
    store.note(run, 0, "test", 0, "Ann", "好")
    store.judge(run, 0, "test", 1, "Ann", "wrong label")
    store.judge(run, 0, "test", 1, "Bob", "partly")
    store.correct_label(run, 0, "test", 1, "Ann", 1)
    store.correct_words(run, 0, "train", 0, "Bob", [])
    return run


@pytest.fixture
def archive(run, tmp_path):
    return export_run(run, tmp_path / "run.zip")


@pytest.fixture
def elsewhere(tmp_path):
    return Workspace(tmp_path / "elsewhere")


def said(run):
    store = Verdicts(Workspace(run.workspace_root))
    return store.of(run).to_numpy().tolist(), store.corrections(run).to_numpy().tolist()


def rows_about(store, run):
    with closing(sqlite3.connect(store.path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%run TEXT%'")]
        return [row for name in tables for row in database.execute(f"SELECT * FROM {name} WHERE run = ?", [run.id])]


def rewritten(archive, change):
    with zipfile.ZipFile(archive) as file:
        members = {name: file.read(name) for name in file.namelist()}
    reviews = change(json.loads(members.pop("reviews.json")))
    with zipfile.ZipFile(archive, "w") as file:
        for name, content in (members | ({"reviews.json": json.dumps(reviews)} if reviews else {})).items():
            file.writestr(name, content)
    return archive


def test_an_archive_carries_them_once(run, archive, elsewhere):
    before = said(run)
    assert [len(rows) for rows in before] == [3, 2]
    delete_run(run)
    for workspace in Workspace(), elsewhere:
        assert said(import_run(archive, workspace)) == said(import_run(archive, workspace)) == before


def test_the_later_decision_wins_and_the_command_says_what_came(run, store, archive, elsewhere, highlights, tmp_path):
    copy, theirs = import_run(archive, elsewhere), Verdicts(elsewhere)
    for sample_id in 0, 1, 2:
        theirs.judge(copy, 0, "test", sample_id, "ANN", "wrong")
    store.judge(run, 0, "test", 1, "Ann", None)
    store.correct_label(run, 0, "test", 1, "Ann", None)
    back = export_run(copy, tmp_path / "back.zip")
    assert "It brought 2 verdicts." in " ".join(highlights("import", back).stdout.split())
    assert "Nothing was changed" in " ".join(highlights("import", back).stdout.split())
    assert store.of(run)[["sample_id", "reviewer", "verdict", "note"]].to_numpy().tolist() == [
        [1, "Bob", "partly", ""],
        [0, "Ann", "wrong", "好"],
        [2, "Ann", "wrong", ""],
    ]
    assert store.corrections(run)["reviewer"].tolist() == ["Bob"]


def test_an_import_brings_only_the_fields_that_were_changed_later(run, store, archive, elsewhere, tmp_path):
    copy, laptop = import_run(archive, elsewhere), Verdicts(elsewhere)
    store.judge(run, 0, "test", 0, "Ann", "wrong")
    store.correct_label(run, 0, "test", 1, "Ann", None)
    laptop.note(copy, 0, "test", 0, "Ann", "later")
    laptop.correct_words(copy, 0, "test", 1, "Ann", [2])
    # And the other way round, which must end the same.
    there, back = export_run(run, tmp_path / "there.zip"), export_run(copy, tmp_path / "back.zip")
    for _ in range(2):
        assert said(import_run(back)) == said(import_run(there, elsewhere))
        assert store.of(run)[["verdict", "note", "sampled"]].iloc[-1].tolist() == ["wrong", "later", True]
        assert store.corrections(run, split="test")[["selected", "label"]].to_numpy().tolist() == [[[2], None]]


def test_an_import_brings_what_was_taken_back(workspace, run, store, archive, elsewhere, tmp_path):
    copy, laptop = import_run(archive, elsewhere), Verdicts(elsewhere)
    laptop.correct_label(copy, 0, "test", 1, "Ann", None)
    laptop.judge(copy, 0, "test", 1, "Bob", None)
    laptop.note(copy, 0, "test", 0, "Ann", "")
    back = export_run(copy, tmp_path / "back.zip")
    for path, changed in (back, (2, 1)), (back, (0, 0)), (archive, (0, 0)):
        imported = import_archive(path, workspace)
        assert (imported.verdicts, imported.corrections) == changed
        assert said(run) == said(copy)
    assert store.corrections(run, split="test").empty


def test_what_an_earlier_release_writes_meanwhile_beats_an_older_archive(run, store, archive, elsewhere, tmp_path):
    copy = import_run(archive, elsewhere)
    Verdicts(elsewhere).judge(copy, 0, "test", 0, "Ann", "partly")
    with closing(sqlite3.connect(store.path)) as database, database:
        database.execute("UPDATE verdicts SET verdict = 'wrong', time = ? WHERE sample_id = 0", [time.time()])
    import_run(export_run(copy, tmp_path / "back.zip"))
    assert store.of(run)[["sample_id", "verdict", "note"]].iloc[-1].tolist() == [0, "wrong", "好"]


def test_an_archive_of_the_last_release_has_none(archive, elsewhere):
    assert said(import_run(rewritten(archive, lambda _: None), elsewhere)) == ([], [])


@pytest.mark.parametrize(
    ("table", "change", "code"),
    [
        ("corrections", {"label": 2}, "unknown-class"),
        ("corrections", {"selected": [6]}, "unknown-word"),
        ("corrections", {"seed": 2**70}, "damaged-file"),
        ("verdicts", {"sample_id": 20}, "unknown-text"),
        ("verdicts", {"split": "../test"}, "missing-split"),
        ("verdicts", {"seed": 1}, "unknown-seed"),
        ("verdicts", {"verdict": "fine"}, "unknown-verdict"),
        ("verdicts", {"reviewer": " "}, "damaged-file"),
        ("verdicts", {"note": "\ud800"}, "damaged-file"),
        ("corrections", {"label_time": "now"}, "damaged-file"),
        ("verdicts", {"time": float("nan")}, "damaged-file"),
    ],
)
def test_a_bad_row_refuses_the_archive(archive, elsewhere, table, change, code):
    rewritten(archive, lambda reviews: reviews | {table: [reviews[table][0] | change]})
    with refused(code, archive.name):
        import_run(archive, elsewhere)
    assert not list(elsewhere.root.iterdir())


def test_deleting_says_whose_verdicts_go(run):
    assert deletion_warning(run) == (
        "Its scores, predictions, models and unsaved clicks are deleted for good. "
        "So are 3 verdicts: 2 by Ann and 1 by Bob. "
        "So is 1 note: 1 by Ann. Its corpus stays, with 2 corrections that any other run on it will show."
    )


@pytest.mark.parametrize("manifest_is_damaged", [False, True])
def test_deleting_leaves_no_orphan_and_the_corrections_to_the_corpus(workspace, run, store, manifest_is_damaged):
    corrections = said(run)[1]
    Drafts(run, "Ann", "browser").save_draft(Address(0, "test", 0), [1])
    Claims(run, 0, "test", "Ann", "tab").claim_text(lambda held: 0)
    if manifest_is_damaged:
        (run.folder / "manifest.json").write_text("{")
    delete_run(Run(run.folder))
    for write, value in (store.judge, "right"), (store.note, "a"), (store.correct_words, [0]), (store.correct_label, 0):
        with refused("run-deleted"):
            write(run, 0, "test", 0, "Ann", value)
    assert not rows_about(store, run) and not run.folder.exists()

    one, other = (stored_run(workspace, reviews(), name=name) for name in ("one", "other"))
    assert said(one) == ([], corrections)
    store.correct_label(one, 0, "test", 1, "Ann", None)
    assert store.corrections(other)["reviewer"].tolist() == ["Bob"]


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda content: b"not a database" * 20, "unusable-database"),
        (lambda content: content[:4096].ljust(len(content), b"x"), "unusable-database"),
        (lambda content: content[:60] + (99).to_bytes(4) + content[64:], "newer-format"),
    ],
    ids=["foreign", "damaged tables", "user_version 99"],
)
def test_with_an_unusable_database_nothing_is_deleted(run, store, damage, code):
    store.path.write_bytes(content := damage(store.path.read_bytes()))
    with refused(code, "reviews.sqlite"):
        delete_run(run)
    assert (run.state, store.path.read_bytes()) == ("finished", content)


def corrected(run):
    return Verdicts(Workspace(run.workspace_root)).corrections(run)[["selected", "label"]].to_numpy().tolist()


def test_a_runs_own_correction_wins_and_the_corpus_only_fills_gaps(workspace, store):
    live, deleted, other = (stored_run(workspace, reviews(), name=name) for name in ("live", "deleted", "other"))
    store.correct_words(live, 0, "test", 1, "Ann", [1])
    store.correct_words(deleted, 0, "test", 1, "Ann", [4])
    store.correct_label(deleted, 0, "test", 1, "Ann", 1)
    delete_run(deleted)
    assert (corrected(live), corrected(other)) == ([[[1], 1]], [[[4], 1]])
    store.correct_label(live, 0, "test", 1, "Ann", None)
    assert (corrected(live), corrected(other)) == ([[[1], None]], [[[4], None]])
    store.correct_words(live, 0, "test", 1, "Ann", [2])
    assert (corrected(live), corrected(other)) == ([[[2], None]], [[[4], None]])
    store.correct_words(live, 0, "test", 1, "Ann", None)
    assert (corrected(live), corrected(other)) == ([], [[[4], None]])
    delete_run(live)
    assert corrected(other) == [[[4], None]]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_deleted_runs_the_later_correction_stays(workspace, store, order):
    runs = [stored_run(workspace, reviews(), name=name) for name in "abc"]
    for run, selected in zip(runs, ([1], [2], None), strict=True):
        store.correct_words(run, 0, "test", 1, "Ann", selected)
    for run in runs[::order]:
        delete_run(run)
    assert corrected(stored_run(workspace, reviews())) == [[[2], None]]


def test_corrections_of_two_deleted_runs_are_joined(workspace, run, store):
    other = stored_run(workspace, reviews(), name="other")
    store.correct_words(other, 0, "test", 1, "ann", [2])
    delete_run(other)
    delete_run(run)
    found = store.corrections(stored_run(workspace, reviews()), split="test")
    assert found[["reviewer", "selected", "label"]].to_numpy().tolist() == [["Ann", [2], 1]]


@pytest.mark.parametrize("remove", [delete_run, lambda run: shutil.rmtree(run.folder)])
def test_a_run_on_another_corpus_that_takes_the_id_inherits_nothing(workspace, run, elsewhere, tmp_path, remove):
    stranger = stored_run(elsewhere, reviews(4))
    folder = stranger.folder.rename(stranger.folder.with_name(run.folder.name))
    corrections = said(run)[1]
    remove(run)
    heir = import_run(export_run(Run(folder), tmp_path / "stranger.zip"))
    assert (heir.id, said(heir)) == (run.id, ([], []))
    assert said(stored_run(workspace, reviews(), name="later"))[1] == corrections


@pytest.mark.parametrize("place", ["audit", "review"])
def test_an_older_archive_overrules_no_later_decision_in_the_log(archive, elsewhere, place):
    other = stored_run(elsewhere, reviews(), name="other")
    log, key = EditLog.of(elsewhere, other.corpus()), other.corpus().provenance.key("test", 1)
    log.append([Edit(key, "label", "neg", "neg")], "Ann" if place == "review" else "Lead", place)
    assert corrected(import_run(archive, elsewhere))[0] == [None, 1]
    assert log.decisions().value(key, "label") == "neg"


def test_the_log_has_them_after_deleting_and_not_after_forgetting(workspace, run, store):
    other, corpus = stored_run(workspace, reviews(), name="other"), run.corpus()
    store.correct_label(other, 0, "test", 0, "Ann", 0)
    store.forget(other)
    delete_run(run)
    assert with_edits(workspace, corpus).corpus.splits["test"]["label"].tolist()[:2] == [1, 1]
