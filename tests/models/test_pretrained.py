"""Real tokenizers and a real small transformer."""

from functools import cache

import numpy as np
import pytest
import torch

from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.word_vectors import check_vectors, read_vectors
from tests.helpers import refused
from tests.models.building import batch_for, small

pytestmark = pytest.mark.slow

MINI = "sentence-transformers/all-MiniLM-L6-v2"
ROLES = {"frozen": {"encoder": MINI}, "tuned": {"encoder": MINI, "finetune": True}, "vectors": {"embeddings": MINI}}


@cache
def built(role):
    subwords = SubwordVocabulary(MINI)
    return small("fr", "workbench", subwords, **ROLES[role]).eval(), subwords


@pytest.fixture(params=ROLES)
def pretrained(request, hub_model):
    hub_model(MINI)
    return built(request.param)


@pytest.mark.parametrize("learning", [False, True])
def test_a_hidden_word_is_not_seen_through_a_transformer(pretrained, learning):
    model, subwords = pretrained
    kept = torch.tensor([[1.0, 0, 1, 1]])

    def logits(text):
        with torch.set_grad_enabled(learning):
            return model.predict(torch.tensor([subwords.encode(text.split())]), kept)

    assert torch.allclose(logits("the great unsubscribing fee"), logits("the awful unsubscribing fee"), atol=1e-6)
    assert not torch.allclose(logits("the great unsubscribing fee"), logits("the great unsubscribing dog"), atol=1e-4)


def test_the_class_loss_reaches_the_selector_through_a_transformer(pretrained):
    model, subwords = pretrained
    ids = torch.tensor([subwords.encode(["a", "late", "fee", "again"])] * 6)
    (gradient,) = torch.autograd.grad(batch_for(model).cross_entropy(model(ids).logits), model.selector.head.weight)
    assert gradient.abs().sum() > 0


@pytest.mark.parametrize("name", [MINI, "FacebookAI/roberta-base"])
def test_each_word_has_its_subwords_even_one_with_none(hub_model, name):
    subwords = SubwordVocabulary(hub_model(name))
    ids = subwords.encode(["2nd", "\u200b", "fee", "waived", "[SEP]", "</s>", "fee"])
    assert ids == [1, 2, 3, 4, 5, 6, 3]
    assert all(subwords.pieces[1:])
    assert all(len(subwords.pieces[typed]) > 1 for typed in (5, 6))


def test_a_text_past_the_window_is_read_to_its_last_word(hub_model):
    hub_model(MINI)
    model, subwords = built("frozen")
    texts = [subwords.encode(["filler"] * subwords.window + [word]) for word in ("great", "awful")]
    assert subwords.exceeds_window(texts[0])
    with torch.no_grad():
        scores = model(torch.tensor(texts)).selection.scores
    assert scores.shape == (2, subwords.window + 1)
    assert scores[0, -1] != scores[1, -1]


def test_remembered_states_are_the_computed_ones_and_spare_the_transformer(hub_model, monkeypatch):
    hub_model(MINI)
    model, subwords = built("frozen")
    frozen, ids = model.selector.encoder.embeddings, torch.tensor([[*subwords.encode(["no", "refund"]), 0]])
    computed = frozen(ids, None)
    frozen.cache_states(ids)
    monkeypatch.setattr(subwords, "word_states", None)
    assert torch.equal(frozen(ids, None), computed)


def test_a_model_that_cannot_be_had_is_named(tmp_path):
    with refused("model-unavailable", tmp_path.name):
        SubwordVocabulary(str(tmp_path))


@pytest.mark.parametrize("start", ["", "4 2\n", "\ufeff4 2\r\n\r\n"])
def test_glove_and_word2vec_files_read_alike(tmp_path, start):
    path = tmp_path / "vectors.txt"
    path.write_text(f"{start}the 1 2 \nThe 9 9\n. . . 5 6\nrare 7 8\nfee\t3\t4e-1\n", encoding="utf-8")
    vectors = read_vectors(path, ["Fee!", "unknown"], most_common=1)
    assert list(vectors) == ["the", "fee"]
    assert np.allclose(list(vectors.values()), [[1, 2], [3, 0.4]])


@pytest.mark.parametrize(
    ("content", "code", "facts"),
    [
        (b"", "empty-file", ["vectors.txt"]),
        (b"text,label\ngood,1\n", "malformed-file", ["Line 1"]),
        (b"a 1 2 3\nfee 1\n", "malformed-file", ["Line 2", "1 number where 3"]),
        (b"fee 1 nan\n", "malformed-file", ["Line 1", "not finite"]),
        (b"2 300\nfee \x00\x81\xff\x3f\n", "unsupported-format", ["binary"]),
        ("fee 1 2".encode("utf-16"), "unsupported-format", ["UTF-16"]),
        (b"a 1 2\nfee 0.1 0.2 0.3\n", "malformed-file", ["Line 2", "3 numbers where 2"]),
        (b"gebuehr 1 2\n", "no-matching-vectors", ["vectors.txt"]),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, content, code, facts):
    (path := tmp_path / "vectors.txt").write_bytes(content)
    with refused(code, *facts):
        check_vectors(path)
        read_vectors(path, ["fee"], 10)
