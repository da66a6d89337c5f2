"""A run names models and files, and a server opens only those that its owner allows."""

import pytest
from streamlit.testing.v1 import AppTest

from pages.widgets import run_card, visitor
from pyhighlights_core.hosting.policy import SHORT_LIST, Policy
from pyhighlights_core.runs.archive import export_run, import_archive
from pyhighlights_core.runs.kinds import KINDS
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.store import Workspace
from tests.helpers import refused

NAMING = {
    "encoder": lambda name: {"settings": {"encoder": name}},
    "embeddings": lambda name: {"settings": {"encoder": "gru", "embeddings": name}},
    "zero-shot": lambda name: {"kind": "zero-shot", "model": name},
    "explained": lambda name: {"kind": "explained", "model": name},
    "risk": lambda name: {"kind": "risk", "model": name},
    "retrieval": lambda name: {"kind": "retrieval", "model": name},
}


def manifest(**fields):
    usual = {"name": "run", "created": 1, "corpus": None, "corpus_name": "", "classes": (), "model": "fr"}
    return Manifest(**usual | {"seeds": (0,), "settings": {}} | fields)


@pytest.fixture
def data(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIGHLIGHTS_NO_LOGIN", "1")
    monkeypatch.setenv("HIGHLIGHTS_FOLDERS", str(folder))
    return folder


@pytest.mark.parametrize("naming", NAMING.values(), ids=NAMING)
def test_only_the_hub_and_paths_that_are_themselves_in_a_named_folder_pass(data, naming):
    policy = Policy.read({})
    for name in ("owner/name", str(data / "not-there-yet")):
        policy.check_run(manifest(**naming(name)), data.parent / "vectors")
    # The worker finds pyhighlights_core in its own folder.
    for name in ("./a", "a/b/c", "~/a", "pyhighlights_core", f"{data}-private", f"{data}/a/../b", f"{data}/.. "):
        with refused("outside-folders"):
            policy.check_run(manifest(**naming(name)), data.parent / "vectors")


def test_word_vectors_are_a_path_and_other_texts_are_not(data):
    def check(**fields):
        Policy.read({}).check_run(manifest(**fields), data.parent / "vectors")

    check(kind="zero-shot", model="owner/name", settings={"prompt": "/"}, inputs={"queries": [["a", "."]]})
    check(kind="risk", model="/served/model", settings={"endpoint": "http://127.0.0.1/v1"})
    check(settings={"embeddings": str(data.parent / "vectors" / "ab.txt")}, inputs={"vectors_file": "ab.txt"})
    with refused("outside-folders"):
        check(settings={"embeddings": "glove.txt"}, inputs={"vectors_file": "glove.txt"})


def test_the_demo_loads_its_short_list_alone(tmp_path):
    Policy("demo").check_run(manifest(kind="explained", model=SHORT_LIST["classifier"][0]), tmp_path)
    Policy("demo").check_run(manifest(kind="explained", model="Pipeline", settings={"function": True}), tmp_path)
    with refused("model-not-allowed"):
        Policy("demo").check_run(manifest(kind="explained", model="owner/name"), tmp_path)
    Policy("demo").check_run(manifest(kind="zero-shot", model=SHORT_LIST["nli"][0]), tmp_path)
    with refused("model-not-allowed"):
        Policy("demo").check_run(manifest(kind="zero-shot", model="owner/name"), tmp_path)


@pytest.mark.parametrize("mode", ["demo", "team", "open"])
def test_a_kind_whose_models_are_not_listed_is_refused(mode, tmp_path):
    unlisted = manifest().model_copy(update={"kind": "translation"})
    with refused("wrong-run-kind", '"translation"'):
        Policy(mode).check_run(unlisted, tmp_path)
    Policy("personal").check_run(unlisted, tmp_path)
    for kind in KINDS:
        Policy(mode).check_run(manifest(kind=kind, model=""), tmp_path)


def test_an_archive_with_a_relative_path_is_not_imported(data, workspace, tmp_path):
    run = Workspace(tmp_path / "other").create_run(manifest(settings={"encoder": "./model"}))
    run.log("cancelled")
    with refused("outside-folders", "run.zip", "./model"):
        import_archive(export_run(run, tmp_path / "run.zip"), workspace, visitor.allow_run)
    assert not workspace.runs()


def card():
    from pages.widgets import plain, run_card, visitor

    with plain.showing_errors():
        run_card.heading(visitor.workspace().runs()[0])


@pytest.mark.parametrize(("encoder", "asked"), [("gru", [3, "resumed"]), ("./model", [])])
def test_resume_asks_first_and_counts_every_seed(data, workspace, monkeypatch, encoder, asked):
    calls = []
    monkeypatch.setattr(visitor, "allow_work", lambda runs: calls.append(runs))
    monkeypatch.setattr(run_card, "resume_run", lambda run, secrets: calls.append("resumed"))
    workspace.create_run(manifest(seeds=(0, 1, 2), settings={"encoder": encoder})).log("cancelled")
    app = AppTest.from_function(card, default_timeout=120).run().button[0].click().run()
    assert (calls, bool(app.error)) == (asked, not asked)
