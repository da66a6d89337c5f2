"""MCD: the selected words must give the same answer as the whole text.

Pick it when the selector may pick spurious words, which correlate with the label without causing it.

Liu et al. 2023, "D-Separation for Causal Self-Explanation", NeurIPS.
"""

import torch
from torch import Tensor

from pyhighlights_core.models.batch import Batch, kl_divergence
from pyhighlights_core.models.encoder import EncodedBatch
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.optimizer import Optimizer

PUBLISHED = {"sample_at_evaluation": True}


class MCD(Method):
    predictor_has_norm = False

    def predictor_loss(self, encoded: EncodedBatch, kept: Tensor, batch: Batch) -> Tensor:
        """What the predictor learns from."""
        return batch.cross_entropy(self.predictor(encoded, kept)) + batch.cross_entropy(self.predictor(encoded))

    def selector_loss(self, encoded: EncodedBatch, kept: Tensor) -> Tensor:
        """What the selector learns from."""
        with torch.no_grad():
            whole = self.predictor(encoded)
        return kl_divergence(whole, self.predictor(encoded, kept))

    def loss(self, output: Output, batch: Batch) -> Tensor:
        encoded, kept = output.encoded, output.selection.kept
        return (
            self.predictor_loss(encoded, kept, batch)
            + self.selector_loss(encoded, kept)
            + batch.penalty(output.selection)
        )

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        selection, encoded = self.select(batch.ids)
        first = optimizer.step(self.predictor_loss(encoded, selection.kept.detach(), batch) + batch.penalty(selection))
        selection, encoded = self.select(batch.ids)
        return first + optimizer.step(
            self.selector_loss(encoded, selection.kept) + batch.penalty(selection), self.selector
        )
