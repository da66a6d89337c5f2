import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.models.fr import FR
from pyhighlights_core.models.gru import GruEncoder
from pyhighlights_core.models.selection import contiguity_penalty, select, sparsity_penalty

WORD = st.integers(1, 49)


def small_model():
    torch.manual_seed(0)
    return FR(GruEncoder(50, 8, 6, dropout=0.2), classes=3, rule="expected_count").eval()


@given(st.lists(st.tuples(WORD, WORD, st.booleans()), min_size=1, max_size=30))
def test_the_predictor_cannot_see_an_unselected_word(words):
    model = small_model()
    kept = torch.tensor([[float(keep) for _, _, keep in words]])
    before = torch.tensor([[word for word, _, _ in words]])
    after = torch.tensor([[word if keep else other for word, other, keep in words]])
    assert torch.equal(model.predict(before, kept), model.predict(after, kept))


def test_the_predictor_does_see_a_selected_word():
    model, kept = small_model(), torch.tensor([[0.0, 1.0, 0.0]])
    assert not torch.allclose(*(model.predict(torch.tensor([[3, word, 5]]), kept) for word in (4, 9)))


def test_the_reported_answer_comes_from_the_reported_selection():
    model, ids = small_model(), torch.randint(1, 50, (20, 12))
    output = model(ids)
    assert set(output.selection.kept.flatten().tolist()) == {0.0, 1.0}
    assert torch.equal(output.logits, model.predict(ids, output.selection.kept))


@given(st.lists(WORD, min_size=1, max_size=12), st.integers(1, 8))
def test_padding_changes_nothing(words, padding):
    model = small_model()
    alone, padded = model(torch.tensor([words])), model(torch.tensor([words + [0] * padding]))
    assert torch.allclose(alone.logits, padded.logits, atol=1e-5)
    assert padded.selection.kept[0].tolist() == alone.selection.kept[0].tolist() + [0] * padding


def test_selector_and_predictor_share_one_encoder():
    model = small_model()
    size = lambda module: sum(weights.numel() for weights in module.parameters())  # noqa: E731
    assert size(model) == size(model.encoder) + (12 * 2 + 2) + (12 * 3 + 3)


def test_the_class_loss_alone_teaches_the_selector():
    model = small_model().train()
    torch.nn.functional.cross_entropy(model(torch.randint(1, 50, (4, 9))).logits, torch.tensor([0, 1, 2, 0])).backward()
    assert model.selector.weight.grad.abs().sum() > 0


def test_an_empty_selection_pools_to_zeros():
    model = small_model()
    assert torch.equal(model.predict(torch.tensor([[3, 4]]), torch.zeros(1, 2))[0], model.predictor.bias)


@pytest.mark.parametrize(("rule", "kept"), [("expected_count", [0, 1, 0]), ("larger_logit", [0, 0, 0])])
def test_the_best_word_stays_when_none_wins(rule, kept):
    logits = torch.tensor([[[3.0, 0.0], [1.0, 0.0], [0.0, 9.0]]])
    selection = select(logits, torch.tensor([[1.0, 1.0, 0.0]]), sample=False, rule=rule)
    assert selection.kept.tolist() == [kept]


def test_an_unsure_selector_keeps_as_many_words_as_it_does_in_training():
    chances = torch.tensor([[0.4, 0.1, 0.45, 0.3, 0.35, 0.3]])
    logits = torch.stack([1 - chances, chances], dim=-1).log()
    assert select(logits, torch.ones(1, 6), sample=False, rule="expected_count").kept.tolist() == [[1, 0, 1, 0, 0, 0]]


def test_penalties_by_hand():
    kept = torch.tensor([[1.0, 1, 0, 0], [0, 0, 0, 0]])
    words = torch.tensor([[1.0, 1, 1, 1], [1, 1, 0, 0]])
    assert sparsity_penalty(kept, words, 0.25, per_text=False).item() == pytest.approx(2 / 6 - 0.25)
    assert sparsity_penalty(kept, words, 0.25, per_text=True).item() == pytest.approx(0.25)
    assert contiguity_penalty(kept, words).item() == pytest.approx(1 / 4)
    assert contiguity_penalty(kept[:, :1], words[:, :1]).item() == 0
