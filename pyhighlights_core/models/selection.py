"""From drop/keep logits to a 0/1 mark per word, and the penalties on those marks."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

# larger_logit keeps each word whose keep logit wins. expected_count keeps the best words, as many as sampling would.
Rule = Literal["larger_logit", "expected_count"]


class Selection(NamedTuple):
    kept: Tensor
    """Exactly 0 or 1 per position, with the gradient of the soft choice."""
    scores: Tensor
    """Each word's probability of being kept."""


def select(logits: Tensor, words: Tensor, *, sample: bool, rule: Rule) -> Selection:
    """Decide on each word, under Gumbel noise if `sample`. `words` is 0 on padding."""
    scores = logits.softmax(dim=-1)[..., 1] * words
    soft = functional.gumbel_softmax(logits)[..., 1] * words if sample else scores
    hard = soft > 0.5
    if rule == "expected_count":
        if not sample:
            # An unsure selector, as on long texts, keeps its share by chance in training though no word's logit wins.
            ranks = scores.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
            hard = ranks < scores.sum(dim=1, keepdim=True).round()
        # At least one, or "no words" can become the selector's private code for one class.
        hard = hard.scatter(1, soft.argmax(dim=1, keepdim=True), True)
    # The bracket is exactly zero, so a dropped word's weight is too.
    return Selection((hard + (soft - soft.detach())) * words, scores)


def sparsity_penalty(kept: Tensor, words: Tensor, target: float, *, per_text: bool) -> Tensor:
    """How far the share of kept words is from `target`, in each text or pooled over the batch."""
    if per_text:
        return (kept.sum(dim=1) / words.sum(dim=1).clamp(min=1) - target).abs().mean()
    return (kept.sum() / words.sum().clamp(min=1) - target).abs()


def contiguity_penalty(kept: Tensor, words: Tensor) -> Tensor:
    """The share of neighbouring words of which one is kept and the other is not."""
    pairs = words[:, 1:]
    return (torch.diff(kept, dim=1).abs() * pairs).sum() / pairs.sum().clamp(min=1)
