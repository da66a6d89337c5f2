"""The property that sets each method apart."""

from dataclasses import replace

import pytest
import torch

from pyhighlights_core.models.batch import kl_divergence
from pyhighlights_core.models.methods.grat import keep_targets
from pyhighlights_core.models.optimizer import Optimizer
from tests.models.building import batch_for, lr_of, same, small, snapshot, step

pytestmark = pytest.mark.slow

ETA = 0.001


def size(module):
    return sum(weights.numel() for weights in module.parameters())


def test_fr_has_one_encoder_and_two_heads():
    model = small("fr")
    assert model.selector.encoder is model.predictor.encoder
    assert size(model) == size(model.selector.encoder) + (12 * 2 + 2) + (12 * 3 + 3)


def test_mgr_learns_at_rising_rates_and_answers_with_the_first_selector():
    model = small("mgr")
    optimizer = step(model, step(model))
    rates = [lr_of(optimizer, part) for part in (model.selector, *model.others, model.predictor)]
    assert rates == pytest.approx([ETA, 2 * ETA, 3 * ETA, ETA / 3])
    ids = batch_for(model).ids
    before = model.eval()(ids)
    for weights in model.others.parameters():
        weights.data.normal_()
    assert torch.equal(model(ids).selection.scores, before.selection.scores)
    assert torch.equal(model(ids).logits, before.logits)


@pytest.mark.parametrize("method", ["mcd", "mrd"])
def test_the_class_loss_leaves_the_selector_alone_and_the_second_phase_the_predictor(method):
    model, moved = small(method, sparsity_weight=0, contiguity_weight=0), []

    class Watching(Optimizer):
        def step(self, loss, *only):
            before = snapshot(model.selector), snapshot(model.predictor)
            loss = super().step(loss, *only)
            moved.append(
                [not same(before[0], snapshot(model.selector)), not same(before[1], snapshot(model.predictor))]
            )
            return loss

    step(model, Watching(model, model.settings))
    assert moved == [[False, True], [True, False]]


def test_mcd_has_nothing_to_close_when_every_word_is_kept():
    model = small("mcd").eval()
    selection, encoded = model.select(batch_for(model).ids)
    assert model.selector_loss(encoded, encoded.word_mask).item() == pytest.approx(0, abs=1e-7)
    assert model.selector_loss(encoded, selection.kept) > 0


def test_the_divergence_is_from_its_first_argument():
    first, second = torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[0.9, 0.1]]).log()
    assert kl_divergence(first, second).item() == pytest.approx(0.5108, abs=1e-4)


def test_mrd_gains_only_by_removing_words():
    model = small("mrd").eval()
    selection, encoded = model.select(batch_for(model).ids)
    assert model.selector_loss(encoded, selection.kept) < 0
    assert model.selector_loss(encoded, torch.zeros_like(encoded.word_mask)).item() == pytest.approx(0, abs=1e-7)


def test_dars_aligner_stays_frozen_and_still_teaches_the_selector():
    model = small("dar", dropout=0.5)
    before = snapshot(model.guide)
    step(model)
    assert same(before, snapshot(model.guide))
    assert not model.guide.encoder.training
    model.zero_grad()
    batch = batch_for(model)
    model.guide_loss(batch, model(batch.ids).selection.kept).backward()
    assert model.selector.head.weight.grad.abs().sum() > 0


def test_drs_predictor_learns_at_the_share_kept_without_compounding(monkeypatch):
    model = small("dr")
    optimizer, choose = Optimizer(model, model.settings), model.selector.forward
    for kept, factor in [(12, 0.2), (12, 0.2), (1, 0.05)]:
        mask = (torch.arange(60) < kept).float().view(6, 10)
        monkeypatch.setattr(model.selector, "forward", lambda encoded, mask=mask: choose(encoded)._replace(kept=mask))
        step(model, optimizer)
        assert (lr_of(optimizer, model.predictor), lr_of(optimizer, model.selector)) == pytest.approx(
            (factor * ETA, ETA)
        )


def test_grats_targets_and_fading_guidance():
    assert torch.allclose(keep_targets(torch.full((1, 10), 0.1), torch.ones(1, 10)), torch.tensor(11 / 21))
    model = small("grat").eval()
    assert model.selector.encoder.norm is model.predictor.encoder.norm
    batch = batch_for(model)
    first, halfway, last, later = (
        model.loss(model(batch.ids), replace(batch, step=k)) for k in (1, 5001, 10_001, 10**6)
    )
    assert torch.isclose(halfway, (first + last) / 2)
    assert first > last == later


def test_the_grounded_links_have_no_say_in_the_class():
    model = small("grounded").eval()
    ids = batch_for(model).ids
    before = model(ids)
    for weights in model.linker.parameters():
        weights.data.normal_()
    assert before.links.shape == (6, 3, 2)
    assert not torch.allclose(model(ids).links, before.links)
    assert torch.equal(model(ids).logits, before.logits)
