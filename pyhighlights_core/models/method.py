"""The frame that all methods share: a selector marks words, and a predictor reads only those."""

import zlib
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.encoder import Encoder, Reading
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.selection import Rule, Selection, select
from pyhighlights_core.models.vocabulary import PADDING


class Selector(nn.Module):
    def __init__(self, encoder: Encoder, rule: Rule, parts: ModelFactory) -> None:
        super().__init__()
        self.encoder, self.rule = encoder, rule
        self.lexicon, self.always_samples = parts.lexicon, parts.settings.sample_at_evaluation
        self.head = nn.Linear(encoder.width, 2)

    def forward(self, text: Reading) -> Selection:
        draws = self._own_draws(text.ids) if self.always_samples and not self.training else None
        sample = self.training or self.always_samples
        return select(self.head(text.states), text.words, sample=sample, rule=self.rule, draws=draws)

    def _own_draws(self, ids: Tensor) -> Tensor:
        """Seeded by each text's words, so that it gets the same marks whenever and beside whatever it is read."""
        seeds = (self.lexicon.spelling([word for word in row if word != PADDING]) for row in ids.tolist())
        draws = [np.random.default_rng(zlib.crc32(seed)).random(ids.shape[1], np.float32) for seed in seeds]
        return torch.from_numpy(np.stack(draws)).to(ids.device)


class Predictor(nn.Module):
    def __init__(self, encoder: Encoder, parts: ModelFactory) -> None:
        super().__init__()
        self.encoder, self.compact = encoder, parts.settings.compact
        self.head = nn.Linear(encoder.width, parts.classes)

    def forward(self, text: Reading, kept: Tensor | None = None) -> Tensor:
        """Class logits from the kept words, or from all."""
        return self.head(text.summary(kept, self.compact))


class Output(NamedTuple):
    selection: Selection
    logits: Tensor
    """The prediction, from the selected words alone."""
    text: Reading
    """The predictor's, for asking it again under another mask."""
    links: Tensor | None = None
    """[text, entry, 2]: logits of whether each entry of a knowledge base applies."""


class Method(nn.Module):
    """As it stands, the plain method: two encoders, the base loss, one step a batch. Each file overrides a part."""

    published_rule: Rule = "larger_logit"
    predictor_has_norm = True
    shares_encoder = False

    def __init__(self, parts: ModelFactory) -> None:
        super().__init__()
        self.settings = parts.settings
        self.rule: Rule = "expected_count" if parts.settings.improved else self.published_rule
        self.add_modules(parts)

    def add_modules(self, parts: ModelFactory) -> None:
        self.selector = Selector(parts.encoder(), self.rule, parts)
        encoder = self.selector.encoder if self.shares_encoder else parts.encoder(self.predictor_has_norm)
        self.predictor = Predictor(encoder, parts)

    def forward(self, ids: Tensor) -> Output:
        selection, text = self.select(ids)
        return Output(selection, self.predictor(text, selection.kept), text)

    def select(self, ids: Tensor) -> tuple[Selection, Reading]:
        """The marks, and the text as the predictor will read it."""
        text = self.predictor.encoder.read(ids)
        return self.selector(text if self.shares_encoder else self.selector.encoder.read(ids)), text

    def predict(self, ids: Tensor, kept: Tensor) -> Tensor:
        return self.predictor(self.predictor.encoder.read(ids), kept)

    def loss(self, output: Output, lesson: Batch) -> Tensor:
        """The method's own objective, which is also measured on validation."""
        return lesson.error(output.logits) + lesson.penalty(output.selection)

    def whole_text_error(self, text: Reading, lesson: Batch) -> Tensor | float:
        """Our recipe's addition: whole texts teach the predictor every word, whatever the selector likes so far."""
        return lesson.error(self.predictor(text)) if self.settings.improved else 0.0

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        output = self(lesson.ids)
        return learner.step(self.loss(output, lesson) + self.whole_text_error(output.text, lesson))


class GuidedMethod(Method):
    """A method with a third module, which first learns alone for `warmup_epochs`."""

    guide: nn.Module
    keeps_best_guide = False
    """Whether the warm-up ends by going back to the guide's best epoch."""

    def guide_error(self, lesson: Batch) -> Tensor:
        raise NotImplementedError
