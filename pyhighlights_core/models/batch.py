"""One batch, and the loss terms that every method draws from it."""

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
    ramp: float = 1.0
    """How much of their weight the penalties have reached."""
    step: int = 0
    """How many steps the selector has taken."""

    @cached_property
    def words(self) -> Tensor:
        return (self.ids != PADDING).float()

    def error(self, logits: Tensor) -> Tensor:
        """Cross entropy against the labels."""
        return functional.cross_entropy(logits, self.labels, self.class_weights)

    def penalty(self, selection: Selection) -> Tensor:
        """All that is asked of a selection itself: sparsity, contiguity and, if supervised, the gold marks."""
        settings, kept = self.settings, selection.kept
        sparsity = sparsity_penalty(
            kept, self.words, settings.sparsity, per_text=settings.improved and self.gold is None
        )
        shape = settings.sparsity_weight * sparsity + settings.contiguity_weight * contiguity_penalty(kept, self.words)
        if self.gold is None:
            return self.ramp * shape
        gold = self.gold.flatten()
        missed = functional.cross_entropy(
            selection.logits.flatten(0, 1), gold, ignore_index=UNANNOTATED, reduction="sum"
        )
        return self.ramp * shape + settings.supervision_weight * missed / (gold != UNANNOTATED).sum().clamp(min=1)


def divergence(reference: Tensor, other: Tensor) -> Tensor:
    """KL(reference ‖ other) of two batches of class logits, averaged over the texts."""
    reference, other = reference.log_softmax(-1), other.log_softmax(-1)
    return torch.sum(reference.exp() * (reference - other), dim=-1).mean()
