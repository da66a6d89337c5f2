"""G-RAT: a classifier's attention over the whole text shows the selector where to look.

Pick it when the selector cannot find its feet alone, as on long texts.

Hu and Yu 2024, "Learning Robust Rationales for Model Explainability: A Guidance-Based Approach", AAAI.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pyhighlights_core.models.batch import Batch, divergence
from pyhighlights_core.models.encoder import Encoder
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.gru import GruEncoder
from pyhighlights_core.models.method import GuidedMethod, Output
from pyhighlights_core.models.optimizer import Optimizer

PUBLISHED = {"warmup_epochs": 10}


class Guider(nn.Module):
    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.attention = nn.Linear(encoder.width, 1)
        self.head = nn.Linear(encoder.width, classes)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's attention, and the class logits."""
        text = self.encoder.read(ids)
        scores = self.attention(text.states).squeeze(-1)
        if self.training:
            scores = scores + torch.randn_like(scores).abs()
        attention = scores.masked_fill(text.words == 0, -1e9).softmax(dim=1) * text.words
        return attention, self.head((attention.unsqueeze(1) @ text.states).squeeze(1))


def keep_targets(attention: Tensor, words: Tensor) -> Tensor:
    lengths = words.sum(dim=1, keepdim=True).clamp(min=1)
    return (attention / (attention.sum(dim=1, keepdim=True) / lengths + 1 / (lengths + 1))).clamp(max=1)


class GRAT(GuidedMethod):
    guide: Guider

    def add_modules(self, parts: ModelFactory) -> None:
        super().add_modules(parts)
        self.guide = Guider(parts.encoder(), parts.classes)
        if isinstance(self.selector.encoder, GruEncoder):
            self.predictor.encoder.norm = self.selector.encoder.norm

    def guide_error(self, lesson: Batch) -> Tensor:
        return lesson.error(self.guide(lesson.ids)[1])

    def loss(self, output: Output, lesson: Batch) -> Tensor:
        with torch.no_grad():
            attention, guided = self.guide.eval()(lesson.ids)
        words, keep_logits = lesson.words, output.selection.logits[..., 1]
        missed = functional.binary_cross_entropy_with_logits(
            keep_logits, keep_targets(attention, words), reduction="none"
        )
        guidance = (missed * words).sum() / words.sum().clamp(min=1)
        halfway = torch.logaddexp(output.logits.log_softmax(-1), guided.log_softmax(-1))
        jensen_shannon = (divergence(output.logits, halfway) + divergence(guided, halfway)) / 2
        share = max(0.0, 1 - max(lesson.step - 1, 0) * self.settings.guidance_decay)
        guidance, agreement = self.settings.guidance_weight * guidance, self.settings.agreement_weight * jensen_shannon
        return super().loss(output, lesson) + share * guidance + (1 - share) * agreement

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        self.guide.train()
        learner.step(self.guide_error(lesson), self.guide)
        return super().train_step(lesson, learner)
