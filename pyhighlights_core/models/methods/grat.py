"""G-RAT: a classifier's attention over the whole text shows the selector where to look.

Pick it when the selector does not converge on its own, as on long texts.

Hu and Yu 2024, "Learning Robust Rationales for Model Explainability: A Guidance-Based Approach", AAAI.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pyhighlights_core.models.batch import Batch, kl_divergence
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
        self.attention = nn.Linear(encoder.output_size, 1)
        self.head = nn.Linear(encoder.output_size, classes)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's attention, and the class logits."""
        encoded = self.encoder.encode(ids)
        scores = self.attention(encoded.states).squeeze(-1)
        if self.training:
            scores = scores + torch.randn_like(scores).abs()
        attention = scores.masked_fill(encoded.word_mask == 0, -1e9).softmax(dim=1) * encoded.word_mask
        return attention, self.head((attention.unsqueeze(1) @ encoded.states).squeeze(1))


def keep_targets(attention: Tensor, word_mask: Tensor) -> Tensor:
    lengths = word_mask.sum(dim=1, keepdim=True).clamp(min=1)
    return (attention / (attention.sum(dim=1, keepdim=True) / lengths + 1 / (lengths + 1))).clamp(max=1)


class GRAT(GuidedMethod):
    guide: Guider

    def add_modules(self, factory: ModelFactory) -> None:
        super().add_modules(factory)
        self.guide = Guider(factory.encoder(), factory.classes)
        if isinstance(self.selector.encoder, GruEncoder):
            self.predictor.encoder.norm = self.selector.encoder.norm

    def guide_loss(self, batch: Batch) -> Tensor:
        return batch.cross_entropy(self.guide(batch.ids)[1])

    def loss(self, output: Output, batch: Batch) -> Tensor:
        with torch.no_grad():
            attention, guide_logits = self.guide.eval()(batch.ids)
        word_mask, keep_logits = batch.word_mask, output.selection.logits[..., 1]
        word_losses = functional.binary_cross_entropy_with_logits(
            keep_logits, keep_targets(attention, word_mask), reduction="none"
        )
        guidance = (word_losses * word_mask).sum() / word_mask.sum().clamp(min=1)
        mixture = torch.logaddexp(output.logits.log_softmax(-1), guide_logits.log_softmax(-1))
        jensen_shannon = (kl_divergence(output.logits, mixture) + kl_divergence(guide_logits, mixture)) / 2
        share = max(0.0, 1 - max(batch.step - 1, 0) * self.settings.guidance_decay)
        guidance, agreement = self.settings.guidance_weight * guidance, self.settings.agreement_weight * jensen_shannon
        return super().loss(output, batch) + share * guidance + (1 - share) * agreement

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        self.guide.train()
        optimizer.step(self.guide_loss(batch), self.guide)
        return super().train_step(batch, optimizer)
