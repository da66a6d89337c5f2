"""GenSPP's genetic search for a selector. It offers what `loop.Trainer` does, with a generation for an epoch."""

from collections.abc import Generator, Iterator

import numpy as np
import torch
from torch import Tensor

from pyhighlights_core.models.methods.genspp import GenSPP
from pyhighlights_core.models.population import genes_of, unflatten_genes
from pyhighlights_core.models.vocabulary import UNKNOWN
from pyhighlights_core.notes import Note
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.candidates import CandidateEvaluator, CandidateScores
from pyhighlights_core.training.checkpoint import Checkpoint
from pyhighlights_core.training.inference import predict
from pyhighlights_core.training.inputs import log_count_ratios
from pyhighlights_core.training.loop import MIN_DELTA, EpochResult, Status, class_weights, curve_scores

_MUTATION_STD = 0.05
_GOOD_ENOUGH = 0.01
# Our recipe evaluates candidates on a sample of about this many words, within these counts of texts.
_SAMPLE_WORDS, _SAMPLE_TEXTS = 20_000, (200, 2000)


def published_fitness(loss: Tensor, selection_rate: Tensor, limit: float) -> Tensor:
    reward = ((1 - selection_rate) * (1 - loss.clamp(max=1))).clamp(min=0).sqrt()
    return torch.where(loss > limit, 1.0, 1 / (1 - reward + 1e-8))


