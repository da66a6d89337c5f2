"""The selector reads the whole text, and keeps the evidence for its answer. The predictor reads only what is kept.

Both are one classifier: attention over word vectors, joined with an SVM on n-grams.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pyhighlights_core.models.attention.cues import Cues
from pyhighlights_core.models.attention.ngrams import NgramSvm
from pyhighlights_core.models.attention.pooling import AttentionPooling, Words
from pyhighlights_core.models.attention.rankers import GruRanker, LinearRanker, Ranked
from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.selection import Selection, ranks
from pyhighlights_core.models.vocabulary import PADDING
from pyhighlights_core.models.word_table import Entries, WordTable

# Low during the epochs, or the SVM would hide from early stopping what the attention still gains.
_FIRST_MIX = 0.5
_SUPERVISION_WEIGHT = 0.3


class Texts:
    """A batch bound to the model. What several masks share is computed once."""

    def __init__(self, model: "AttentionModel", ids: Tensor) -> None:
        self._model, self.word_mask, table = model, (ids != PADDING).float(), model.table
        self._ids, known = ids.numpy(), table.entries
        distinct, places = np.unique(2 * known.word[self._ids] + known.side[self._ids], return_inverse=True)
        self.places, self._sides = torch.from_numpy(places).view_as(ids), torch.from_numpy(distinct % 2)
        self.vectors = model.pooling.standardize(torch.from_numpy(table.vectors()[distinct // 2]).float())

    @cached_property
    def entries(self) -> Entries:
        return self._model.table.entries.of(self._ids)

    @cached_property
    def words(self) -> Words:
        return self._model.pooling.read(self.vectors, self._sides, self.places)

    def ranked(self, cues: Cues) -> Ranked:
        return Ranked(cues.features(), cues.prior(), self.vectors, self.places, self.word_mask)


class View(NamedTuple):
    """What the selector makes of whole texts."""

    answer: Tensor
    rival: Tensor
    cues: Cues


class AttentionModel(Method):
    mix: Tensor
    """The weight of the SVM's scores beside the attention's logits."""
    sharpness: Tensor
    """Scales the logits, so that confidence fits how often answers on selected words are right."""
    threshold: Tensor
    """The GRU ranker's logit from which a word is kept."""

    def add_modules(self, factory: ModelFactory) -> None:
        assert isinstance(factory.vocabulary, WordTable)
        self.table, self.size = factory.vocabulary, factory.vocabulary.vectors().shape[1]
        self.pooling, self.ngrams = AttentionPooling(self.size, self.classes), NgramSvm(self.classes)
        self.rankers = nn.ModuleDict()
        for name, value in {"mix": _FIRST_MIX, "sharpness": 1.0, "threshold": 0.0}.items():
            self.register_buffer(name, torch.tensor(value))

    def restore_fitted(self, weights: dict[str, Tensor]) -> None:
        for name, kind in {"linear": LinearRanker, "gru": GruRanker}.items():
            if any(key.startswith(f"rankers.{name}.") for key in weights):
                self.rankers[name] = kind(self.size)
        for name in self.fitted():
            module, _, buffer = name.rpartition(".")
            setattr(self.get_submodule(module), buffer, weights[name])

    def fitted(self) -> dict[str, Tensor]:
        return dict(self.named_buffers())

    def forward(self, ids: Tensor) -> Output:
        return self.keeping(ids, torch.zeros(ids.shape))

    def keeping(self, ids: Tensor, always: Tensor) -> Output:
        texts = Texts(self, ids)
        view = self.view(texts)
        margins, counts = self._rank(texts, view.cues)
        required = (always > 0) | _best_of_each_side(margins, texts)
        counts = counts.maximum(required.sum(dim=1, keepdim=True))
        priority = ranks(margins.masked_fill(required, torch.inf).masked_fill(texts.word_mask == 0, -torch.inf))
        kept = (priority < counts) * texts.word_mask
        logits = self._logits(texts, kept)
        if len(unconvinced := (logits.argmax(dim=1) != view.answer).nonzero()[:, 0]):
            self._add_evidence(texts, view, unconvinced, priority.masked_fill(required, -1), counts, kept, logits)
        scores = margins.sigmoid().masked_fill(always > 0, 1) * texts.word_mask
        selection = Selection(kept, scores, torch.stack([margins * 0, margins], dim=-1), ~kept.any(dim=1))
        return Output(selection, logits, texts)  # type: ignore[arg-type]

    def predict(self, ids: Tensor, kept: Tensor) -> Tensor:
        return self._logits(Texts(self, ids), kept)

    def parts(self, texts: Texts, kept: Tensor, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The attention's logits and the SVM's scores, of all texts or some `rows`. No other word has a part."""
        words, entries = (
            (texts.words, texts.entries) if rows is None else (texts.words.of(rows), texts.entries.of(rows.numpy()))
        )
        return self.pooling(words, kept).mean(dim=0), self.ngrams(entries, kept)

    def _logits(self, texts: Texts, kept: Tensor, rows: Tensor | None = None) -> Tensor:
        pooled, linear = self.parts(texts, kept, rows)
        return self.sharpness * (pooled + self.mix * linear)

    def view(self, texts: Texts) -> View:
        words, mask = texts.words, texts.word_mask
        logits = self._logits(texts, mask) / self.sharpness
        answer = logits.argmax(dim=1)
        chosen = functional.one_hot(answer, self.classes)
        others = logits.masked_fill(chosen > 0, -torch.inf)
        attention = self.pooling.attention(words, mask)
        leaning = self.pooling.leaning(words, chosen - others.softmax(dim=1))
        salience = words.weights.log().mean(dim=0)[words.places]
        cues = Cues(texts.entries, mask, attention.mean(0), (attention * leaning).mean(0), salience, leaning.mean(0))
        return View(answer, others.argmax(dim=1), cues)

    def _rank(self, texts: Texts, cues: Cues) -> tuple[Tensor, Tensor]:
        """Each word's margin, which is positive for those to keep, and how many of each text that is."""
        if "gru" in self.rankers:
            margins = self.rankers["gru"](texts.ranked(cues)) - self.threshold
            return margins, ((margins > 0) * texts.word_mask).sum(dim=1, keepdim=True).clamp(min=1).long()
        scores = self.rankers["linear"](texts.ranked(cues)) if self.rankers else cues.prior()
        counts = (self.settings.sparsity * cues.lengths).round().clamp(min=1).long()
        ordered = scores.masked_fill(texts.word_mask == 0, -torch.inf).sort(dim=1, descending=True).values
        last = ordered.gather(1, counts - 1).nan_to_num(neginf=0)
        return 2 * (scores - last) + 0.1, counts

    def _add_evidence(
        self, texts: Texts, view: View, rows: Tensor, priority: Tensor, counts: Tensor, kept: Tensor, logits: Tensor
    ) -> None:
        """Where the kept words do not give the whole text's answer, its strongest evidence replaces the weakest of
        them, word by word, and then adds to them, until they do. Changes `kept` and `logits`.
        """
        mask, required = texts.word_mask[rows], priority[rows] < 0
        linear = self.ngrams.evidence(texts.entries.of(rows.numpy()), mask, view.answer[rows], view.rival[rows])
        strength = ranks((view.cues.evidence[rows] + self.mix * linear).masked_fill(mask == 0, -torch.inf))
        strongest = 0
        while len(rows) and strongest < mask.shape[1]:
            strongest += 1 + strongest // 5
            first = required | (strength < strongest)
            rest = ranks(-priority[rows].masked_fill(first, -1)) < counts[rows]
            kept[rows] = (first | rest) * mask
            logits[rows] = self._logits(texts, kept[rows], rows)
            left = logits[rows].argmax(dim=1) != view.answer[rows]
            rows, mask, required, strength = rows[left], mask[left], required[left], strength[left]

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return self._label_loss(output.encoded, batch)  # type: ignore[arg-type]

    def _label_loss(self, texts: Texts, batch: Batch) -> Tensor:
        """Each member learns by itself, from whole texts."""
        logits = self.pooling(texts.words, texts.word_mask)
        return functional.cross_entropy(logits.flatten(0, 1), batch.labels.repeat(len(logits)), batch.class_weights)

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        texts = Texts(self, batch.ids)
        loss = self._label_loss(texts, batch)
        if batch.gold is not None and (marked := (batch.gold > 0).any(dim=1)).any():
            # The answer should rest on what people marked: the loss is the attention that goes elsewhere.
            share = texts.words.mass((batch.gold > 0).float()) / texts.words.mass(texts.word_mask)
            loss = loss - _SUPERVISION_WEIGHT * share[:, marked].log().mean()
        return optimizer.step(loss)


def _best_of_each_side(margins: Tensor, texts: Texts) -> Tensor:
    """A pair shows a reason on both sides."""
    best, sides = torch.zeros_like(margins, dtype=torch.bool), torch.from_numpy(texts.entries.side)
    is_pair = (sides > 0).any(dim=1, keepdim=True)
    for side in (0, 1) if is_pair.any() else ():
        own = (sides == side) & (texts.word_mask > 0) & is_pair
        best |= own & (ranks(margins.masked_fill(~own, -torch.inf)) == 0)
    return best
