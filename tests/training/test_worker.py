"""Real runs, in real worker processes."""

import json

import psutil
import pytest
import torch
from filelock import FileLock

from pyhighlights_core.analysis.predictions import read_predictions
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.loaders import builtin
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.progress import curves, progress
from pyhighlights_core.training.launch import start_training
from pyhighlights_core.training.model_file import load_model
from tests.helpers import corpus_of, wait_until

QUICK = {"epochs": 3, "hidden_size": 8, "embedding_size": 8}
ENDLESS = {**QUICK, "epochs": 10_000, "patience": 10_000, "baselines": False}


def reviews(**more) -> Corpus:
    rows = [(f"the {thing} was {word} on day {day}", label) for word, label in (("great", "pos"), ("awful", "neg"))
            for thing in ("room", "food") for day in range(15)]  # fmt: skip
    return corpus_of(train=[*rows, ("", "pos"), ("nobody read this", None)], **more)


def worker_of(run):
    return next(child for child in psutil.Process().children() if str(run.folder) in child.cmdline())


def test_toy_is_solved_for_the_right_reasons_at_default_settings(highlights):
    result = highlights("train", "toy", "--json")
    assert result.exit_code == 0, result.stderr
    document = json.loads(result.stdout)
    test = document["metrics"]["test"]
    assert test["f1"]["mean"] >= 0.95
    assert test["highlight_f1"]["mean"] >= 0.8
    assert document["baselines"]["random_words"]["highlight_f1"]["mean"] < 0.3
    assert json.loads(highlights("runs", "--json").stdout) == [
        {"run": document["run"], "state": "finished", "cause": None}
    ]


def test_a_seed_repeats_and_the_stored_model_is_the_best_epoch():
    corpus = reviews(test=[("the pool was great", None), ("", None)])
    both = start_training(corpus, seeds=[0, 1], settings=QUICK).wait()
    again = start_training(corpus, seeds=[1], settings=QUICK).wait()
    scores = lambda run, seed: read_predictions(run, "val", [seed])["scores"].tolist()  # noqa: E731
    assert scores(both, 1) == scores(again, 1) != scores(both, 0)
    assert both.metrics()["test"]["f1"] == {"mean": None, "std": None}
    assert both.metrics()["val"]["f1"]["std"] is not None

    epochs = curves(again).set_index("epoch")
    kept = epochs.loc[epochs["best_epoch"].iloc[-1]]
    assert again.metrics()["val"]["selection_rate"]["mean"] == kept["selection_rate"]
    model, vocabulary = load_model(again.model_path(1))
    first, blank = read_predictions(again).itertuples()
    output = model(torch.tensor([vocabulary.encode(first.tokens)]))
    assert output.selection.kept[0].nonzero().flatten().tolist() == first.selected
    assert output.logits.softmax(-1).max().item() == pytest.approx(first.confidence, abs=1e-5)
    assert blank.selected == []


def test_runs_queue_and_can_be_cancelled_or_killed():
    first, second, third = (start_training(reviews(), settings=ENDLESS) for _ in range(3))
    try:
        wait_until(lambda: len(curves(first)) > 1 and second.events() and third.events())
        assert [run.state for run in (first, second, third)] == ["running", "queued", "queued"]
        wait_until(lambda: "left" in progress(first).sentence)

        second.cancel()
        wait_until(lambda: second.state == "cancelled")
        assert third.state == "queued"

        worker_of(first).kill()
        wait_until(lambda: len(curves(third)))
        assert first.state == "interrupted"
    finally:
        for run in (first, second, third):
            run.cancel()
    with pytest.raises(InputError, match="cancelled"):
        third.wait()


def test_a_failure_ends_the_run_with_its_cause(workspace):
    corpus = builtin("toy")
    with FileLock(workspace.root / "queue.lock"):
        run = start_training(corpus)
        (workspace.root / "corpora" / corpus.fingerprint / "val.parquet").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"failed.*val\.parquet is missing or damaged"):
        run.wait()


def test_the_published_recipe_trains():
    run = start_training(reviews(), settings={**QUICK, "recipe": "published", "baselines": "false"}).wait()
    assert run.baselines() == {}
    epochs = curves(run)
    assert epochs["best_epoch"].iloc[-1] == epochs.set_index("epoch")["val_loss"].idxmin()
