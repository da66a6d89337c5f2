"""GenSPP's search for a selector. It offers what `loop.Trainer` does, with a generation for an epoch."""

from collections.abc import Generator, Iterator

import numpy as np
import torch
from torch import Tensor

from pyhighlights_core.models.methods.genspp import GenSPP
from pyhighlights_core.models.population import genes_of, unpacked
from pyhighlights_core.models.vocabulary import UNKNOWN
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.candidates import Judge, Judged
from pyhighlights_core.training.checkpoint import Checkpoint
from pyhighlights_core.training.inference import predict
from pyhighlights_core.training.log_ratios import word_evidence
from pyhighlights_core.training.loop import WORTHWHILE_GAIN, Epoch, Status, class_weights, curve_scores

_MUTATION = 0.05
_GOOD_ENOUGH = 0.01
# Our recipe judges candidates on a sample of about this many words, within these counts of texts.
_SAMPLE_WORDS, _SAMPLE_TEXTS = 20_000, (200, 2000)


def published_fitness(loss: Tensor, rate: Tensor, limit: float) -> Tensor:
    reward = ((1 - rate) * (1 - loss.clamp(max=1))).clamp(min=0).sqrt()
    return torch.where(loss > limit, 1.0, 1 / (1 - reward + 1e-8))


class Evolution:
    def __init__(self, model: GenSPP, train: EncodedSplit, val: EncodedSplit, seed: int) -> None:
        self.model, self.settings, self.train, self.val, self.seed = model, model.settings, train, val, seed
        words = 1 + max(UNKNOWN, *(int(ids.max(initial=0)) for ids in (*train.ids, *val.ids)))
        telling = word_evidence(train, words, model.predictor.head.out_features)[:, -1]
        self.judge = Judge(model, class_weights(model, train), telling)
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
    def warnings(self) -> list[str]:
        if self.settings.improved or self.population["loss"].min() <= self.settings.loss_limit:
            return []
        return [
            f"No candidate's loss came under the limit of {self.settings.loss_limit:g}, so all tied and the search "
            "was blind. Raise the loss limit, or use the workbench recipe."
        ]

    def run(self) -> Iterator[Status | Epoch]:
        while self.generations_left:
            yield from self._breed()
        if self.settings.improved:
            judged = yield from self._judged(self.population["chromosome"][:1], self.train, self.val, "Last predictor")
            self._adopt(judged.predictors[0])
        else:
            self._adopt(self.population["predictor"][0])

    def _breed(self) -> Iterator[Status | Epoch]:
        torch.manual_seed(np.random.default_rng([self.seed, self.generation]).integers(2**63))
        before = self.population
        chromosomes = self._children() if before else self._random_selectors()
        judged = yield from self._judged(chromosomes, *self.samples, f"Generation {self.generation + 1}")
        born = {
            "chromosome": chromosomes,
            "fitness": self._fitness(judged),
            "loss": judged.loss,
            "predictor": judged.predictors,
        }
        everyone = {name: torch.cat([before[name], values]) for name, values in born.items()} if before else born
        survivors = self._survivors(everyone["fitness"])
        self.population = {name: values[survivors] for name, values in everyone.items()}
        self.generation += 1
        gain = 1 / before["fitness"][0] - 1 / self.population["fitness"][0] if before else 1
        self.best_generation = self.generation if gain > 0 else self.best_generation
        self.last_gain = self.generation if gain > WORTHWHILE_GAIN else self.last_gain
        self._adopt(self.population["predictor"][0])
        scores, loss = curve_scores(predict(self.model, self.samples[1])), self.population["loss"][0].item()
        yield Epoch(
            self.generation, judged.loss.mean().item(), loss, scores, self.best_generation, self.generations_left
        )

    def _judged(
        self, chromosomes: Tensor, train: EncodedSplit, val: EncodedSplit, doing: str
    ) -> Generator[Status, None, Judged]:
        judging = self.judge.judge(chromosomes, train, val)
        while True:
            try:
                done = self.generation + next(judging)
            except StopIteration as end:
                return end.value
            yield Status(done, self.generation + max(1, self.generations_left), doing)

    def _fitness(self, judged: Judged) -> Tensor:
        # A candidate whose predictor diverged is the least fit, and no reason to end the search.
        loss = judged.loss.nan_to_num(nan=1e6, posinf=1e6)
        if not self.settings.improved:
            return published_fitness(loss, judged.rate, self.settings.loss_limit)
        # Graded at any loss, so the search is never blind. The loss alone would be as content with words for one of two
        # classes and any filler for the other.
        return 1 / (loss + self.settings.contiguity_weight * judged.breaks + judged.missed + 1e-8)

    def _random_selectors(self) -> Tensor:
        """Drawn as torch starts a GRU and a linear layer."""
        genes = sum(weights.numel() for weights in genes_of(self.model.selector))
        bound = self.settings.hidden_size**-0.5
        return torch.empty(self.settings.population, genes).uniform_(-bound, bound)

    def _children(self) -> Tensor:
        chromosomes, couples = self.population["chromosome"], self.settings.population // 2
        parents = torch.multinomial(self.population["fitness"], 2 * couples, replacement=True)
        first, second = chromosomes[parents].split(couples)
        before_cut = torch.arange(first.shape[1]) < torch.randint(1, first.shape[1], (couples, 1))
        children = torch.cat([first.where(before_cut, second), second.where(before_cut, first)])
        return children + _MUTATION * torch.randn_like(children)

    def _survivors(self, fitness: Tensor) -> Tensor:
        """The better half of the places go to the fittest; the rest are drawn by fitness."""
        size, order = self.settings.population, fitness.argsort(descending=True, stable=True)
        best, rest = order[: size // 2], order[size // 2 :]
        return torch.cat([best, rest[torch.multinomial(fitness[rest], size - len(best)).sort().values]])

    def _adopt(self, predictor: Tensor) -> None:
        for part, chromosome in (
            (self.model.selector, self.population["chromosome"][0]),
            (self.model.predictor, predictor),
        ):
            for weights, genes in zip(genes_of(part), unpacked(chromosome.unsqueeze(0), part), strict=True):
                weights.detach().copy_(genes[0])

    def _sample(self, split: EncodedSplit) -> EncodedSplit:
        texts = int(np.clip(_SAMPLE_WORDS / max(1, split.lengths.mean()), *_SAMPLE_TEXTS))
        return split.part(np.random.default_rng(self.seed).permutation(len(split))[:texts])

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            {"at": [self.generation, self.best_generation, self.last_gain]}, {"population": self.population}
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        self.generation, self.best_generation, self.last_gain = checkpoint.state["at"]
        self.population = checkpoint.tensors["population"]
