"""FR: one encoder serves both the selector and the predictor.

Liu et al. 2022, "FR: Folded Rationalization with a Unified Encoder", NeurIPS.
"""

from typing import NamedTuple

from torch import Tensor, nn

from pyhighlights_core.models.gru import PADDING, GruEncoder
from pyhighlights_core.models.selection import Rule, Selection, select


class Output(NamedTuple):
    selection: Selection
    logits: Tensor
    """The prediction, from the selected words alone."""
    whole_text_logits: Tensor
    """Only ever a training signal."""


class FR(nn.Module):
    def __init__(self, encoder: GruEncoder, classes: int, rule: Rule) -> None:
        super().__init__()
        self.encoder = encoder
        self.selector = nn.Linear(encoder.width, 2)
        self.predictor = nn.Linear(encoder.width, classes)
        self.rule = rule

    def forward(self, ids: Tensor) -> Output:
        words = (ids != PADDING).float()
        states = self.encoder(ids, words)
        selection = select(self.selector(states), words, sample=self.training, rule=self.rule)
        return Output(selection, self.predict(ids, selection.kept), self.predictor(self.encoder.pool(states, words)))

    def predict(self, ids: Tensor, kept: Tensor) -> Tensor:
        """Class logits from the kept words. The text is encoded anew: the selector's states have seen every word."""
        return self.predictor(self.encoder.pool(self.encoder(ids, kept), kept))
