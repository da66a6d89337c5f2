"""From drop/keep logits to a 0/1 mask over the words, and the penalties on that mask."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor

# larger_logit keeps each word whose keep logit wins, and at_least_one the best word too if none does.
# expected_count keeps the best words, as many as sampling would, and at least one.
Rule = Literal["larger_logit", "at_least_one", "expected_count"]


class Selection(NamedTuple):
    kept: Tensor
    """Exactly 0 or 1 per position, with the gradient of the soft choice (straight-through estimator)."""
    scores: Tensor
    """Each word's probability of being kept."""
    logits: Tensor
    """Drop and keep."""
    empty: Tensor
    """Per text, whether the selector chose no word, before one was kept for it."""


def select(logits: Tensor, word_mask: Tensor, *, sample: bool, rule: Rule, draws: Tensor | None = None) -> Selection:
    """Keep or drop each word; by Gumbel-softmax from uniform `draws` if `sample`. `word_mask` is 0 on padding."""
    margin = logits[..., 1] - logits[..., 0]
    scores = margin.sigmoid() * word_mask
    soft = scores
    if sample:
        # The difference of two Gumbel draws is a logistic one.
        soft = (margin + (torch.rand_like(margin) if draws is None else draws).logit(eps=1e-7)).sigmoid() * word_mask
    hard = soft > 0.5
    if rule == "expected_count" and not sample:
        # An unsure selector, as on long texts, keeps its share by chance in training though no word's logit wins.
        hard = ranks(scores) < scores.sum(dim=-1, keepdim=True).round()
    empty = ~hard.any(dim=-1)
    if rule != "larger_logit":
        # Otherwise the selector can signal a class by selecting nothing.
        hard = hard.scatter(-1, soft.argmax(dim=-1, keepdim=True), True)
    # Straight-through estimator. The bracket is exactly zero, so a dropped word's weight is too.
    return Selection((hard + (soft - soft.detach())) * word_mask, scores, logits, empty)


def select_by_score(margin: Tensor, word_mask: Tensor, share: float | None) -> Selection:
    """Without noise or gradient: the words that score 0 or more, or each text's best `share`, and at least one."""
    hard = margin >= 0
    if share is not None:
        k = (share * word_mask.sum(dim=-1, keepdim=True)).round().clamp(min=1)
        hard = ranks(margin.masked_fill(word_mask == 0, -torch.inf)) < k
    kept = hard * word_mask
    return Selection(kept, margin.sigmoid() * word_mask, torch.stack([margin * 0, margin], dim=-1), ~kept.any(dim=-1))


def ranks(scores: Tensor) -> Tensor:
    return scores.argsort(dim=-1, descending=True, stable=True).argsort(dim=-1)


def sparsity_penalty(kept: Tensor, word_mask: Tensor, target: float, *, per_text: bool) -> Tensor:
    """How far the share of kept words is from `target`, in each text or pooled over the batch."""
    if per_text:
        return (kept.sum(dim=1) / word_mask.sum(dim=1).clamp(min=1) - target).abs().mean()
    return (kept.sum() / word_mask.sum().clamp(min=1) - target).abs()


def contiguity_penalty(kept: Tensor, word_mask: Tensor) -> Tensor:
    """The share of neighbouring words of which one is kept and the other is not."""
    pairs = word_mask[:, 1:]
    return (torch.diff(kept, dim=1).abs() * pairs).sum() / pairs.sum().clamp(min=1)
