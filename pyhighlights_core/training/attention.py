"""Training the default model: its SVM first, then epochs of attention, and last what learns from marked texts."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pyhighlights_core.models.attention.model import AttentionModel, Texts
from pyhighlights_core.models.attention.rankers import GruRanker, LinearRanker, Ranked
from pyhighlights_core.models.batches import batch_by_length
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.vocabulary import PADDING
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.loop import EpochResult, Status, Trainer

_MIXES = torch.tensor([0.25, 0.5, 1, 1.5, 2, 3, 4.5, 7, 10, 15])
_SHARPNESSES = torch.logspace(-1.3, 0.5, 19)
_SCALE_WORDS = 20_000
_WARMUP_STEPS_PER_ROOT_WORD = 8
# In marked words: from so many a GRU ranks better than a linear model, and it is shown no more than so many.
_ENOUGH_FOR_GRU, _MOST_MARKED = 40_000, 1_500_000
_RANKER_EPOCHS, _RANKER_STEPS, _RANKER_RATE = 7, 150, 0.012


class AttentionTrainer(Trainer):
    """What comes before and after the epochs follows from the data and the seed, so no checkpoint holds it."""

    model: AttentionModel

    def __init__(self, model: AttentionModel, train: EncodedSplit, val: EncodedSplit, seed: int) -> None:
        super().__init__(model, train, val, seed)
        # Attention starts even, and over a long text it needs more steps to find the words than to get the answers.
        self._warmup_steps = round(_WARMUP_STEPS_PER_ROOT_WORD * math.sqrt(np.mean(train.lengths)))

    def run(self) -> Iterator[Status | EpochResult | None]:
        yield self._status(0, "Counting words")
        self._fit_counts()
        yield from super().run()
        self.model.eval()
        self._fit_mix()
        if self.settings.supervised:
            yield from self._fit_ranker()
        self._fit_sharpness()

    def _fit_counts(self) -> None:
        train, table = self.train, self.model.table
        entries = table.entries
        words = np.unique(entries.word[np.concatenate(train.ids)])[:_SCALE_WORDS]
        self.model.pooling.fit_scale(torch.from_numpy(table.vectors()[words if len(words) else [0]]).float())
        batches = ((train.padded_ids(rows).numpy(), train.labels[rows]) for rows in train.eval_batches())
        self.model.ngrams.fit(((entries.of(ids), ids != PADDING, own) for ids, own in batches), self._class_weights)

    def _monitored_value(self, scores: dict[str, float | None], loss: float) -> float:
        """The share of words is fixed, and marks are learnt afterwards, so only the answers count."""
        return 1 - (scores["f1"] or 0.0) + 0.05 * loss

    @torch.no_grad()
    def _fit_mix(self) -> None:
        batches, model = self.val.eval_batches(), self.model
        read = (Texts(model, self.val.padded_ids(rows)) for rows in batches)
        pooled, linear = map(torch.cat, zip(*(model.parts(texts, texts.word_mask) for texts in read), strict=True))

        def cost(pair: tuple[Tensor, Tensor]) -> float:
            return self._cost(pair[1] * (pooled + pair[0] * linear), batches, pair[0], self._class_weights)

        model.mix = min(product(_MIXES, _SHARPNESSES), key=cost)[0].clone()

    @torch.no_grad()
    def _fit_sharpness(self) -> None:
        batches = self.val.eval_batches()
        logits = torch.cat([self.model(self.val.padded_ids(rows)).logits for rows in batches])
        self.model.sharpness = min(_SHARPNESSES, key=lambda scale: self._cost(scale * logits, batches, scale)).clone()

    def _cost(self, logits: Tensor, batches: list[np.ndarray], ratio: Tensor, weights: Tensor | None = None) -> float:
        """The loss on validation, and a pull of `ratio` towards 1 that matters only beside a few texts."""
        labels = torch.from_numpy(self.val.labels[np.concatenate(batches)])
        return float(functional.cross_entropy(logits, labels, weights) + ratio.log() ** 2 / len(labels))

    def _fit_ranker(self) -> Iterator[Status]:
        train, model = self.train, self.model
        generator = np.random.default_rng(self.seed)
        rows = generator.permutation([row for row, ids in enumerate(train.ids) if len(ids) and len(train.gold[row])])
        if not len(rows):
            return
        marked = train.subset(rows[: 1 + np.searchsorted(train.lengths[rows].cumsum(), _MOST_MARKED)])
        words, batches = int(marked.lengths.sum()), []
        for some in map(np.array, batch_by_length(marked.lengths.tolist(), max(500, words // _RANKER_STEPS))):
            with torch.no_grad():
                texts = Texts(model, marked.padded_ids(some))
                ranked = texts.ranked(model.view(texts).cues)
            batches.append((ranked._replace(vectors=ranked.vectors.half()), marked.padded_gold(some).float()))
            yield self._status(0, "Reading the marked texts")
        if words < _ENOUGH_FOR_GRU:
            linear = model.rankers["linear"] = LinearRanker(model.size)
            linear.fit([(_unpacked(ranked), gold) for ranked, gold in batches])
        else:
            yield from self._fit_gru(batches, generator)

    def _fit_gru(self, batches: list[tuple[Ranked, Tensor]], generator: np.random.Generator) -> Iterator[Status]:
        torch.manual_seed(self.seed)
        ranker = self.model.rankers["gru"] = GruRanker(self.model.size)
        optimizer = Optimizer(ranker, self.settings.model_copy(update={"learning_rate": _RANKER_RATE}))
        order = np.concatenate([generator.permutation(len(batches)) for _ in range(_RANKER_EPOCHS)])
        for step, (ranked, gold) in enumerate(batches[at] for at in order):
            optimizer.scale_lr(ranker, 1 - step / len(order))
            real = ranked.word_mask > 0
            optimizer.step(functional.binary_cross_entropy_with_logits(ranker(_unpacked(ranked))[real], gold[real]))
            yield self._status(0, "Learning from the marked texts")
        ranker.eval()
        self._fit_threshold(ranker)

    @torch.no_grad()
    def _fit_threshold(self, ranker: GruRanker) -> None:
        """So that the validation texts keep the share of words that was asked for, on average."""
        logits, shares = [], []
        for rows in self.val.eval_batches():
            texts = Texts(self.model, self.val.padded_ids(rows))
            cues, real = self.model.view(texts).cues, texts.word_mask > 0
            own = ranker(texts.ranked(cues)).masked_fill(~real, -math.inf)
            logits.append(own.scatter(1, own.argmax(dim=1, keepdim=True), math.inf)[real])
            shares.append((texts.word_mask / cues.lengths)[real])
        ordered, order = torch.cat(logits).sort(descending=True)
        if len(beyond := ordered[torch.cat(shares)[order].cumsum(0) > self.settings.sparsity * len(self.val)]):
            self.model.threshold = beyond[0].clamp(max=20)
        else:
            self.model.threshold = torch.tensor(-20.0)


def _unpacked(ranked: Ranked) -> Ranked:
    """Its vectors are kept in half precision, as they take most of the memory."""
    return ranked._replace(vectors=ranked.vectors.float())
