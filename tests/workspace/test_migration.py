"""The corrections of format 1 on their way into the edit log."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from pyhighlights_core import Verdicts, Workspace, delete_run, fix_corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.storage import FORMAT
from pyhighlights_core.workspace.database import Database
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import with_edits
from pyhighlights_core.workspace.listing import lineages
from pyhighlights_core.workspace.migrations import MIGRATIONS
from tests.helpers import corpus_of, refused, stored_run

STORED = sorted(Path(__file__).parents[1].glob("stored/release-[1-4]"))
CORPUS = corpus_of(train=[("a good film", "pos"), ("a dull plot", "neg"), ("so so", "neg")])
# It stops after the migration's last write, with the transaction open, until it reads a line.
MIGRATING = """
import sys
from pathlib import Path
from pyhighlights_core.workspace import database
migrate = database.MIGRATIONS[1]
def paused(connection, root):
    connection.execute("PRAGMA cache_size = 1")
    migrate(connection, root)
    print("migrated", flush=True)
    sys.stdin.readline()
database.MIGRATIONS[1] = paused
with database.Database(Path(sys.argv[1])).connect():
    pass
"""


def select(workspace, query):
    with closing(sqlite3.connect(workspace.root / "reviews.sqlite")) as database:
        return database.execute(query).fetchall()


def in_format_1(workspace, *rows):
    """Each row is run, sample_id, reviewer, selected, label, time, selected_time and label_time."""
    with closing(sqlite3.connect(workspace.root / "reviews.sqlite")) as database, database:
        MIGRATIONS[0](database, workspace.root)
        database.execute("PRAGMA user_version = 1")
        database.executemany("INSERT INTO corrections VALUES (?, 'train', ?, ?, ?, ?, 0, ?, ?, ?)", rows)


def corrections(run):
    found = Verdicts(Workspace(run.workspace_root)).corrections(run)
    return found[["sample_id", "reviewer", "selected", "label", "time"]].to_numpy().tolist()


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_released_workspace_has_its_corrections_in_the_log(stored, tmp_path):
    workspace = Workspace(shutil.copytree(stored, tmp_path / "copy"))
    query = "SELECT run, split, sample_id, reviewer, time FROM corrections"
    earlier = select(workspace, query) if (stored / "reviews.sqlite").exists() else []
    runs = [run for run in workspace.runs() if run.manifest.corpus]
    found = {run.id: Verdicts(workspace).corrections(run).to_numpy().tolist() for run in runs}
    assert runs and sum(map(len, found.values())) == len(earlier)
    for run_id, split, sample_id, reviewer, time in earlier:
        assert found[run_id] == [[split, sample_id, reviewer, [3], None, 0, time]]
        corpus = workspace.run(run_id).corpus()
        (entry,) = EditLog.of(workspace, corpus).decisions().entries
        assert (entry.author, entry.time, entry.place) == (reviewer, time, "review")
        mask = with_edits(workspace, corpus).corpus.splits[split]["highlights"][sample_id]
        assert [word for word, flag in enumerate(mask) if flag] == [3]


def test_a_workspace_of_format_2_keeps_its_versions_its_log_and_its_files(tmp_path):
    workspace = Workspace(shutil.copytree(STORED[0].with_name("release-5"), tmp_path / "copy"))
    (lineage,) = lineages(workspace)
    assert [version.number for version in lineage.versions] == [2, 1]
    fixed = fix_corpus(workspace.corpus(lineage.versions[0].content), workspace=workspace)
    assert fixed.data.decode().splitlines()[2:4] == [
        "G-3,the room was great on day 1,neg,train,",
        "G-9,the room was great on day 3,pos,train,",
    ]


def test_a_workspace_of_version_0_6_keeps_its_kinds_of_corpus_and_its_probes(tmp_path):
    workspace = Workspace(shutil.copytree(STORED[0].with_name("release-6"), tmp_path / "copy"))
    corpora = {record.name: workspace.corpus(record.fingerprint) for record in workspace.corpora()}
    assert (corpora["generated"].parts, corpora["generated"].is_pair) == (("premise", "hypothesis"), True)
    assert (corpora["generated-sets-delay"].classes, corpora["generated-unlabelled"].classes) == (("no", "yes"), ())
    assert label_names(corpora["generated-sets"]) == ("delay", "staff")
    assert "awful" in [probe.feature for probe in read_probes(workspace.run("generated-fr"))]


def test_each_kind_of_row_is_placed_or_kept(workspace):
    run, other = (stored_run(workspace, CORPUS, name=name) for name in ("run", "other"))
    deleted = f"corpus:{CORPUS.fingerprint}"
    in_format_1(
        workspace,
        (deleted, 0, "Ann", "[1]", 0, 2.0, 1.0, 2.0),
        (run.id, 0, "ANN", None, None, 3.0, 3.0, None),
        (run.id, 1, "Bob", "[2]", 9, 4.0, None, None),
        (other.id, 1, "Bob", "[1]", None, 5.0, 5.0, None),
        (run.id, 99, "Bob", "[0]", None, 6.0, 6.0, None),
        (run.id, 2, "Bob", "[0", None, 7.0, 7.0, None),
        ("gone/1", 0, "Cy", "[0]", None, 8.0, 8.0, None),
        ("corpus:unknown:gone:2", 0, "Cy", "[0]", None, 9.0, 9.0, None),
    )
    assert corrections(run) == [[0, "Ann", None, 0, 3.0], [1, "Bob", [2], None, 4.0]]
    assert corrections(other) == [[0, "Ann", [1], 0, 2.0], [1, "Bob", [1], None, 5.0]]
    assert select(workspace, "SELECT time FROM unplaced_corrections") == [(4,), (6,), (7,), (8,), (9,)]
    train = with_edits(workspace, CORPUS).corpus.splits["train"]
    assert (train["label"].tolist(), train["highlights"].tolist()) == ([0, 0, 0], [[0, 1, 0], [0, 1, 0], None])


@pytest.mark.parametrize("lose", [shutil.rmtree, lambda folder: (folder / "train.parquet").write_text("cut")])
def test_corrections_wait_for_a_corpus_that_is_missing_or_damaged(workspace, lose):
    run, deleted = (stored_run(workspace, CORPUS, name=name) for name in ("run", "deleted"))
    in_format_1(workspace, (run.id, 0, "Ann", None, 0, 1.0, None, 1.0), (deleted.id, 1, "Bob", None, 1, 2.0, None, 2.0))
    lose(workspace.root / "corpora" / CORPUS.fingerprint)
    delete_run(deleted)
    expected = [[0, "Ann", None, 0, 1.0], [1, "Bob", None, 1, 2.0]]
    assert corrections(run) == expected
    workspace.store(CORPUS)
    assert corrections(run) == expected
    assert with_edits(workspace, CORPUS).corpus.splits["train"]["label"].tolist() == [0, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "two at once"])
def test_another_process_in_mid_migration(workspace, monkeypatch, is_killed):
    run = stored_run(workspace, CORPUS)
    in_format_1(workspace, *((run.id, 0, f"Reviewer {at}", "[1]", None, 1.0 + at, None, None) for at in range(200)))
    command = [sys.executable, "-c", MIGRATING, workspace.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "migrated\n"
        if is_killed:
            child.kill()
            child.wait()
            assert select(workspace, "PRAGMA user_version") == [(1,)]
            assert select(workspace, "SELECT count(*) FROM corrections") == [(200,)]
        else:
            # As for a process that read the format just before the other took the lock.
            version, stale = Database._version, iter([1])
            monkeypatch.setattr(Database, "_version", lambda *given: next(stale, None) or version(*given))
            child.stdin.close()
        assert len(corrections(run)) == 200
    assert select(workspace, "SELECT count(*) FROM edits") == [(200,)]
    assert select(workspace, "PRAGMA user_version") == [(FORMAT,)]


def test_a_read_only_workspace_opens_for_reading(tmp_path, monkeypatch):
    workspace = Workspace(shutil.copytree(STORED[-1].with_name("release-4"), tmp_path / "copy"))
    before = {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}

    # File modes would not stop an administrator, as whom tests may run.
    def read_only(connect, path, **options):
        return connect(path) if path == ":memory:" else connect(f"{path.as_uri()}?mode=ro", uri=True, **options)

    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(sqlite3, "connect", partial(read_only, sqlite3.connect))
    monkeypatch.setattr(Path, "mkdir", refuse)
    (run,) = workspace.runs()
    assert Verdicts(workspace).corrections(run)["selected"].tolist() == [[3]]
    assert len(Verdicts(workspace).of(run)) and with_edits(workspace, run.corpus()).corpus.receipt.steps
    with refused("read-only"):
        Verdicts(workspace).correct_words(run, 0, "train", 0, "Ann", [0])
    assert {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()} == before
