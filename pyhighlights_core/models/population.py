"""Many small one-way GRUs at once, as batched matrix products. A row of a chromosome matrix is one of them."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from pyhighlights_core.models.gru import max_pool
from pyhighlights_core.models.recurrence import gru_states, one_way_states
from pyhighlights_core.models.vocabulary import PADDING

Embeddings = Callable[[Tensor], Tensor]


def genes_of(module: nn.Module) -> list[Tensor]:
    """A selector's or a predictor's own weights: the GRU's four, then the head's two."""
    return [weights for weights in module.parameters() if weights.requires_grad]


def unflatten_genes(chromosomes: Tensor, like: nn.Module) -> list[Tensor]:
    """`genes_of(like)`, each with one more dimension in front."""
    genes = genes_of(like)
    chunks = chromosomes.split([weights.numel() for weights in genes], dim=1)
    return [chunk.reshape(-1, *weights.shape) for chunk, weights in zip(chunks, genes, strict=True)]


def stacked_states(genes: Sequence[Tensor], embeddings: Embeddings, ids: Tensor) -> Tensor:
    """[member, text, position, size], from `ids` in that layout, or from one member's for all to share.

    A hidden word has the id of padding.
    """
    members, (_, texts, length) = len(genes[0]), ids.shape
    distinct, places = _unique(ids)
    if len(distinct) < texts * length:
        # A word is projected once, however often it occurs.
        rows = (embeddings(distinct) @ genes[0].mT).flatten(0, 1)
        offsets = len(distinct) * torch.arange(members, device=ids.device).view(-1, 1, 1)
        inputs = rows.index_select(0, (places + offsets).flatten())
    else:
        inputs = torch.bmm(embeddings(ids.flatten(1)).expand(members, -1, -1), genes[0].mT)
    inputs = inputs.reshape(members, texts, length, -1)
    if ids.device.type != "cpu":
        return one_way_states(inputs, genes[:4])
    return gru_states(inputs, genes[:4], torch.full((texts,), length))


def _unique(ids: Tensor) -> tuple[Tensor, Tensor]:
    """`unique` with its inverse, by counting rather than sorting."""
    present = torch.bincount(ids.flatten()) > 0
    return present.nonzero().flatten(), present.cumsum(0)[ids] - 1


def word_scores(genes: Sequence[Tensor], embeddings: Embeddings, ids: Tensor) -> Tensor:
    """[member, text, position], from the `ids` [text, position] that all selectors read."""
    states = stacked_states(genes, embeddings, ids.unsqueeze(0))
    return torch.baddbmm(genes[5].unsqueeze(1), genes[4], states.flatten(1, 2).mT).view(states.shape[:3])


def class_logits(genes: Sequence[Tensor], embeddings: Embeddings, ids: Tensor) -> Tensor:
    """[member, text, class], from the `ids` [member, text, position] that each predictor is shown."""
    pooled = max_pool(stacked_states(genes, embeddings, ids), ids != PADDING)
    return torch.baddbmm(genes[5].unsqueeze(1), pooled, genes[4].mT)
