"""What holds for every method."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.models.batch import UNANNOTATED
from pyhighlights_core.models.population import genes_of
from pyhighlights_core.models.recurrence import gru_states, one_way_states
from pyhighlights_core.models.registry import METHODS
from pyhighlights_core.models.selection import contiguity_penalty, select, sparsity_penalty
from tests.models.building import batch_for, same, small, snapshot, step

pytestmark = pytest.mark.slow

WORD = st.integers(1, 49)
EVERY_METHOD = pytest.mark.parametrize("method", METHODS)
BOTH_RECIPES = pytest.mark.parametrize("recipe", ["workbench", "published"])
TRAINED = [name for name, info in METHODS.items() if not info.evolved]


def test_each_method_has_its_description():
    assert set(METHODS) >= {"fr", "mgr", "mcd", "mrd", "dar", "dr", "grat", "genspp", "grounded"}
    assert all(info.title and info.idea and info.advice and " 20" in info.citation for info in METHODS.values())


@EVERY_METHOD
@BOTH_RECIPES
@settings(max_examples=8)
@given(st.lists(st.tuples(WORD, WORD, st.booleans()), min_size=1, max_size=30), st.booleans())
def test_the_predictor_cannot_see_an_unselected_word(method, recipe, words, compact):
    model = small(method, recipe, compact=compact).eval()
    kept = torch.tensor([[float(keep) for _, _, keep in words]])
    before = torch.tensor([[word for word, _, _ in words]])
    after = torch.tensor([[word if keep else other for word, other, keep in words]])
    assert torch.equal(model.predict(before, kept), model.predict(after, kept))


@EVERY_METHOD
@BOTH_RECIPES
def test_the_reported_answer_comes_from_the_reported_selection(method, recipe):
    model, ids = small(method, recipe).eval(), torch.randint(1, 50, (20, 12))
    output = model(ids)
    assert set(output.selection.kept.flatten().tolist()) <= {0.0, 1.0}
    assert torch.equal(output.logits, model.predict(ids, output.selection.kept))
    kept = torch.tensor([[0.0, 1.0, 0.0]])
    assert not torch.allclose(*(model.predict(torch.tensor([[3, word, 5]]), kept) for word in (4, 9)))


@EVERY_METHOD
@settings(max_examples=8)
@given(st.lists(WORD, min_size=1, max_size=12), st.integers(1, 8))
def test_padding_changes_nothing(method, words, padding):
    model = small(method, "workbench", sample_at_evaluation=padding > 4).eval()
    alone, padded = model(torch.tensor([words])), model(torch.tensor([words + [0] * padding]))
    assert torch.allclose(alone.logits, padded.logits, atol=1e-5)
    assert padded.selection.kept[0].tolist() == alone.selection.kept[0].tolist() + [0] * padding


@pytest.mark.parametrize("method", TRAINED)
@BOTH_RECIPES
def test_a_step_moves_selector_and_predictor(method, recipe):
    model = small(method, recipe)
    before = snapshot(model.selector.head), snapshot(model.predictor.head)
    step(model)
    assert not same(before[0], snapshot(model.selector.head))
    assert not same(before[1], snapshot(model.predictor.head))


def test_the_class_loss_alone_teaches_the_selector():
    model = small("fr").train()
    batch = batch_for(model)
    batch.cross_entropy(model(batch.ids).logits).backward()
    assert model.selector.head.weight.grad.abs().sum() > 0


def test_supervision_skips_unannotated_words():
    model = small("fr", sparsity_weight=0, contiguity_weight=0).eval()
    gold = torch.full((6, 10), UNANNOTATED)
    assert batch_for(model, gold=gold).penalty(model(batch_for(model).ids).selection) == 0
    gold[2, :2] = torch.tensor([1, 0])
    selection = model(batch_for(model).ids).selection
    expected = -(selection.scores[2, 0].log() + (1 - selection.scores[2, 1]).log()) / 2
    assert torch.isclose(batch_for(model, gold=gold).penalty(selection), expected)


def test_compaction_hides_where_the_words_stood():
    early, late = (torch.tensor([ids]) for ids in ([7, 9, 3, 3, 3], [3, 7, 3, 3, 9]))
    for compact in (True, False):
        model = small("fr", compact=compact).eval()
        assert torch.allclose(*(model.predict(ids, (ids != 3).float()) for ids in (early, late))) == compact


def test_an_empty_selection_pools_to_zeros():
    model = small("fr", "workbench").eval()
    assert torch.equal(model.predict(torch.tensor([[3, 4]]), torch.zeros(1, 2))[0], model.predictor.head.bias)


@settings(max_examples=20)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=5), st.integers(1, 20), st.sampled_from([1.0, 30.0]))
def test_our_gru_equals_torchs_in_states_and_gradients(lengths, size, scale):
    encoder = small("fr", hidden_size=size).selector.encoder
    encoder.embeddings.weight.data *= scale
    words = (torch.arange(9) < torch.tensor(lengths).unsqueeze(1)).float()
    ids, visible = (torch.randint(1, 50, words.shape) * words).long(), (torch.rand_like(words) * words).requires_grad_()
    encoder.norm, above = torch.nn.Identity(), torch.randn(*words.shape, 2 * size) * words.unsqueeze(-1)
    results = []
    for states in (
        encoder.encode(ids).masked_states(visible),
        encoder.encode(ids).native_states(visible, words.sum(1).long()),
    ):
        results.append(
            [states * words.unsqueeze(-1), *torch.autograd.grad(states, [visible, *encoder.parameters()], above)]
        )
    for ours, theirs in zip(*results, strict=True):
        assert torch.allclose(ours, theirs, atol=2e-4 * scale, rtol=1e-3)


def test_the_stacked_gru_for_accelerators_equals_the_compiled_one():
    genes = [torch.stack([part, part * 0.5]) for part in genes_of(small("genspp").selector)]
    inputs = torch.randn(2, 3, 7, 18)
    assert torch.allclose(
        one_way_states(inputs, genes[:4]), gru_states(inputs, genes[:4], torch.full((3,), 7)), atol=1e-5
    )


@pytest.mark.parametrize(
    ("rule", "kept"), [("expected_count", [0, 1, 0]), ("at_least_one", [0, 1, 0]), ("larger_logit", [0, 0, 0])]
)
def test_the_best_word_stays_when_none_wins(rule, kept):
    logits = torch.tensor([[[3.0, 0.0], [1.0, 0.0], [0.0, 9.0]]])
    selection = select(logits, torch.tensor([[1.0, 1.0, 0.0]]), sample=False, rule=rule)
    assert (selection.kept.tolist(), selection.empty.tolist()) == ([kept], [True])


def test_an_unsure_selector_keeps_as_many_words_as_it_does_in_training():
    chances = torch.tensor([[0.4, 0.1, 0.45, 0.3, 0.35, 0.3]])
    logits = torch.stack([1 - chances, chances], dim=-1).log()
    assert select(logits, torch.ones(1, 6), sample=False, rule="expected_count").kept.tolist() == [[1, 0, 1, 0, 0, 0]]
    torch.manual_seed(0)
    drawn = select(logits.expand(20_000, -1, -1), torch.ones(1, 6), sample=True, rule="larger_logit").kept
    assert torch.allclose(drawn.mean(dim=0), chances[0], atol=0.02)


def test_penalties_by_hand():
    kept = torch.tensor([[1.0, 1, 0, 0], [0, 0, 0, 0]])
    words = torch.tensor([[1.0, 1, 1, 1], [1, 1, 0, 0]])
    assert sparsity_penalty(kept, words, 0.25, per_text=False).item() == pytest.approx(2 / 6 - 0.25)
    assert sparsity_penalty(kept, words, 0.25, per_text=True).item() == pytest.approx(0.25)
    assert contiguity_penalty(kept, words).item() == pytest.approx(1 / 4)
    assert contiguity_penalty(kept[:, :1], words[:, :1]).item() == 0
