"""Two ways to learn from marked texts which words people mark: one for a few texts, and one for many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pyhighlights_core.models.attention.cues import FEATURES
from pyhighlights_core.models.attention.pooling import thinned_linear
from pyhighlights_core.models.recurrence import gru_states

# Ridge penalties: it takes some dozens of texts to move the ranking far.
_ON_FEATURES, _ON_VECTORS, _ON_INTERCEPTS = 300.0, 1000.0, 0.1
_NEWTON_STEPS, _USUAL_INTERCEPT = 6, -1.2
_WIDTH, _GRU_SIZE, _INPUT_SCALE = 48, 24, 0.3


class Ranked(NamedTuple):
    """A batch as a ranker reads it."""

    features: Tensor
    prior: Tensor
    vectors: Tensor
    """Of its distinct words, standardized."""
    places: Tensor
    word_mask: Tensor


class LinearRanker(nn.Module):
    """A correction to the prior, by logistic regression.

    Each text has an intercept of its own, so it learns which words of a text are marked, and not how many.
    """

    on_features: Tensor
    on_vectors: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("on_features", torch.zeros(FEATURES))
        self.register_buffer("on_vectors", torch.zeros(size))

    def forward(self, batch: Ranked) -> Tensor:
        return batch.prior + batch.features @ self.on_features + (batch.vectors @ self.on_vectors)[batch.places]

    def fit(self, batches: Sequence[tuple[Ranked, Tensor]]) -> None:
        """Each batch comes with its gold marks."""
        rows, counts = [], []
        for batch, gold in batches:
            mask = batch.word_mask.unsqueeze(-1)
            columns = torch.cat([batch.prior.unsqueeze(-1), batch.features, batch.vectors[batch.places]], dim=-1)
            columns -= (columns * mask).sum(dim=1, keepdim=True) / mask.sum(dim=1, keepdim=True)
            rows.append(torch.cat([gold.unsqueeze(-1), columns], dim=-1)[batch.word_mask > 0].numpy())
            counts.append(batch.word_mask.sum(dim=1).long().numpy())
        table = np.concatenate(rows)
        marks, prior, inputs = table[:, 0], table[:, 1], table[:, 2:]
        on_features = _ON_FEATURES * np.maximum(inputs[:, :FEATURES].var(axis=0), 0.01)
        penalties = np.concatenate([on_features, np.full(len(self.on_vectors), _ON_VECTORS)])
        weights = torch.from_numpy(_newton(inputs, marks, prior, np.concatenate(counts), penalties))
        self.on_features, self.on_vectors = weights[:FEATURES].clone(), weights[FEATURES:].clone()


def _newton(
    inputs: np.ndarray, marks: np.ndarray, offset: np.ndarray, lengths: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The intercepts are eliminated from each step (the Schur complement), so they add nothing to its size."""
    starts, weights = np.cumsum(lengths) - lengths, np.zeros(inputs.shape[1], np.float32)
    intercepts = np.zeros(len(lengths), np.float32)
    for _ in range(_NEWTON_STEPS):
        logits = inputs @ weights + offset + np.repeat(intercepts + _USUAL_INTERCEPT, lengths)
        chances = (1 + np.tanh(logits / 2)) / 2
        errors, curvature = chances - marks, chances * (1 - chances)
        weighted = inputs * curvature[:, None]
        own_slope = np.add.reduceat(errors, starts) + _ON_INTERCEPTS * intercepts
        own_curvature = np.add.reduceat(curvature, starts) + _ON_INTERCEPTS
        cross = np.add.reduceat(weighted, starts)
        hessian = weighted.T @ inputs + np.diag(penalties) - (cross.T / own_curvature) @ cross
        slope = inputs.T @ errors + penalties * weights - cross.T @ (own_slope / own_curvature)
        step = np.linalg.solve(hessian, slope).astype(np.float32)
        weights -= step
        intercepts -= np.clip((own_slope - cross @ step) / own_curvature, -2, 2)
    return weights


class GruRanker(nn.Module):
    """Tags each word with the logit of its being marked. These compare across texts, so it also says how many."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.features, self.vectors = nn.Linear(FEATURES, _WIDTH), nn.Linear(size, _WIDTH, bias=False)
        self.ways = nn.ModuleList(nn.GRU(_WIDTH, _GRU_SIZE) for _ in range(2))
        self.head = nn.Linear(2 * _GRU_SIZE, 1)

    def forward(self, batch: Ranked) -> Tensor:
        by_word = thinned_linear(self.vectors, batch.vectors, _INPUT_SCALE)
        inputs = (self.features(batch.features) + functional.embedding(batch.places, by_word)).relu_()
        params = [torch.stack(pair) for pair in zip(*(way.parameters() for way in self.ways), strict=True)]
        projected = (inputs.flatten(0, 1) @ params[0].mT).unflatten(1, batch.places.shape)
        states = gru_states(projected, params, batch.word_mask.sum(dim=1).long(), both_ways=True)
        return self.head(torch.cat(states.unbind(), dim=-1)).squeeze(-1)
