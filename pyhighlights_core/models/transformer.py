"""A Hugging Face model in its three roles: fine-tuned, frozen under a GRU, or as a source of input embeddings."""

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from pyhighlights_core.models.encoder import EncodedBatch, Encoder
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.vocabulary import PADDING

_MAX_CACHED_BYTES = 2 * 1024**3


class FineTunedTransformer(Encoder):
    def __init__(self, subwords: SubwordVocabulary) -> None:
        super().__init__()
        self.subwords = subwords
        self.pretrained = subwords.load_model()
        self.output_size = self.pretrained.config.hidden_size

    def encode(self, ids: Tensor) -> EncodedBatch:
        return _TransformerBatch(self, ids)

    def pool(self, states: Tensor, kept: Tensor) -> Tensor:
        """An attention mask passes no gradient, so the selector learns through these weights alone."""
        return (states * kept.unsqueeze(-1)).sum(dim=-2) / kept.sum(dim=-1, keepdim=True).clamp(min=1)


class _TransformerBatch(EncodedBatch):
    encoder: FineTunedTransformer

    def masked_states(self, visible: Tensor | None) -> Tensor:
        return self.encoder.subwords.word_states(self.encoder.pretrained, self.ids, visible)


class FrozenTransformer:
    """Not an `nn.Module`, so a model's encoders share it and no file of ours holds its weights."""

    def __init__(self, subwords: SubwordVocabulary) -> None:
        self.subwords = subwords
        self.model = subwords.load_model().eval().requires_grad_(False)
        self.size: int = self.model.config.hidden_size
        self._cache: dict[tuple[int, ...], Tensor] = {}
        self._cached_bytes = 0

    def __call__(self, ids: Tensor, visible: Tensor | None = None) -> Tensor:
        texts = _unpadded(ids)
        if visible is None and all(text in self._cache for text in texts):
            states = pad_sequence([self._cache[text] for text in texts], batch_first=True)
            return functional.pad(states, (0, 0, 0, ids.shape[1] - states.shape[1])).to(ids.device)
        if next(self.model.parameters()).device != ids.device:
            self.model.to(ids.device)
        return self.subwords.word_states(self.model, ids, visible)

    def cache_states(self, ids: Tensor) -> None:
        """A whole text's states never change, so the selector need pay for them only once."""
        texts = _unpadded(ids)
        if self._cached_bytes < _MAX_CACHED_BYTES and not all(text in self._cache for text in texts):
            for text, states in zip(texts, self(ids, None), strict=True):
                self._cache[text] = states[: len(text)].to("cpu", copy=True)
                self._cached_bytes += self._cache[text].nbytes


def _unpadded(ids: Tensor) -> list[tuple[int, ...]]:
    return [tuple(word for word in row if word != PADDING) for row in ids.tolist()]


class InputEmbeddings:
    """A word's vector is the mean of its subwords' input embeddings, so no word is unknown."""

    def __init__(self, subwords: SubwordVocabulary) -> None:
        self.subwords = subwords
        weights = subwords.load_model().get_input_embeddings().weight.detach()
        # In their own model a norm follows them, so their scale is arbitrary.
        self._subword_table = weights / (2 * weights.std())
        self.size: int = weights.shape[1]
        self._word_table = torch.zeros(1, self.size)

    def __call__(self, ids: Tensor) -> Tensor:
        self._word_table = self._word_table.to(ids.device)
        if new := self.subwords.pieces[len(self._word_table) :]:
            starts = torch.tensor([0, *map(len, new[:-1])]).cumsum(0)
            means = functional.embedding_bag(
                torch.tensor([p for word in new for p in word]), self._subword_table, starts
            )
            self._word_table = torch.cat([self._word_table, means.to(ids.device)])
        return functional.embedding(ids, self._word_table)
