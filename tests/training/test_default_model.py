"""The default model, over a tiny word encoder of random weights. All texts are generated."""

import dataclasses
import random

import numpy as np
import pytest
import torch
from huggingface_hub import constants

from pyhighlights_core import predict_texts, read_predictions, start_training
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.datasets.builtins import builtin
from pyhighlights_core.datasets.demo_phrases import SIGN_OFF
from pyhighlights_core.explain.probes.probing import probe_run
from pyhighlights_core.models import pretrained
from pyhighlights_core.models.word_encoder import WordEncoder
from pyhighlights_core.training import attention, job, recipe
from pyhighlights_core.training.grid import Grid
from pyhighlights_core.training.launch import plan_manifests
from pyhighlights_core.training.plan import plan_training
from pyhighlights_core.training.stored_model import StoredModel
from pyhighlights_core.workspace.shortcut_judgements import set_judgement
from tests.explain.models import tiny_classifier
from tests.helpers import codes, corpus_of, refused
from tests.training.reviews import stop_after

pytestmark = pytest.mark.slow

FILLERS = ["we", "had", "a", "room", "on", "monday", "with", "tea", "and", "toast", "by", "noon"]
OPINIONS = {"pos": ["great", "lovely"], "neg": ["awful", "dirty"]}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path_factory.mktemp("assets")))
        yield tiny_classifier(tmp_path_factory.mktemp("encoder"), hidden_size=64)


