"""The base classes of all methods: a selector picks words, and a predictor reads only those."""

import importlib
import zlib
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.encoder import EncodedBatch, Encoder
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.selection import Rule, Selection, select
from pyhighlights_core.models.vocabulary import PADDING
from pyhighlights_core.models.word_table import WordTable


class Selector(nn.Module):
    def __init__(self, encoder: Encoder, rule: Rule, factory: ModelFactory) -> None:
        super().__init__()
        self.encoder, self.rule = encoder, rule
        assert not isinstance(factory.vocabulary, WordTable)
        self.vocabulary, self.always_samples = factory.vocabulary, factory.settings.sample_at_evaluation
        self.head = nn.Linear(encoder.output_size, 2)

    def forward(self, encoded: EncodedBatch) -> Selection:
        draws = self._seeded_draws(encoded.ids) if self.always_samples and not self.training else None
        sample = self.training or self.always_samples
        return select(self.head(encoded.states), encoded.word_mask, sample=sample, rule=self.rule, draws=draws)

    def _seeded_draws(self, ids: Tensor) -> Tensor:
        """Seeded by each text's words, so that its selection is the same in any batch and at any time."""
        seeds = (self.vocabulary.stable_key([word for word in row if word != PADDING]) for row in ids.tolist())
        draws = [np.random.default_rng(zlib.crc32(seed)).random(ids.shape[1], np.float32) for seed in seeds]
        return torch.from_numpy(np.stack(draws)).to(ids.device)


class Predictor(nn.Module):
    def __init__(self, encoder: Encoder, factory: ModelFactory) -> None:
        super().__init__()
        self.encoder, self.compact = encoder, factory.settings.compact
        self.head = nn.Linear(encoder.output_size, factory.classes)

    def forward(self, encoded: EncodedBatch, kept: Tensor | None = None) -> Tensor:
        """Class logits from the kept words, or from all."""
        return self.head(encoded.pool(kept, self.compact))


class Output(NamedTuple):
    selection: Selection
    logits: Tensor
    """The prediction, from the selected words alone."""
    encoded: EncodedBatch
    """By the predictor's encoder, to predict again under another mask."""
    links: Tensor | None = None
    """[text, entry, 2]: logits of whether each entry of a knowledge base applies."""


class Method(nn.Module):
    """The base method: two encoders, the base loss, one step a batch. Each file overrides a part."""

    published_rule: Rule = "larger_logit"
    predictor_has_norm = True
    shares_encoder = False

    def __init__(self, factory: ModelFactory) -> None:
        super().__init__()
        self.settings, self.classes = factory.settings, factory.classes
        self.rule: Rule = "expected_count" if factory.settings.improved else self.published_rule
        self.add_modules(factory)

    def add_modules(self, factory: ModelFactory) -> None:
        self.selector = Selector(factory.encoder(), self.rule, factory)
        encoder = self.selector.encoder if self.shares_encoder else factory.encoder(self.predictor_has_norm)
        self.predictor = Predictor(encoder, factory)

    def fitted(self) -> dict[str, Tensor]:
        """What a stored model must hold besides the parameters."""
        return {}

    def restore_fitted(self, weights: dict[str, Tensor]) -> None:
        """Take that back, before the parameters are loaded."""

    def forward(self, ids: Tensor) -> Output:
        selection, encoded = self.select(ids)
        return Output(selection, self.predictor(encoded, selection.kept), encoded)

    def keeping(self, ids: Tensor, always: Tensor) -> Output:
        """As `forward`, with the words that are `always` a reason among the selected."""
        output = self(ids)
        kept, scores = output.selection.kept.maximum(always), output.selection.scores.maximum(always)
        selection = output.selection._replace(kept=kept, scores=scores)
        return output._replace(selection=selection, logits=self.predict(ids, kept))

    def select(self, ids: Tensor) -> tuple[Selection, EncodedBatch]:
        """The selection, and the batch as the predictor's encoder will read it."""
        encoded = self.predictor.encoder.encode(ids)
        return self.selector(encoded if self.shares_encoder else self.selector.encoder.encode(ids)), encoded

    def predict(self, ids: Tensor, kept: Tensor) -> Tensor:
        return self.predictor(self.predictor.encoder.encode(ids), kept)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        """The method's own objective, which is also measured on validation."""
        return batch.cross_entropy(output.logits) + batch.penalty(output.selection)

    def full_text_loss(self, encoded: EncodedBatch, batch: Batch) -> Tensor | float:
        """The workbench recipe's auxiliary loss: the predictor also learns from unmasked texts."""
        return batch.cross_entropy(self.predictor(encoded)) if self.settings.improved else 0.0

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        output = self(batch.ids)
        return optimizer.step(self.loss(output, batch) + self.full_text_loss(output.encoded, batch))


class GuidedMethod(Method):
    """A method with a third module, which is first pretrained alone for `warmup_epochs`."""

    guide: nn.Module
    keeps_best_guide = False
    """Whether the warm-up ends by going back to the guide's best epoch."""

    def guide_loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError


def build_model(method: str, factory: ModelFactory) -> Method:
    """A new model of the one `Method` subclass in `methods/<method>.py`, or over a word encoder in `attention/`."""
    path = "attention.model" if factory.settings.word_encoder else f"methods.{method}"
    module = importlib.import_module(f"pyhighlights_core.models.{path}")
    (method_class,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__ and issubclass(value, Method)
    )
    return method_class(factory)
