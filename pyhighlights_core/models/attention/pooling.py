"""A few small classifiers, each of which weighs a text's words by attention and classifies their weighted mean."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_MEMBERS, _DROPOUT, _INPUT_SCALE = 4, 0.2, 0.4
_WIDTH_RANGE = (48, 128)
# Unbounded, attention soon rests on one word of each training text, and the others are never learnt.
_MAX_LOG_WEIGHT = 3.0


def thinned_linear(layer: nn.Linear, vectors: Tensor, scale: float) -> Tensor:
    """`layer` on scaled `vectors`, with dropout in training. Its draws are bytes, which come eight at a time."""
    if layer.training:
        draws = torch.empty(vectors.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        vectors = vectors * (draws[: vectors.numel()].view_as(vectors) >= int(256 * _DROPOUT))
        scale /= 1 - _DROPOUT
    return functional.linear(vectors, layer.weight * scale, layer.bias)


class Words(NamedTuple):
    """A batch's distinct words as the members read them. A word is read alone, so no other can show through it."""

    places: Tensor
    """[text, position]: which of them stands there."""
    states: Tensor
    """[member, word, width]"""
    weights: Tensor
    """[member, word]: its attention, before that is shared out within a text."""

    def of(self, texts: Tensor) -> "Words":
        return self._replace(places=self.places[texts])

    def counts(self, kept: Tensor) -> Tensor:
        """[text, word]"""
        return kept.new_zeros(len(kept), self.weights.shape[1]).scatter_add_(1, self.places, kept)

    def mass(self, kept: Tensor) -> Tensor:
        """[member, text]: the attention of the kept words, which is never quite 0."""
        return self.weights @ self.counts(kept).T + 1e-9


class AttentionPooling(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, size: int, classes: int) -> None:
        super().__init__()
        width = min(max(2 * classes, _WIDTH_RANGE[0]), _WIDTH_RANGE[1])
        self.hidden = nn.Linear(size, _MEMBERS * width)
        self.second_side = nn.Parameter(torch.zeros(_MEMBERS * width))
        self.query = nn.Parameter(torch.zeros(_MEMBERS, width, 1))
        self.head = nn.Parameter(0.3 * torch.randn(_MEMBERS, width, classes) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(_MEMBERS, 1, classes))
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("spread", torch.ones(()))

    def fit_scale(self, vectors: Tensor) -> None:
        """Words that are read alone all lie in one narrow cone."""
        self.centre = vectors.mean(dim=0)
        self.spread = (vectors - self.centre).square().mean().sqrt().clamp(min=1e-6)

    def standardize(self, vectors: Tensor) -> Tensor:
        return (vectors - self.centre).div_(self.spread)

    def read(self, vectors: Tensor, sides: Tensor, places: Tensor) -> Words:
        """`vectors` are standardized."""
        hidden = thinned_linear(self.hidden, vectors, _INPUT_SCALE)
        if sides.any():
            hidden = hidden + sides.unsqueeze(1) * self.second_side
        states = hidden.relu_().unflatten(1, (_MEMBERS, -1)).transpose(0, 1)
        logits = (states @ self.query).squeeze(-1)
        return Words(places, states, (_MAX_LOG_WEIGHT * torch.tanh(logits / _MAX_LOG_WEIGHT)).exp())

    def forward(self, words: Words, kept: Tensor) -> Tensor:
        """[member, text, class], from the kept words alone."""
        shares = words.counts(kept) * words.weights.unsqueeze(1)
        return shares @ words.states @ self.head / (shares.sum(dim=-1, keepdim=True) + 1e-9) + self.bias

    def attention(self, words: Words, word_mask: Tensor) -> Tensor:
        """[member, text, position], adding up to 1 in each text."""
        return words.weights[:, words.places] * word_mask / words.mass(word_mask).unsqueeze(-1)

    def leaning(self, words: Words, contrast: Tensor) -> Tensor:
        """[member, text, position]: how far each word speaks for its text's `contrast` [text, class] of logits."""
        by_word = contrast @ self.head.mT @ words.states.mT
        return by_word.gather(2, words.places.expand(_MEMBERS, -1, -1))