def reviews(texts=120):
    """One word gives the class. People mark it and the two after it, which no label could teach."""
    generator, rows = random.Random(0), []
    for label in ["pos", "neg"] * (texts // 2):
        words, at = generator.choices(FILLERS, k=12), generator.randrange(10)
        words[at] = generator.choice(OPINIONS[label])
        rows.append((" ".join(words), label, {"highlights": [int(at <= place < at + 3) for place in range(12)]}))
    return corpus_of(train=rows)


def queued(workspace, corpus, **settings):
    plan = plan_training(corpus)
    (manifest,) = plan_manifests(plan, Grid(settings={"epochs": 3, "batch_size": 8, "baselines": False, **settings}))
    workspace.store(plan.corpus)
    return workspace.create_run(manifest)


def trained(workspace, corpus, **settings):
    job.execute_run(run := queued(workspace, corpus, **settings))
    run.end("finished")
    return run


def score(run, key):
    return run.metrics()["test"][key]["mean"]


def test_the_answer_depends_on_the_selected_words_only(workspace, encoder):
    run = trained(workspace, reviews(), word_encoder=encoder)
    model, generator = StoredModel(run), random.Random(1)
    assert score(run, "f1") == 1
    for row in read_predictions(run).itertuples():
        others = ["great", "awful", "unheard-of"]
        swapped = [word if at in row.selected else generator.choice(others) for at, word in enumerate(row.tokens)]
        answer = model.answer([*swapped, "dirty", "lovely"], row.selected)
        assert answer[row.predicted] == pytest.approx(row.confidence, abs=1e-5)
    assert model.answer(["awful", "great"], [0]).argmax() != model.answer(["awful", "great"], [1]).argmax()


def test_on_long_texts_no_epoch_is_kept_from_before_the_attention_has_settled(workspace, encoder):
    def kept_epochs(fillers):
        generator, labels = random.Random(0), ["pos", "neg"] * 20
        rows = [(" ".join([*generator.choices(FILLERS, k=fillers), OPINIONS[one][0]]), one) for one in labels]
        # With no learning, no epoch gains on the first.
        settings = {"word_encoder": encoder, "epochs": 30, "patience": 1, "batch_size": 2, "learning_rate": 1e-12}
        run = trained(workspace, corpus_of(train=rows), **settings)
        return max(event["best_epoch"] for event in run.events() if event["event"] == "epoch")

    assert kept_epochs(150) >= kept_epochs(12) + 3


def test_the_selected_words_give_the_answer_of_the_whole_text(workspace, encoder):
    model, generator = StoredModel(trained(workspace, reviews(), word_encoder=encoder, sparsity=0.05)), random.Random(2)
    words = FILLERS + OPINIONS["pos"] + OPINIONS["neg"]
    texts = [" ".join(generator.choices(words, k=generator.randrange(20))) for _ in range(60)]
    for row in model.predict(texts).itertuples():
        assert row.predicted == model.answer(row.tokens, range(len(row.tokens))).argmax()
        assert bool(row.selected) == bool(row.tokens)


@pytest.mark.parametrize("enough_for_gru", [10**9, 0])
def test_marked_texts_count_and_survive_a_stop_and_storing(workspace, encoder, monkeypatch, enough_for_gru):
    monkeypatch.setattr(attention, "_ENOUGH_FOR_GRU", enough_for_gru)
    monkeypatch.setattr(attention, "_RANKER_EPOCHS", 12)
    settings = {"word_encoder": encoder, "sparsity": 0.25}
    unmarked, marked = (trained(workspace, reviews(), **settings, supervised=flag) for flag in (False, True))
    assert score(marked, "highlight_f1") > max(0.85, score(unmarked, "highlight_f1") + 0.1)

    broken = queued(workspace, reviews(), **settings, supervised=True)
    stop_after(broken, monkeypatch, writes=2)
    job.execute_run(broken)
    assert broken.stored_predictions(0).equals(marked.stored_predictions(0))
    stored = read_predictions(marked)
    assert predict_texts(marked, stored["text"])["selected"].tolist() == stored["selected"].tolist()


def test_a_pair_is_read_by_side_and_shows_words_on_both(workspace, encoder):
    generator = random.Random(0)
    sides = [[" ".join([word, *generator.choices(FILLERS, k=4)]) for word in ("great", "awful")] for _ in range(50)]
    rows = [row for one in sides for row in ((join_parts(one), "worse"), (join_parts(one[::-1]), "better"))]
    corpus = dataclasses.replace(corpus_of(train=rows), parts=("before", "after"), is_pair=True)
    run = trained(workspace, corpus, word_encoder=encoder)
    assert score(run, "f1") == 1
    for row in read_predictions(run).itertuples():
        assert min(row.selected) < 5 <= max(row.selected)
        assert StoredModel(run).answer(row.tokens, row.selected, row.text).argmax() == row.predicted


@pytest.mark.parametrize("kind", ["vectors", "gru"])
def test_taught_words_are_never_and_always_a_reason(workspace, encoder, kind):
    settings = {"word_encoder": encoder} if kind == "vectors" else {"recipe": "scratch", "hidden_size": 8}
    run = trained(workspace, reviews(), **settings, never="Great", always="toast", supervised=True)
    for row in read_predictions(run).itertuples():
        kept = [row.tokens[at] for at in row.selected]
        assert "great" not in kept
        assert kept.count("toast") == row.tokens.count("toast")
    texts = ["we had dirty tea", "great we had GREAT! dirty tea", "great"]
    plain, padded, bare = StoredModel(run).predict(texts).itertuples()
    assert padded.probabilities == pytest.approx(plain.probabilities, abs=1e-5)
    assert [padded.tokens[at] for at in padded.selected] == [plain.tokens[at] for at in plain.selected]
    assert (bare.selected, bare.scores) == ([], [0])


def test_a_probe_shows_that_an_artefact_is_not_used(workspace, encoder, worker_in_this_process):
    corpus, settings = builtin("shortcut-demo"), {"word_encoder": encoder, "epochs": 2, "baselines": False}

    def probed():
        run = start_training(corpus, settings=settings, workspace=workspace).wait()
        return probe_run(run, [SIGN_OFF], texts=60)[0]

    assert probed().relies
    sign_off = next(one for one in check_shortcuts(corpus).with_judged({}) if "tripnotes" in one.feature.words)
    set_judgement(workspace, corpus, sign_off, "artefact")
    after = probed()
    assert (after.relies, after.cannot_tell, after.flip_rate) == (False, "", 0)


def test_a_cached_word_needs_no_model(encoder, monkeypatch):
    first = WordEncoder(encoder).vectors(["zebra", "", "caf\udce9"])
    monkeypatch.delattr(WordEncoder, "_loaded")
    assert np.array_equal(WordEncoder(encoder).vectors(["", "zebra"]), first[[1, 0]])


def test_with_no_network_the_default_is_scratch_and_says_so(workspace, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv(recipe.WORD_ENCODER, "nobody/absent")
    run, scratch = trained(workspace, reviews(30)), trained(workspace, reviews(30), recipe="scratch")
    assert run.manifest.settings == scratch.manifest.settings
    assert {"offline-recipe", recipe.DOWNLOAD} & set(codes(run.manifest.notes)) == {"offline-recipe"}
    assert run.stored_predictions(0).equals(scratch.stored_predictions(0))
    with refused("model-unavailable", "nobody/absent"):
        trained(workspace, reviews(30), word_encoder="nobody/absent")


def test_auto_takes_only_a_device_that_helps(monkeypatch):
    def no_kernel(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert pretrained.best_device() == "cpu"
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [pretrained.best_device(wanted, recurrent=True) for wanted in ("auto", "mps")] == ["cpu", "mps"]
    assert pretrained.best_device() == "mps"
