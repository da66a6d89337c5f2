"""MRD: removing the selected words must change the answer as much as possible.

Pick it to find all of the evidence in a text, rather than just enough of it.

Liu et al. 2024, "Is the MMI Criterion Necessary for Interpretability? Degenerating Non-causal Features to Plain
Noise for Self-Rationalization", NeurIPS.
"""

import torch
from torch import Tensor

from pyhighlights_core.models.batch import Batch, kl_divergence
from pyhighlights_core.models.encoder import EncodedBatch
from pyhighlights_core.models.methods.mcd import MCD


class MRD(MCD):
    published_rule = "at_least_one"
    predictor_has_norm = True

    def predictor_loss(self, encoded: EncodedBatch, kept: Tensor, batch: Batch) -> Tensor:
        loss = super().predictor_loss(encoded, encoded.word_mask - kept, batch)
        # As published, the pass that gives the answer is never trained.
        return loss + batch.cross_entropy(self.predictor(encoded, kept)) if self.settings.improved else loss

    def selector_loss(self, encoded: EncodedBatch, kept: Tensor) -> Tensor:
        with torch.no_grad():
            whole = self.predictor(encoded)
        return -kl_divergence(whole, self.predictor(encoded, encoded.word_mask - kept))
