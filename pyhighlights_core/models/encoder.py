"""The interface of an encoder."""

from abc import ABC, abstractmethod
from functools import cached_property

import torch
from torch import Tensor, nn

from pyhighlights_core.models.vocabulary import PADDING


class Encoder(nn.Module, ABC):
    output_size: int

    @abstractmethod
    def encode(self, ids: Tensor) -> "EncodedBatch":
        """`ids` is [text, position], one id a word."""

    @abstractmethod
    def pool(self, states: Tensor, kept: Tensor) -> Tensor:
        """One vector from the kept positions' states; zeros where nothing is kept."""


class EncodedBatch(ABC):
    """A batch bound to one encoder. States are computed on demand, and several masks share what work they can."""

    def __init__(self, encoder: Encoder, ids: Tensor) -> None:
        self.encoder = encoder
        self.ids = ids
        self.word_mask = (ids != PADDING).float()

    @abstractmethod
    def masked_states(self, visible: Tensor | None) -> Tensor:
        """One state a position, none of which depends on a word whose `visible` is 0, but that word's own."""

    @cached_property
    def states(self) -> Tensor:
        """The hidden states with no word masked."""
        return self.masked_states(None)

    def pool(self, kept: Tensor | None = None, compact: bool = False) -> Tensor:
        """One vector a text, from the kept words alone: the text is encoded anew, as `states` have seen every word."""
        if kept is not None and compact:
            order = torch.argsort((kept < 0.5).byte(), dim=1, stable=True)
            return self.encoder.encode(self.ids.gather(1, order)).pool_masked(kept.gather(1, order))
        return self.pool_masked(kept)

    def pool_masked(self, kept: Tensor | None) -> Tensor:
        if kept is None:
            return self.encoder.pool(self.states, self.word_mask)
        return self.encoder.pool(self.masked_states(kept), kept)
