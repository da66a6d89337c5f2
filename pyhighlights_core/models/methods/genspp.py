"""GenSPP: a genetic algorithm searches for the selector, and scores each candidate with a fresh predictor.

Pick it for short texts when you suspect that selector and predictor interlock: they agree on words that mean nothing.

Ruggeri and Signorelli 2025, "Interlocking-free Selective Rationalization Through Genetic-based Learning", ACL.
"""

from collections.abc import Callable

from torch import Tensor, nn

from pyhighlights_core.models.encoder import EncodedBatch, Encoder
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.gru import max_pool
from pyhighlights_core.models.method import Method, Predictor, Selector
from pyhighlights_core.models.population import stacked_states
from pyhighlights_core.models.selection import Selection, select_by_score

EVOLVED = True
DEFAULTS = {"hidden_size": 16, "patience": 5, "epochs": 3, "learning_rate": 0.01, "compact": True}
PUBLISHED = {"hidden_size": 16, "epochs": 3, "learning_rate": 0.01, "generations": 100}


class OneWayGru(Encoder):
    def __init__(self, embeddings: Callable[[Tensor], Tensor], embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        self.embeddings, self.output_size = embeddings, hidden_size
        self.gru = nn.GRU(embedding_size, hidden_size)

    def encode(self, ids: Tensor) -> EncodedBatch:
        return _OneWayBatch(self, ids)

    def pool(self, states: Tensor, kept: Tensor) -> Tensor:
        return max_pool(states, kept)


class _OneWayBatch(EncodedBatch):
    encoder: OneWayGru

    def masked_states(self, visible: Tensor | None) -> Tensor:
        shown = self.ids if visible is None else self.ids * visible.long()
        weights = [weights.unsqueeze(0) for weights in self.encoder.gru.parameters()]
        return stacked_states(weights, self.encoder.embeddings, shown.unsqueeze(0))[0]


class ScoringSelector(Selector):
    def __init__(self, encoder: Encoder, factory: ModelFactory) -> None:
        super().__init__(encoder, "larger_logit", factory)
        self.head = nn.Linear(encoder.output_size, 1)
        # With the count fixed, no candidate can signal a class by how much it keeps.
        self.share = factory.settings.sparsity if factory.settings.improved else None

    def forward(self, encoded: EncodedBatch) -> Selection:
        return select_by_score(self.head(encoded.states).squeeze(-1), encoded.word_mask, self.share)


class GenSPP(Method):
    """`training.evolution` finds its weights."""

    selector: ScoringSelector

    def add_modules(self, factory: ModelFactory) -> None:
        settings = factory.settings
        self.embeddings = factory.pretrained or factory.embeddings().requires_grad_(False)
        size = factory.pretrained.size if factory.pretrained else settings.embedding_size
        self.selector = ScoringSelector(OneWayGru(self.embeddings, size, settings.hidden_size), factory)
        self.predictor = Predictor(OneWayGru(self.embeddings, size, settings.hidden_size), factory)
