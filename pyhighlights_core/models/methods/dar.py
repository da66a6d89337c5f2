"""DAR: the selected words must also convince a frozen reader of whole texts.

Pick it when a model scores well on words that mean nothing to you: that reader knows no private code.

Liu et al. 2024, "Enhancing the Rationale-Input Alignment for Self-explaining Rationalization", ICDE.
"""

from torch import Tensor, nn

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import GuidedMethod, Output, Predictor
from pyhighlights_core.models.optimizer import Optimizer

PUBLISHED = {"warmup_epochs": 20, "sample_at_evaluation": True}


class DAR(GuidedMethod):
    guide: Predictor
    keeps_best_guide = True

    def add_modules(self, parts: ModelFactory) -> None:
        super().add_modules(parts)
        self.guide = Predictor(parts.encoder(), parts)

    def guide_error(self, lesson: Batch, kept: Tensor | None = None) -> Tensor:
        return lesson.error(self.guide(self.guide.encoder.read(lesson.ids), kept))

    def loss(self, output: Output, lesson: Batch) -> Tensor:
        return super().loss(output, lesson) + self.guide_error(lesson, output.selection.kept)

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        for module in self.guide.modules():
            # No dropout. cuDNN's GRU, which has none, passes a gradient back only in training mode.
            module.training = isinstance(module, nn.GRU)
        output = self(lesson.ids)
        loss = self.loss(output, lesson) + self.whole_text_error(output.text, lesson)
        return learner.step(loss, self.selector, self.predictor)