class GeneticSearch:
    def __init__(self, model: GenSPP, train: EncodedSplit, val: EncodedSplit, seed: int) -> None:
        self.model, self.settings, self.train, self.val, self.seed = model, model.settings, train, val, seed
        words = 1 + max(UNKNOWN, *(int(ids.max(initial=0)) for ids in (*train.ids, *val.ids)))
        informativeness = log_count_ratios(train, words, model.predictor.head.out_features)[:, -1]
        self.evaluator = CandidateEvaluator(model, class_weights(model, train), informativeness)
        self.samples = (self._sample(train), self._sample(val)) if self.settings.improved else (train, val)
        self.generation = self.best_generation = self.last_gain = 0
        self.population: dict[str, Tensor] = {}
        """Each member's `chromosome`, `fitness`, `loss` and `predictor`, fittest first."""

    @property
    def generations_left(self) -> int:
        """The random start counts as the first."""
        if self.population and 1 / self.population["fitness"][0] <= _GOOD_ENOUGH:
            return 0
        last = self.settings.generations + 1
        return (
            min(last, self.last_gain + self.settings.patience) if self.settings.improved else last
        ) - self.generation

    @property
    def warnings(self) -> list[Note]:
        if self.settings.improved or self.population["loss"].min() <= self.settings.loss_limit:
            return []
        return [
            Note(
                f"No candidate's loss came under the limit of {self.settings.loss_limit:g}, so all tied and the search "
                "was blind. Raise the loss limit, or use the workbench recipe.",
                code="loss-limit-not-reached",
                severity="warning",
            )
        ]

    def run(self) -> Iterator[Status | EpochResult]:
        while self.generations_left:
            yield from self._next_generation()
        if self.settings.improved:
            evaluated = yield from self._evaluate(
                self.population["chromosome"][:1], self.train, self.val, "Last predictor"
            )
            self._load_best(evaluated.predictors[0])
        else:
            self._load_best(self.population["predictor"][0])

    def _next_generation(self) -> Iterator[Status | EpochResult]:
        torch.manual_seed(np.random.default_rng([self.seed, self.generation]).integers(2**63))
        before = self.population
        chromosomes = self._children() if before else self._random_selectors()
        evaluated = yield from self._evaluate(chromosomes, *self.samples, f"Generation {self.generation + 1}")
        offspring = {
            "chromosome": chromosomes,
            "fitness": self._fitness(evaluated),
            "loss": evaluated.loss,
            "predictor": evaluated.predictors,
        }
        combined = (
            {name: torch.cat([before[name], values]) for name, values in offspring.items()} if before else offspring
        )
        survivors = self._survivors(combined["fitness"])
        self.population = {name: values[survivors] for name, values in combined.items()}
        self.generation += 1
        gain = 1 / before["fitness"][0] - 1 / self.population["fitness"][0] if before else 1
        self.best_generation = self.generation if gain > 0 else self.best_generation
        self.last_gain = self.generation if gain > MIN_DELTA else self.last_gain
        self._load_best(self.population["predictor"][0])
        scores, loss = curve_scores(predict(self.model, self.samples[1])), self.population["loss"][0].item()
        yield EpochResult(
            self.generation, evaluated.loss.mean().item(), loss, scores, self.best_generation, self.generations_left
        )

    def _evaluate(
        self, chromosomes: Tensor, train: EncodedSplit, val: EncodedSplit, stage: str
    ) -> Generator[Status, None, CandidateScores]:
        steps = self.evaluator.evaluate(chromosomes, train, val)
        while True:
            try:
                done = self.generation + next(steps)
            except StopIteration as end:
                return end.value
            yield Status(done, self.generation + max(1, self.generations_left), stage)

    def _fitness(self, evaluated: CandidateScores) -> Tensor:
        # A candidate whose predictor diverged is the least fit, and no reason to end the search.
        loss = evaluated.loss.nan_to_num(nan=1e6, posinf=1e6)
        if not self.settings.improved:
            return published_fitness(loss, evaluated.selection_rate, self.settings.loss_limit)
        # Graded at any loss, so the search is never blind. The loss alone would be as content with words for one of two
        # classes and any filler for the other.
        return 1 / (loss + self.settings.contiguity_weight * evaluated.transitions + evaluated.missed + 1e-8)

    def _random_selectors(self) -> Tensor:
        """Drawn as torch initialises a GRU and a linear layer."""
        genes = sum(weights.numel() for weights in genes_of(self.model.selector))
        bound = self.settings.hidden_size**-0.5
        return torch.empty(self.settings.population, genes).uniform_(-bound, bound)

    def _children(self) -> Tensor:
        """Roulette-wheel selection, one-point crossover and Gaussian mutation."""
        chromosomes, couples = self.population["chromosome"], self.settings.population // 2
        parents = torch.multinomial(self.population["fitness"], 2 * couples, replacement=True)
        first, second = chromosomes[parents].split(couples)
        before_cut = torch.arange(first.shape[1]) < torch.randint(1, first.shape[1], (couples, 1))
        children = torch.cat([first.where(before_cut, second), second.where(before_cut, first)])
        return children + _MUTATION_STD * torch.randn_like(children)

    def _survivors(self, fitness: Tensor) -> Tensor:
        """Elitism: half of the places go to the fittest, and the rest are drawn by fitness."""
        size, order = self.settings.population, fitness.argsort(descending=True, stable=True)
        best, rest = order[: size // 2], order[size // 2 :]
        return torch.cat([best, rest[torch.multinomial(fitness[rest], size - len(best)).sort().values]])

    def _load_best(self, predictor: Tensor) -> None:
        for module, chromosome in (
            (self.model.selector, self.population["chromosome"][0]),
            (self.model.predictor, predictor),
        ):
            for weights, genes in zip(genes_of(module), unflatten_genes(chromosome.unsqueeze(0), module), strict=True):
                weights.detach().copy_(genes[0])

    def _sample(self, split: EncodedSplit) -> EncodedSplit:
        texts = int(np.clip(_SAMPLE_WORDS / max(1, split.lengths.mean()), *_SAMPLE_TEXTS))
        return split.subset(np.random.default_rng(self.seed).permutation(len(split))[:texts])

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            {"at": [self.generation, self.best_generation, self.last_gain]}, {"population": self.population}
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        self.generation, self.best_generation, self.last_gain = checkpoint.state["at"]
        self.population = checkpoint.tensors["population"]
