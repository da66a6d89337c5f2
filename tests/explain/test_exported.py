"""A model alone, as one file."""

import gc
import json
import os
import pickle
import subprocess
import sys
import tempfile
import zipfile

import pandas as pd
import pytest

from pyhighlights_core import (
    explain_model,
    export_model,
    export_run,
    import_run,
    load_model,
    predict_texts,
    start_training,
    start_zero_shot,
)
from pyhighlights_core.explain.exported import contents
from pyhighlights_core.runs.store import Workspace
from tests.app_server import ROOT
from tests.explain.models import films, tiny_classifier
from tests.helpers import refused
from tests.training.reviews import reviews, trained

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("worker_in_this_process")]

TEXTS = pd.Series(["the room was great on day 3", "", "an unseen word"], index=[7, 3, 5])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    found = trained(Workspace(tmp_path_factory.mktemp("trained")), seeds=(0, 1), epochs=1)
    found.revise(comment="the food was awful")
    return found


def test_a_trained_model_answers_alike_with_no_workspace_and_no_streamlit(run, tmp_path):
    program = (
        "import sys; from pyhighlights_core import load_model; model = load_model(sys.argv[1]);"
        "print(model.predict(sys.argv[2:]).to_json()); assert 'streamlit' not in sys.modules"
    )
    command = [sys.executable, "-c", program, export_model(run, tmp_path / "model.zip", seed=1), *TEXTS]
    environment = os.environ | {"HIGHLIGHTS_HOME": str(tmp_path / "home")}
    printed = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert json.loads(printed) == json.loads(predict_texts(run, list(TEXTS), seed=1).to_json())
    assert not (tmp_path / "home").exists()


def test_the_file_holds_no_text_and_the_command_says_what_it_holds(run, tmp_path, highlights, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_HOME", str(run.workspace_root))
    said = highlights("archive", run.id, "--model-only", "--out", tmp_path / "model.zip").stdout
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    assert sorted(held) == ["README.txt", "model.json", "model.safetensors"]
    assert not any(phrase in data for data in held.values() for phrase in (b"was awful", b"on day"))
    assert "vocabulary" in said and b"vocabulary" in held["README.txt"]


def test_a_model_over_pretrained_word_vectors_answers_alike(workspace, tmp_path, hub_model):
    settings = {"epochs": 1, "baselines": False, "word_encoder": hub_model("sentence-transformers/all-MiniLM-L6-v2")}
    made = start_training(reviews(), settings=settings).wait()
    model = load_model(export_model(made, tmp_path / "model.zip"))
    pd.testing.assert_frame_equal(model.predict(TEXTS), predict_texts(made, TEXTS))
    assert "all-MiniLM-L6-v2" in contents(made) and "phrases of up to three words" in contents(made)


@pytest.mark.parametrize("kind", ["explained", "zero-shot"])
def test_a_pretrained_model_is_named_and_answers_alike(tmp_path, monkeypatch, kind):
    if kind == "explained":
        made = explain_model(films(), tiny_classifier(tmp_path / "tiny"))
    else:
        folder = tiny_classifier(tmp_path / "tiny", labels=["contradiction", "entailment", "neutral"])
        (made,) = start_zero_shot(films(), models=folder)
    path, expected = export_model(made.wait(), tmp_path / "model.zip"), predict_texts(made, TEXTS)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model = load_model(path)
    pd.testing.assert_frame_equal(model.predict(TEXTS), expected, atol=1e-4)
    assert model.classes == ("neg", "pos")
    del model
    gc.collect()
    assert sorted(one.name for one in tmp_path.iterdir()) == ["model.zip", "tiny"]


def test_each_kind_of_file_is_sent_to_the_call_that_opens_it(run, tmp_path):
    with refused("foreign-file", "import_run"):
        load_model(export_run(run, tmp_path / "run.zip"))
    with refused("foreign-file", "load_model"):
        import_run(export_model(run, tmp_path / "model.zip"))
    with refused("missing-file"):
        load_model(tmp_path / "none.zip")
    with refused("unknown-seed"):
        export_model(run, tmp_path / "other.zip", seed=5)
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({}))
    with refused("foreign-file", "model.pkl"):
        load_model(tmp_path / "model.pkl")


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("model.safetensors", pickle.dumps({}), "damaged-file"),
        ("model.safetensors", None, "damaged-file"),
        ("model.json", b'{"format": 1}', "damaged-file"),
        ("model.json", b'{"format": 999}', "newer-format"),
    ],
)
def test_a_damaged_file_is_named(run, tmp_path, name, content, code):
    with zipfile.ZipFile(export_model(run, tmp_path / "whole.zip")) as whole:
        held = {one: whole.read(one) for one in whole.namelist()} | {name: content}
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for one, data in held.items():
            if data is not None:
                damaged.writestr(one, data)
    with refused(code, "damaged.zip") as caught:
        load_model(tmp_path / "damaged.zip")
    assert "highlights-model-" not in str(caught.value)
