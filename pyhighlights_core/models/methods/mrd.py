"""MRD: removing the selected words must change the answer as much as possible.

Pick it to find all of the evidence in a text, rather than just enough of it.

Liu et al. 2024, "Is the MMI Criterion Necessary for Interpretability? Degenerating Non-causal Features to Plain
Noise for Self-Rationalization", NeurIPS.
"""

import torch
from torch import Tensor

from pyhighlights_core.models.batch import Batch, divergence
from pyhighlights_core.models.encoder import Reading
from pyhighlights_core.models.methods.mcd import MCD


class MRD(MCD):
    published_rule = "at_least_one"
    predictor_has_norm = True

    def class_errors(self, text: Reading, kept: Tensor, lesson: Batch) -> Tensor:
        errors = super().class_errors(text, text.words - kept, lesson)
        # As published, the pass that gives the answer is never trained.
        return errors + lesson.error(self.predictor(text, kept)) if self.settings.improved else errors

    def disagreement(self, text: Reading, kept: Tensor) -> Tensor:
        with torch.no_grad():
            whole = self.predictor(text)
        return -divergence(whole, self.predictor(text, text.words - kept))
