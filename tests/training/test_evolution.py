import pytest
import torch

from pyhighlights_core.models.method import build_model
from pyhighlights_core.models.population import genes_of, unflatten_genes, word_scores
from pyhighlights_core.training import job
from pyhighlights_core.training.evolution import GeneticSearch, published_fitness
from pyhighlights_core.training.inference import predict
from pyhighlights_core.training.loop import EpochResult
from tests.helpers import codes
from tests.training.reviews import queued, trained

pytestmark = pytest.mark.slow


def search(workspace, **settings):
    inputs = job.load_inputs(queued(workspace, model="genspp", **settings))
    torch.manual_seed(0)
    return GeneticSearch(build_model("genspp", inputs.factory), inputs.train, inputs.val, 0)


def evaluate(evolution, chromosomes):
    steps = evolution.evaluator.evaluate(chromosomes, evolution.train, evolution.val)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def test_fitness_by_hand():
    fitness = published_fitness(torch.tensor([0.0, 0.11]), torch.tensor([0.19, 0.19]), limit=0.1)
    assert fitness.tolist() == pytest.approx([10, 1], abs=1e-4)


@pytest.mark.parametrize("recipe", ["workbench", "published"])
def test_a_candidate_scores_the_same_again_alone_or_in_turns(workspace, monkeypatch, recipe):
    evolution = search(workspace, recipe=recipe)
    chromosomes = evolution._random_selectors()
    before, together = chromosomes.clone(), evaluate(evolution, chromosomes)
    assert torch.equal(chromosomes, before)
    assert torch.equal(evaluate(evolution, chromosomes).loss, together.loss)
    assert torch.allclose(evaluate(evolution, chromosomes[2:3]).loss, together.loss[2], atol=1e-4)
    monkeypatch.setattr("pyhighlights_core.training.candidates._MAX_WORDS_AT_ONCE", 250)
    assert torch.allclose(evaluate(evolution, chromosomes).loss, together.loss, atol=1e-4)


@pytest.mark.parametrize("recipe", ["workbench", "published"])
def test_the_best_fitness_never_falls_and_the_model_is_the_best_candidate(workspace, recipe):
    evolution, best = search(workspace, recipe=recipe, loss_limit=1, generations=6, class_weights=False), []
    for event in evolution.run():
        if isinstance(event, EpochResult):
            best.append(evolution.population["fitness"][0].item())
            rows = predict(evolution.model, evolution.val)
            chances = torch.tensor([row.probabilities[row.label] for row in rows.itertuples()])
            assert -chances.log().mean().item() == pytest.approx(event.val_loss, abs=1e-3)
    assert best == sorted(best)
    assert best[0] < best[-1]
    assert len(evolution.population["chromosome"]) == 6


def test_projecting_each_distinct_word_once_changes_nothing(workspace):
    model, ids = search(workspace).model, torch.tensor([[2, 3, 4, 5]])
    genes = unflatten_genes(torch.randn(3, sum(map(torch.numel, genes_of(model.selector)))), model.selector)
    alone, repeated = (word_scores(genes, model.embeddings, ids.repeat(times, 1)) for times in (1, 2))
    assert torch.allclose(alone, repeated[:, :1], atol=1e-5)


def test_a_blind_search_says_so(workspace):
    blind = {"model": "genspp", "loss_limit": 1e-6}
    assert "loss-limit-not-reached" in codes(trained(workspace, recipe="published", **blind).warnings())
    assert "loss-limit-not-reached" not in codes(trained(workspace, **blind).warnings())
