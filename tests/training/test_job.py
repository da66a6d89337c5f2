"""Whole runs, executed in this process."""

import errno
import itertools
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from benchmarks.known_answers import phrase_corpus
from pyhighlights_core import InputError, Workspace, predict_texts, read_predictions, repeat_run
from pyhighlights_core.models.method import build_model
from pyhighlights_core.models.registry import METHODS
from pyhighlights_core.results.summary import cautions, class_table, detail_table
from pyhighlights_core.runs import worker
from pyhighlights_core.runs.progress import curves
from pyhighlights_core.training import job, seed
from pyhighlights_core.training.checkpoint import weights_of
from pyhighlights_core.training.loop import Status, Trainer
from pyhighlights_core.training.stored_model import StoredModel
from tests.helpers import refused
from tests.training.reviews import queued, reviews, stop_after, trained

pytestmark = pytest.mark.slow

MINI = "sentence-transformers/all-MiniLM-L6-v2"
KNOWLEDGE = {"knowledge": ["the guest found it awful", "it was dirty"], "links": "why"}


def needs(model):
    return KNOWLEDGE if model == "grounded" else {}


def assert_stored_model_agrees(run):
    stored = read_predictions(run)
    again = predict_texts(run, stored["text"])
    assert again["selected"].tolist() == stored["selected"].tolist()
    assert again["confidence"].tolist() == pytest.approx(stored["confidence"].tolist(), abs=1e-4)


@pytest.mark.parametrize("model", METHODS)
@pytest.mark.parametrize("recipe", ["workbench", "published"])
def test_a_stopped_run_ends_as_an_unbroken_one_does(workspace, monkeypatch, model, recipe):
    settings = {"model": model, "recipe": recipe, "warmup_epochs": 2, "baselines": False, **needs(model)}
    whole, broken = trained(workspace, **settings), queued(workspace, **settings)
    for _ in range(3):
        stop_after(broken, monkeypatch, writes=1)
    job.execute_run(broken)
    assert broken.stored_predictions(0).equals(whole.stored_predictions(0))
    assert not list(broken.folder.glob("checkpoint*"))
    assert_stored_model_agrees(whole)


