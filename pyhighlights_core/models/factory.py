"""What a method is built from: its settings, its classes, and encoders of the chosen kind on request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from pyhighlights_core.models.encoder import Encoder
from pyhighlights_core.models.gru import GruEncoder
from pyhighlights_core.models.settings import Settings
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.transformer import FineTunedTransformer, FrozenTransformer, InputEmbeddings
from pyhighlights_core.models.vocabulary import PADDING, Vocabulary
from pyhighlights_core.models.word_table import WordTable


class FixedVectors:
    """A frozen embedding table. It is not an `nn.Module`, so a model's encoders share it and do not store it."""

    def __init__(self, table: Tensor) -> None:
        self.table, self.size = table, table.shape[1]

    def __call__(self, ids: Tensor) -> Tensor:
        self.table = self.table.to(ids.device)
        return functional.embedding(ids, self.table)


@dataclass
class ModelFactory:
    settings: Settings
    classes: int
    vocabulary: Vocabulary | SubwordVocabulary | WordTable
    """Turns words into ids."""
    vectors: Tensor | None = None
    """One row an id, where they came from a file."""
    knowledge: Sequence[Sequence[str]] = ()
    """The words of each entry of the knowledge base."""
    log_ratios: Tensor | None = field(default=None, repr=False)
    """[id, class]: each word's log-count ratios, which initialise learnt embeddings."""

    @cached_property
    def pretrained(self) -> FixedVectors | InputEmbeddings | FrozenTransformer | None:
        """The frozen source of word vectors, if there is one."""
        if isinstance(self.vocabulary, SubwordVocabulary):
            return (InputEmbeddings if self.settings.encoder == "gru" else FrozenTransformer)(self.vocabulary)
        return None if self.vectors is None else FixedVectors(self.vectors)

    def encoder(self, norm: bool = True) -> Encoder:
        """A new one, with weights of its own."""
        settings = self.settings
        if settings.finetune and isinstance(self.vocabulary, SubwordVocabulary):
            return FineTunedTransformer(self.vocabulary)
        embeddings: Callable[..., Tensor] = self.pretrained or self.embeddings()
        size = self.pretrained.size if self.pretrained else settings.embedding_size
        contextual = isinstance(embeddings, FrozenTransformer)
        return GruEncoder(
            embeddings,
            size,
            settings.hidden_size,
            settings.dropout,
            norm=norm,
            contextual=contextual,
            bag=settings.bag_of_words,
        )

    def embeddings(self) -> nn.Embedding:
        assert isinstance(self.vocabulary, Vocabulary)
        embeddings = nn.Embedding(len(self.vocabulary), self.settings.embedding_size, padding_idx=PADDING)
        if self.settings.improved:
            # At torch's own scale a word's random start outweighs what its few occurrences can teach.
            embeddings.weight.data *= 0.1
        if self.log_ratios is not None:
            directions = nn.init.orthogonal_(torch.empty(self.log_ratios.shape[1], embeddings.embedding_dim))
            embeddings.weight.data += self.log_ratios @ directions
        return embeddings
