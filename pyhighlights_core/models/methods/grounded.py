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
from pyhighlights_core.models.encoder import Reading
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.selection import Selection, select

_LINK_HIDDEN_SIZE = 128


class Grounded(Method):
    published_rule = "at_least_one"
    shares_encoder = True
    entries: Tensor

    def add_modules(self, parts: ModelFactory) -> None:
        super().add_modules(parts)
        width = self.selector.encoder.width
        self.selector.head = nn.Linear(2 * width, 2)
        self.linker = nn.Sequential(nn.Linear(4 * width, _LINK_HIDDEN_SIZE), nn.GELU(), nn.Linear(_LINK_HIDDEN_SIZE, 2))
        entries = [torch.tensor(parts.lexicon.encode(entry)) for entry in parts.knowledge]
        self.register_buffer("entries", pad_sequence(entries, batch_first=True), persistent=False)

    def forward(self, ids: Tensor) -> Output:
        text, entries = self.selector.encoder.read(ids), self.selector.encoder.read(self.entries)
        marks, of_text = self._mark(text, against=entries)
        of_entry = self._mark(entries, against=text)[1].transpose(0, 1)
        links = self.linker(torch.cat([of_text, of_entry, of_text - of_entry, of_text * of_entry], dim=-1))
        # Over all entries, applied or not: otherwise "no entry applies" would show as a nearly empty selection.
        keenest = (marks.logits[..., 1] - marks.logits[..., 0]).argmax(dim=1, keepdim=True)
        logits = marks.logits.take_along_dim(keenest.unsqueeze(-1), dim=1).squeeze(1)
        union = Selection(marks.kept.amax(dim=1), marks.scores.amax(dim=1), logits, marks.empty.all(dim=1))
        if self.settings.improved:
            # With noise drawn for each entry, the union grows with their number. The keenest entry's logits give
            # the same union without noise, and one draw.
            union = select(logits, text.words, sample=self.training, rule=self.rule)
        return Output(union, self.predictor(text, union.kept), text, links)

    def _mark(self, own: Reading, against: Reading) -> tuple[Selection, Tensor]:
        """[own text, other text]: the marks on its words, and the marked states pooled."""
        by_word, by_other = self.selector.head.weight.chunk(2, dim=1)
        other = functional.linear(against.summary(), by_other, self.selector.head.bias)
        logits = functional.linear(own.states, by_word).unsqueeze(1) + other.unsqueeze(1)
        marks = select(logits, own.words.unsqueeze(1), sample=self.training, rule=self.rule)
        return marks, own.encoder.pool(own.states.unsqueeze(1) * marks.kept.unsqueeze(-1), marks.kept)

    def loss(self, output: Output, lesson: Batch) -> Tensor:
        assert output.links is not None and lesson.links is not None
        return super().loss(output, lesson) + functional.cross_entropy(
            output.links.flatten(0, 1), lesson.links.flatten()
        )
