"""A bidirectional GRU over word vectors, some of which may be masked."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from pyhighlights_core.models.encoder import EncodedBatch, Encoder
from pyhighlights_core.models.recurrence import gru_states
from pyhighlights_core.models.vocabulary import PADDING

_MASK_VALUE = -1e9


class GruEncoder(Encoder):
    """`embeddings(ids)` gives the words' vectors. If they are `contextual`, it is `embeddings(ids, visible)`."""

    def __init__(
        self,
        embeddings: Callable[..., Tensor],
        embedding_size: int,
        hidden_size: int,
        dropout: float,
        *,
        norm: bool = True,
        contextual: bool = False,
        bag: bool = False,
    ) -> None:
        super().__init__()
        self.output_size = 2 * hidden_size
        self.embeddings, self.contextual = embeddings, contextual
        self.rightward = nn.GRU(embedding_size, hidden_size, batch_first=True)
        self.leftward = nn.GRU(embedding_size, hidden_size, batch_first=True)
        self.norm: nn.Module = nn.LayerNorm(self.output_size) if norm else nn.Identity()
        self.bag = nn.Linear(embedding_size, self.output_size, bias=False) if bag and not contextual else None
        self.dropout = dropout

    def encode(self, ids: Tensor) -> EncodedBatch:
        return _GruBatch(self, ids)

    def pool(self, states: Tensor, kept: Tensor) -> Tensor:
        return functional.dropout(max_pool(states, kept), self.dropout, self.training)


def max_pool(states: Tensor, kept: Tensor) -> Tensor:
    """The maximum of `states` [..., position, size] over the positions that are `kept`; zeros where none is."""
    *texts, length, width = states.shape
    is_kept = kept.unsqueeze(-1) > 0.5
    # As an image: that pooling has a vectorised kernel, which argmax lacks on a CPU.
    image = (states.detach() + _MASK_VALUE * ~is_kept).reshape(-1, length, 1, width).permute(0, 3, 1, 2)
    best = functional.max_pool2d(image, (length, 1), return_indices=True)[1].reshape(*texts, 1, width)
    return states.gather(-2, best).squeeze(-2) * is_kept.any(dim=-2)


class _GruBatch(EncodedBatch):
    encoder: GruEncoder

    def masked_states(self, visible: Tensor | None) -> Tensor:
        encoder, lengths = self.encoder, (self.ids != PADDING).sum(dim=1)
        if self.ids.device.type != "cpu":
            return encoder.norm(self.native_states(visible, lengths))
        # Hiding a word after its projection comes to the same as before it, and lets masks share the projection.
        inputs = self._project(self._masked_vectors(visible)) if encoder.contextual else self._projected
        return encoder.norm(
            torch.cat(gru_states(inputs, self._stacked_params, lengths, visible, both_ways=True).unbind(), dim=-1)
        )

    def native_states(self, visible: Tensor | None, lengths: Tensor) -> Tensor:
        """By torch's own GRU, which an accelerator runs fused.

        The leftward one reads each row reversed within its own length, so padding comes last and needs no packing.
        """
        words = self._masked_vectors(visible) * (self.word_mask if visible is None else visible).unsqueeze(-1)
        positions, ends = torch.arange(self.ids.shape[1], device=self.ids.device), lengths.unsqueeze(1)
        mirror = torch.where(positions < ends, ends - 1 - positions, positions).unsqueeze(-1)
        leftward = self.encoder.leftward(words.take_along_dim(mirror, dim=1))[0].take_along_dim(mirror, dim=1)
        return torch.cat([self.encoder.rightward(words)[0], leftward], dim=-1)

    def pool_masked(self, kept: Tensor | None) -> Tensor:
        pooled = super().pool_masked(kept)
        if self.encoder.bag is None:
            return pooled
        # Bag-of-words features. Unlike the states, this sum gives a masked word a gradient: what it would add.
        weights = self.word_mask if kept is None else kept
        total = (weights.unsqueeze(1) @ self._vectors).squeeze(1)
        return pooled + self.encoder.bag(total / weights.detach().sum(dim=1, keepdim=True).clamp(min=1).sqrt())

    def _masked_vectors(self, visible: Tensor | None) -> Tensor:
        encoder = self.encoder
        return self._dropout(encoder.embeddings(self.ids, visible)) if encoder.contextual else self._vectors

    @cached_property
    def _vectors(self) -> Tensor:
        return self._dropout(self.encoder.embeddings(self.ids))

    def _dropout(self, vectors: Tensor) -> Tensor:
        rate = self.encoder.dropout if self.encoder.training else 0
        # Drawing from rand is three times faster than torch's dropout.
        return vectors * torch.rand_like(vectors).ge_(rate).div_(1 - rate) if rate else vectors

    @cached_property
    def _stacked_params(self) -> list[Tensor]:
        pairs = zip(self.encoder.rightward.parameters(), self.encoder.leftward.parameters(), strict=True)
        return [torch.stack(pair) for pair in pairs]

    @cached_property
    def _projected(self) -> Tensor:
        return self._project(self._vectors)

    def _project(self, vectors: Tensor) -> Tensor:
        return torch.bmm(vectors.flatten(0, 1).expand(2, -1, -1), self._stacked_params[0].mT).unflatten(
            1, self.ids.shape
        )
