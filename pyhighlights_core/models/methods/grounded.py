"""Grounded: the words are selected against a list of explanations, and each text is linked to those that apply.

Pick it when you have such a list, such as the legal reasons why a clause is unfair, and know which apply to each text.

After Ruggeri et al. 2022, "Detecting and explaining unfairness in consumer contracts through memory networks",
Artificial Intelligence and Law 30(1), in the form that pyhighlights gives it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.encoder import EncodedBatch
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.selection import Selection, select

_LINK_HIDDEN_SIZE = 128


class Grounded(Method):
    published_rule = "at_least_one"
    shares_encoder = True
    entries: Tensor

    def add_modules(self, factory: ModelFactory) -> None:
        super().add_modules(factory)
        width = self.selector.encoder.output_size
        self.selector.head = nn.Linear(2 * width, 2)
        self.linker = nn.Sequential(nn.Linear(4 * width, _LINK_HIDDEN_SIZE), nn.GELU(), nn.Linear(_LINK_HIDDEN_SIZE, 2))
        entries = [torch.tensor(factory.vocabulary.encode(entry)) for entry in factory.knowledge]
        self.register_buffer("entries", pad_sequence(entries, batch_first=True), persistent=False)

    def forward(self, ids: Tensor) -> Output:
        encoded, entries = self.selector.encoder.encode(ids), self.selector.encoder.encode(self.entries)
        selection, text_vectors = self._select_against(encoded, against=entries)
        entry_vectors = self._select_against(entries, against=encoded)[1].transpose(0, 1)
        links = self.linker(
            torch.cat([text_vectors, entry_vectors, text_vectors - entry_vectors, text_vectors * entry_vectors], dim=-1)
        )
        # Over all entries, applied or not: otherwise "no entry applies" would show as a nearly empty selection.
        top_entry = (selection.logits[..., 1] - selection.logits[..., 0]).argmax(dim=1, keepdim=True)
        logits = selection.logits.take_along_dim(top_entry.unsqueeze(-1), dim=1).squeeze(1)
        union = Selection(selection.kept.amax(dim=1), selection.scores.amax(dim=1), logits, selection.empty.all(dim=1))
        if self.settings.improved:
            # With noise drawn for each entry, the union grows with their number. The highest-margin entry's logits give
            # the same union without noise, and one draw.
            union = select(logits, encoded.word_mask, sample=self.training, rule=self.rule)
        return Output(union, self.predictor(encoded, union.kept), encoded, links)

    def _select_against(self, own: EncodedBatch, against: EncodedBatch) -> tuple[Selection, Tensor]:
        """[own text, other text]: the selection of its words, and the selected states pooled."""
        by_word, by_other = self.selector.head.weight.chunk(2, dim=1)
        other = functional.linear(against.pool(), by_other, self.selector.head.bias)
        logits = functional.linear(own.states, by_word).unsqueeze(1) + other.unsqueeze(1)
        selection = select(logits, own.word_mask.unsqueeze(1), sample=self.training, rule=self.rule)
        return selection, own.encoder.pool(own.states.unsqueeze(1) * selection.kept.unsqueeze(-1), selection.kept)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        assert output.links is not None and batch.links is not None
        return super().loss(output, batch) + functional.cross_entropy(output.links.flatten(0, 1), batch.links.flatten())
