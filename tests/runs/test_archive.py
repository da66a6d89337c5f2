import io
import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from pyhighlights_core.datasets import builtin
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.runs.archive import export_run, import_run
from pyhighlights_core.runs.deletion import delete_run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import FORMAT, write_json
from pyhighlights_core.workspace.shortcut_judgements import load_judgements
from tests.helpers import refused
from tests.results.runs import reviews, scored_run

pytestmark = pytest.mark.slow


@pytest.fixture
def elsewhere(tmp_path):
    return Workspace(tmp_path / "elsewhere")


def test_a_run_arrives_whole_and_only_once(workspace, elsewhere, highlights, tmp_path, monkeypatch):
    corpus = builtin("demo")
    run = scored_run(workspace, corpus)
    run.revise(name="Größe / best", comment="Keep")
    # An empty model whose header is 0x0280 bytes long, so that it begins as a pickle does.
    run.model_path(0).write_bytes((0x0280).to_bytes(8, "little") + b"{}".ljust(0x0280))
    (run.folder / "worker.log").write_text("private")
    write_json(workspace.root / "marks" / f"{corpus.origin}.json", {"marks": {"words:x": "artefact"}})
    path = json.loads(highlights("archive", run.id, "--out", tmp_path, "--json").stdout)["path"]

    monkeypatch.setenv("HIGHLIGHTS_HOME", str(elsewhere.root))
    for _ in range(2):
        assert json.loads(highlights("import", path, "--json").stdout)["run"] == run.id
    again = " ".join(highlights("import", path, "--name", "other").stdout.split())
    assert "Nothing was changed" in again and "Imported" not in again
    (copy,) = elsewhere.runs()
    assert (copy.state, copy.manifest, copy.metrics()) == ("finished", run.manifest, run.metrics())
    assert read_predictions(copy).equals(read_predictions(run))
    assert copy.model_path(0).read_bytes() == run.model_path(0).read_bytes()
    assert not (copy.folder / "worker.log").exists()
    assert load_judgements(elsewhere, copy.corpus()) == {"words:x": "artefact"}


def test_the_runs_of_the_first_release_travel(workspace, elsewhere, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "release-1", workspace.root, dirs_exist_ok=True)
    run = workspace.runs()[0]
    assert import_run(export_run(run, tmp_path / "old.zip"), elsewhere).metrics() == run.metrics()


def test_another_run_of_the_same_id_is_not_overwritten(workspace, tmp_path):
    run = scored_run(workspace, reviews())
    path = export_run(run, tmp_path / "run.zip")
    run.store_seed(0, None, {"test": {"f1": 0.1}}, {})
    assert import_run(path).id == f"{run.id}-2"
    assert run.metrics()["test"]["f1"]["mean"] == 0.1


def newer(content):
    return content.replace(b'"format": %d' % FORMAT, b'"format": %d' % (FORMAT + 1))


def with_column(**columns):
    return lambda content: pd.read_parquet(io.BytesIO(content)).assign(**columns).to_parquet()


@pytest.mark.parametrize(
    ("member", "change", "code", "fact"),
    [
        ("archive.json", newer, "newer-format", "archive.json"),
        ("manifest.json", newer, "newer-format", "manifest.json"),
        ("results.json", newer, "newer-format", "results.json"),
        ("events.jsonl", newer, "newer-format", "events.jsonl"),
        ("receipt.json", newer, "newer-format", "receipt.json"),
        ("archive.json", lambda _: None, "foreign-file", "archive.json"),
        ("test.parquet", lambda _: None, "damaged-file", "test.parquet"),
        ("test.parquet", with_column(label=0), "damaged-file", "Its corpus"),
        ("seed=0.parquet", with_column(predicted=7), "damaged-file", "seed 0"),
        ("seed=0.parquet", lambda content: content[:-20], "damaged-file", "seed=0.parquet"),
        ("results.json", lambda content: content.replace(b"1.0", b'"one"'), "damaged-file", "scores"),
        ("../outside.txt", None, "unsafe-path", "outside.txt"),
        ("runs/model.pkl", None, "pickle-refused", "model.pkl"),
    ],
)
def test_a_bad_archive_is_refused_and_changes_nothing(workspace, elsewhere, tmp_path, member, change, code, fact):
    with zipfile.ZipFile(export_run(scored_run(workspace, reviews(2)), tmp_path / "good.zip")) as good:
        files = {name: good.read(name) for name in good.namelist()}
    files |= {name: change(files[name]) for name in files if name.endswith(member)} if change else {member: b"x"}
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name, content in files.items():
            if content is not None:
                bad.writestr(name, content)
    with refused(code, fact):
        import_run(tmp_path / "bad.zip", elsewhere)
    assert not list(elsewhere.root.iterdir())


def test_deleting_keeps_the_corpus_and_refuses_a_live_run(workspace, tmp_path):
    run, other = (scored_run(workspace, reviews(), name=name) for name in ("one", "other"))
    delete_run(run)
    assert [path.name for path in (workspace.root / "runs").iterdir()] == ["other"]
    assert len(read_predictions(other)) == 20
    other.reopen()
    for attempt in (delete_run, lambda run: export_run(run, tmp_path / "run.zip")):
        with refused("run-active", other.id):
            attempt(other)
