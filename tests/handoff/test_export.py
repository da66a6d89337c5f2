import io
import json
import zipfile

import pytest

from pyhighlights_core.handoff.export import task_files, zip_files
from pyhighlights_core.handoff.tasks import RowSelection
from tests.helpers import corpus_of, stored_run

TRAIN = [("fine", "pos"), ("poor", "neg")]
CORPUS = corpus_of(train=TRAIN, test=[("good film", "pos"), ("dull plot", "neg"), ("so so", None)])


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def tasks_in(folder, seed=0):
    return json.loads((folder / f"label-studio-seed={seed}.json").read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "tokenizer", "selected", "spans"),
    [
        ("👩\u200d🔬 says refund denied", "whitespace", [2], [(9, 15, "refund")]),
        ("Dear team,\r\n\r\nrefund  denied", "whitespace", [2, 3], [(14, 20, "refund"), (22, 28, "denied")]),
        ("no no, no", "punctuation", [1, 3], [(3, 5, "no"), (7, 9, "no")]),
        ("aab", "characters", [1, 2], [(1, 2, "a"), (2, 3, "b")]),
        ("nothing kept", "whitespace", [], []),
    ],
)
def test_each_selected_word_is_one_span_in_code_points(
    highlights, workspace, tmp_path, text, tokenizer, selected, spans
):
    corpus = corpus_of(tokenizer, train=TRAIN, test=[(text, "pos")])
    highlights("export", stored_run(workspace, corpus, lambda tokens, seed: selected).id, "--out", tmp_path)
    (task,) = tasks_in(tmp_path)
    *words, choice = (part["value"] for part in task["predictions"][0]["result"])
    assert task["data"]["text"] == text
    assert [(word["start"], word["end"], word["text"]) for word in words] == spans
    assert choice == {"choices": ["pos"]}


def test_merging_joins_only_adjacent_words(highlights, workspace, tmp_path):
    corpus = corpus_of(train=TRAIN, test=[("Dear team,\r\n\r\nrefund  denied", "pos")])
    run = stored_run(workspace, corpus, lambda tokens, seed: [0, 2, 3][: len(tokens)])
    highlights("export", run.id, "--out", tmp_path, "--merge")
    words = [part["value"] for part in tasks_in(tmp_path)[0]["predictions"][0]["result"][:-1]]
    assert [(word["start"], word["end"], word["text"]) for word in words] == [
        (0, 4, "Dear"),
        (14, 28, "refund  denied"),
    ]


def test_one_file_per_seed_beside_the_config(highlights, workspace, tmp_path):
    run = stored_run(workspace, CORPUS, seeds=(0, 7))
    result = highlights("export", "fr", "--out", tmp_path, "--json")
    assert files_in(tmp_path) == ["label-studio-seed=0.json", "label-studio-seed=7.json", "labelling-config.xml"]
    assert [(file["seed"], file["tasks"]) for file in json.loads(result.stdout)["files"]] == [(0, 3), (7, 3)]
    task = tasks_in(tmp_path, 7)[2]
    row = {"label": None, "predicted": "neg", "corpus": CORPUS.fingerprint, "split": "test", "sample_id": 2}
    assert row.items() <= task["data"].items()
    assert [(one["model_version"], one["score"]) for one in task["predictions"]] == [(f"{run.id} seed=7", 0.9)]


@pytest.mark.parametrize(
    ("flags", "texts"),
    [
        (["--only", "neg"], ["dull plot"]),
        (["--only", "neg", "--column", "predicted"], ["dull plot", "so so"]),
        (["--split", "train"], ["fine", "poor"]),
    ],
)
def test_choosing_rows(highlights, workspace, tmp_path, flags, texts):
    highlights("export", stored_run(workspace, CORPUS, seeds=(0, 1)).id, "--out", tmp_path, "--seeds", "1", *flags)
    assert files_in(tmp_path) == ["label-studio-seed=1.json", "labelling-config.xml"]
    assert [task["data"]["text"] for task in tasks_in(tmp_path, 1)] == texts


def test_nothing_to_export_writes_nothing(highlights, workspace, tmp_path):
    run = stored_run(workspace, CORPUS, predicted=lambda row, seed: 0)
    result = highlights("export", run.id, "--out", tmp_path / "out", "--only", "pos", "--column", "predicted")
    assert (result.exit_code, list(tmp_path.iterdir())) == (0, [])
    assert 'No test text is predicted to be "pos".' in result.stderr


@pytest.mark.slow
def test_runs_never_overwrite_each_other(highlights, workspace, tmp_path):
    runs = [stored_run(workspace, CORPUS, name="één"), stored_run(workspace, CORPUS, name="één")]
    highlights("export", *(run.id for run in runs), "--out", tmp_path)
    expected = sorted(
        f"{run.id}/{name}" for run in runs for name in ("label-studio-seed=0.json", "labelling-config.xml")
    )
    assert files_in(tmp_path) == expected
    assert sorted(zipfile.ZipFile(io.BytesIO(zip_files(task_files(runs, RowSelection())))).namelist()) == expected

    assert [highlights("export", run.id, "--out", tmp_path).exit_code for run in (runs[0], *runs)] == [0, 0, 2]
    assert tasks_in(tmp_path)[0]["predictions"][0]["model_version"] == f"{runs[0].id} seed=0"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["export", "fr", "--out", "out", "--only", "spam"], '"spam". Choose "neg" or "pos" (--only).'),
        (["export", "fr", "--out", "taken"], "taken is a file. Name a folder to write into (--out)."),
        (["push", "fr", "--project", " a "], "3 to 50 characters (--project)."),
    ],
)
def test_bad_input(highlights, workspace, tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABEL_STUDIO_URL", "http://studio.invalid")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "unused")
    (tmp_path / "taken").touch()
    stored_run(workspace, CORPUS)
    result = highlights(*arguments)
    assert result.exit_code == 2
    assert expected in result.stderr


def test_the_label_is_ticked_and_never_the_models_class(workspace, highlights, tmp_path):
    highlights("export", stored_run(workspace, CORPUS, predicted=lambda row, seed: 1).id, "--out", tmp_path)
    _, mistaken, task = tasks_in(tmp_path)
    assert mistaken["data"]["predicted"] == "pos"
    assert mistaken["predictions"][0]["result"][-1]["value"] == {"choices": ["neg"]}
    assert [part["type"] for part in task["predictions"][0]["result"]] == ["labels"]
