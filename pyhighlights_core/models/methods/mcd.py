"""MCD: the selected words must give the same answer as the whole text.

Pick it when words that merely go with the label, without causing it, may tempt the selector.

Liu et al. 2023, "D-Separation for Causal Self-Explanation", NeurIPS.
"""

import torch
from torch import Tensor

from pyhighlights_core.models.batch import Batch, divergence
from pyhighlights_core.models.encoder import Reading
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.optimizer import Optimizer

PUBLISHED = {"sample_at_evaluation": True}


class MCD(Method):
    predictor_has_norm = False

    def class_errors(self, text: Reading, kept: Tensor, lesson: Batch) -> Tensor:
        """What the predictor learns from."""
        return lesson.error(self.predictor(text, kept)) + lesson.error(self.predictor(text))

    def disagreement(self, text: Reading, kept: Tensor) -> Tensor:
        """What the selector learns from."""
        with torch.no_grad():
            whole = self.predictor(text)
        return divergence(whole, self.predictor(text, kept))

    def loss(self, output: Output, lesson: Batch) -> Tensor:
        text, kept = output.text, output.selection.kept
        return self.class_errors(text, kept, lesson) + self.disagreement(text, kept) + lesson.penalty(output.selection)

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        selection, text = self.select(lesson.ids)
        first = learner.step(self.class_errors(text, selection.kept.detach(), lesson) + lesson.penalty(selection))
        selection, text = self.select(lesson.ids)
        return first + learner.step(self.disagreement(text, selection.kept) + lesson.penalty(selection), self.selector)
