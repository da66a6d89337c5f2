"""GenSPP: the selector is bred rather than trained, and each candidate is judged by a fresh predictor.

Pick it for short texts when you suspect that selector and predictor have settled on a code of their own.

Ruggeri and Signorelli 2025, "Interlocking-free Selective Rationalization Through Genetic-based Learning", ACL.
"""

from collections.abc import Callable

from torch import Tensor, nn

from pyhighlights_core.models.encoder import Encoder, Reading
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
        self.embeddings, self.width = embeddings, hidden_size
        self.gru = nn.GRU(embedding_size, hidden_size)

    def read(self, ids: Tensor) -> Reading:
        return _OneWayReading(self, ids)

    def pool(self, states: Tensor, kept: Tensor) -> Tensor:
        return max_pool(states, kept)


class _OneWayReading(Reading):
    encoder: OneWayGru

    def encode(self, visible: Tensor | None) -> Tensor:
        shown = self.ids if visible is None else self.ids * visible.long()
        weights = [weights.unsqueeze(0) for weights in self.encoder.gru.parameters()]
        return stacked_states(weights, self.encoder.embeddings, shown.unsqueeze(0))[0]


class ScoringSelector(Selector):
    def __init__(self, encoder: Encoder, parts: ModelFactory) -> None:
        super().__init__(encoder, "larger_logit", parts)
        self.head = nn.Linear(encoder.width, 1)
        # With the count fixed, no candidate can signal a class by how much it keeps.
        self.share = parts.settings.sparsity if parts.settings.improved else None

    def forward(self, text: Reading) -> Selection:
        return select_by_score(self.head(text.states).squeeze(-1), text.words, self.share)


class GenSPP(Method):
    """`training.evolution` finds its weights."""

    selector: ScoringSelector

    def add_modules(self, parts: ModelFactory) -> None:
        settings = parts.settings
        self.embeddings = parts.pretrained or parts.embeddings().requires_grad_(False)
        size = parts.pretrained.size if parts.pretrained else settings.embedding_size
        self.selector = ScoringSelector(OneWayGru(self.embeddings, size, settings.hidden_size), parts)
        self.predictor = Predictor(OneWayGru(self.embeddings, size, settings.hidden_size), parts)