def test_progress_is_told_however_short_the_epochs(workspace, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(seed, "time", SimpleNamespace(monotonic=lambda: next(ticks) / 20, perf_counter=lambda: 0))
    messages = seed.train_seed(job.load_inputs(queued(workspace, batch_size=64, epochs=30, patience=30)), 0)
    assert sum(isinstance(message, Status) and "Epoch" in message.stage for message in messages) >= 3


def test_a_finished_seed_is_not_redone_and_does_not_sway_the_next(workspace, monkeypatch):
    both, alone = queued(workspace, seeds=(0, 1)), trained(workspace, seeds=(1,))
    stop_after(both, monkeypatch, writes=5)
    assert both.finished_seeds == (0,)
    written = both.model_path(0).stat().st_mtime_ns
    job.execute_run(both)
    assert both.model_path(0).stat().st_mtime_ns == written
    assert both.stored_predictions(1).equals(alone.stored_predictions(1))
    assert not both.stored_predictions(0).equals(alone.stored_predictions(1))


@pytest.mark.parametrize("model", ["fr", "mrd", "genspp"])
def test_a_phrase_that_gives_the_class_is_found(workspace, model):
    sizes = {"hidden_size": 16, "embedding_size": 16, "epochs": 3 if model == "genspp" else 8, "population": 16}
    test = trained(workspace, phrase_corpus(600), model, **sizes).metrics()["test"]
    assert test["f1"]["mean"] >= 0.9
    assert test["highlight_f1"]["mean"] >= 0.5


def test_the_stored_model_is_the_best_epoch_with_every_measure(workspace):
    run = trained(workspace, recipe="published", eval_x=True)
    epochs = curves(run).set_index("epoch")
    assert epochs["best_epoch"].iloc[-1] == epochs["val_loss"].idxmin()
    assert run.metrics()["val"]["selection_rate"]["mean"] == epochs["selection_rate"][epochs["val_loss"].idxmin()]
    assert {"Highlight IoU", "Sufficiency", "EVAL-X agreement", "Peak memory, MB"} <= set(detail_table(run)["Measure"])
    assert class_table(run)["Class"].tolist() == ["neg", "pos"]
    assert set(run.baselines()) == {"whole_text", "linear_words", "random_words"}


def test_faithfulness_is_what_the_stored_predictor_says(workspace):
    run = trained(workspace)
    model, sufficiency, comprehensiveness = StoredModel(run), [], []
    for row in read_predictions(run).itertuples():
        words = range(len(row.tokens))
        whole, rest = (
            model.answer(row.tokens, shown)[row.predicted] for shown in (words, sorted({*words} - {*row.selected}))
        )
        sufficiency.append(whole - row.confidence)
        comprehensiveness.append(whole - rest)
    test = run.metrics()["test"]
    assert test["sufficiency"]["mean"] == pytest.approx(sum(sufficiency) / len(sufficiency), abs=1e-5)
    assert test["comprehensiveness"]["mean"] == pytest.approx(sum(comprehensiveness) / len(sufficiency), abs=1e-5)


def test_a_few_annotated_rows_teach_words_that_the_labels_would_not(workspace):
    corpus = reviews()
    frame = corpus.splits["train"]
    frame["highlights"] = [None if mask is None else [0, 1, 0, 0, 0, 0, 0] for mask in frame["highlights"]]
    scores = [
        trained(workspace, corpus, supervised=on, epochs=20, learning_rate=0.02, supervision_weight=5).metrics()["val"]
        for on in (False, True)
    ]
    assert scores[0]["highlight_recall"]["mean"] < 0.5 < scores[1]["highlight_recall"]["mean"]


def test_the_grounded_model_learns_its_links(workspace):
    run = trained(workspace, model="grounded", epochs=25, learning_rate=0.02, patience=25, **KNOWLEDGE)
    assert run.metrics()["test"]["link_exact_match"]["mean"] > 0.8
    texts = [f"the room was {word} on day 3" for word in ("great", "awful", "dirty")]
    assert predict_texts(run, texts)["links"].tolist() == [[], [0], [0, 1]]


@pytest.mark.parametrize("model", ["dar", "grat"])
def test_only_the_guide_moves_in_the_warm_up(workspace, model):
    inputs = job.load_inputs(queued(workspace, model=model))
    built = build_model(model, inputs.factory)
    before = {name: weights.clone() for name, weights in weights_of(built).items()}
    next(event for event in Trainer(built, inputs.train, inputs.val, 0).run() if event is None)
    moved = {
        name.split(".")[0] for name, weights in weights_of(built).items() if not torch.equal(weights, before[name])
    }
    assert moved == {"guide"}


@pytest.mark.parametrize(
    ("model", "settings"),
    [("dr", {"encoder": MINI}), ("fr", {"encoder": MINI, "finetune": True}), ("genspp", {"embeddings": MINI})],
)
def test_a_real_transformer_trains_and_is_applied(workspace, hub_model, model, settings):
    hub_model(MINI)
    run = trained(workspace, model=model, epochs=1, baselines=False, **settings)
    assert run.manifest.inputs["revision"]
    assert (run.model_path(0).stat().st_size > 10**7) == settings.get("finetune", False)
    assert_stored_model_agrees(run)


def test_word_vectors_are_stored_with_the_model_and_pinned_by_digest(workspace, tmp_path, monkeypatch):
    (path := tmp_path / "vectors.txt").write_text("great 1 0\nawful 0 1\nsuperb 1 0\nthe 0.1 0.1\n")
    run, stopped = trained(workspace, embeddings=str(path)), queued(workspace, embeddings=str(path))
    stop_after(stopped, monkeypatch, writes=1)
    (warning,) = (note for note in run.warnings() if note.code == "few-matching-vectors")
    assert warning in cautions(run)
    path.write_text("great 2 0\n")
    with refused("changed-file", "vectors.txt"):
        job.execute_run(stopped)
    path.unlink()
    seen, unseen, unknown = predict_texts(run, ["great", "superb", "splendid"])["confidence"]
    assert seen == unseen != unknown


def test_a_diverged_loss_ends_the_run_with_its_cause(workspace, monkeypatch):
    from pyhighlights_core.models import batch

    monkeypatch.setattr(batch, "contiguity_penalty", lambda kept, words: kept.sum() * torch.inf)
    worker.work([run := queued(workspace)])
    assert run.status() == ("failed", "The loss diverged by epoch 1. Train again with a lower learning rate.")


def test_a_full_disk_ends_the_run_with_its_cause_and_loses_no_seed(workspace, monkeypatch):
    run, write = queued(workspace, seeds=(0, 1)), Path.write_bytes

    def until_full(path, data):
        if run.finished_seeds:
            write(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        worker.work([run])
    assert run.state == "failed"
    assert "is full. Make room, then resume" in run.status()[1]
    assert run.finished_seeds == (0,)
    assert not list(run.folder.glob(".*partial"))
    run.reopen()
    worker.work([run])
    assert (run.state, run.finished_seeds) == ("finished", (0, 1))


def test_a_cut_checkpoint_costs_only_its_seeds_epochs(workspace, monkeypatch):
    whole, run = trained(workspace), queued(workspace)
    stop_after(run, monkeypatch, writes=2)
    (checkpoint,) = run.folder.glob("checkpoint*")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    job.execute_run(run)
    assert run.stored_predictions(0).equals(whole.stored_predictions(0))
    assert curves(run)["epoch"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new.txt", "the pool was great, really\n\nawful\r\n".encode("utf-16")),
        ("new.csv", b'Reviews from May\n\nid;Text\n1;the pool was great, really\n2;"awful"\n'),
        ("new.csv", b"text\nthe pool was great, really\nawful\n"),
        ("new.jsonl", b'{"text": "the pool was great, really"}\n{"text": "awful", "label": 1}\n'),
    ],
)
def test_predict_reads_files_as_users_save_them(workspace, highlights, tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    rows = json.loads(highlights("predict", trained(workspace).id, path, "--json").stdout)
    assert [row["text"] for row in rows] == ["the pool was great, really", "awful"]
    assert {row["predicted"] for row in rows} <= {"pos", "neg"}
    assert rows[1]["selected"] == [0]


def test_predict_says_what_it_skipped_and_answers_no_blank_text(workspace, highlights, tmp_path):
    run = trained(workspace)
    (path := tmp_path / "new.csv").write_text("so sad\nok then\nfine\n")
    assert "--no-header" in highlights("predict", run.id, path).stderr
    assert len(json.loads(highlights("predict", run.id, path, "--no-header", "--json").stdout)) == 3
    path.write_text("id,text\n1,\n2,awful\n")
    blank, other = json.loads(highlights("predict", run.id, path, "--json").stdout)
    assert (blank["predicted"], blank["confidence"]) == (None, None)
    assert other["predicted"]


def test_an_unfinished_run_points_to_the_finished_one_of_its_name(workspace):
    good, newer = trained(workspace), queued(workspace)
    with pytest.raises(InputError, match=f"{good.id} has finished"):
        predict_texts(newer, "great")


def test_words_that_do_no_better_than_random_ones_are_said_so(workspace):
    run = queued(workspace, supervised=True)
    run.store_seed(
        0, None, {"test": {"f1": 0.3, "highlight_f1": 0.51}}, {"random_words": {"f1": 0.5, "highlight_f1": 0.5}}
    )
    words, answers = cautions(run)
    assert "hardly better" in words and "gold words, or" not in words
    assert "F1 0.30 against 0.50" in answers


def test_a_damaged_model_is_named(workspace):
    run = trained(workspace)
    run.model_path(0).write_bytes(run.model_path(0).read_bytes()[:200])
    with refused("damaged-file", run.model_path(0).name):
        predict_texts(run, "great")


@pytest.mark.parametrize("stored", sorted(Path(__file__).parents[1].glob("stored/*")), ids=lambda path: path.name)
def test_models_of_every_release_give_their_stored_answers(tmp_path, stored, hub_model):
    runs = [run for run in Workspace(shutil.copytree(stored, tmp_path / "home")).runs() if run.kind == "training"]
    assert runs
    for run in runs:
        if encoder := run.manifest.settings.get("word_encoder"):
            hub_model(encoder)
        expected = read_predictions(run, seeds=run.seeds[:1])
        again = predict_texts(run, expected["text"])
        assert again["selected"].tolist() == expected["selected"].tolist()
        assert again["confidence"].tolist() == pytest.approx(expected["confidence"].tolist(), abs=1e-4)


def test_a_run_of_the_first_release_repeats_with_its_own_architecture_and_a_caution(workspace, worker_in_this_process):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "release-1", workspace.root, dirs_exist_ok=True)
    again = repeat_run(workspace.run("generated"))
    assert "other versions (highlights-workbench 0.1.0" in again.notes[-1]
    assert not [name for name in load_file(again.model_path(0)) if "bag" in name]
