"""One batch, and the loss terms that all methods share."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from pyhighlights_core.models.selection import Selection, contiguity_penalty, sparsity_penalty
from pyhighlights_core.models.settings import Settings
from pyhighlights_core.models.vocabulary import PADDING

UNANNOTATED = -1


@dataclass
class Batch:
    ids: Tensor
    labels: Tensor
    settings: Settings
    gold: Tensor | None = None
    """Per word 0, 1 or `UNANNOTATED`. None unless training is supervised."""
    links: Tensor | None = None
    """[text, entry], 1 where an entry of the knowledge base applies."""
    class_weights: Tensor | None = None
    penalty_scale: float = 1.0
    """Warms up from 0 to 1, and scales the sparsity and contiguity penalties."""
    step: int = 0
    """How many steps the selector has taken."""

    @cached_property
    def word_mask(self) -> Tensor:
        """1 on words, 0 on padding."""
        return (self.ids != PADDING).float()

    def cross_entropy(self, logits: Tensor) -> Tensor:
        """Against the labels, with the class weights."""
        return functional.cross_entropy(logits, self.labels, self.class_weights)

    def penalty(self, selection: Selection) -> Tensor:
        """The regularisers of a selection: sparsity, contiguity and, if supervised, the loss on gold highlights."""
        settings, kept = self.settings, selection.kept
        per_text = settings.improved and self.gold is None
        sparsity = sparsity_penalty(kept, self.word_mask, settings.sparsity, per_text=per_text)
        contiguity = contiguity_penalty(kept, self.word_mask)
        penalty = self.penalty_scale * (settings.sparsity_weight * sparsity + settings.contiguity_weight * contiguity)
        if self.gold is None:
            return penalty
        gold = self.gold.flatten()
        supervision = functional.cross_entropy(
            selection.logits.flatten(0, 1), gold, ignore_index=UNANNOTATED, reduction="sum"
        )
        return penalty + settings.supervision_weight * supervision / (gold != UNANNOTATED).sum().clamp(min=1)


def kl_divergence(reference: Tensor, other: Tensor) -> Tensor:
    """KL(reference ‖ other) of two batches of class logits, averaged over the texts."""
    reference, other = reference.log_softmax(-1), other.log_softmax(-1)
    return torch.sum(reference.exp() * (reference - other), dim=-1).mean()
