"""DAR: a frozen classifier, pretrained on whole texts, must also get the class from the selected words.

Pick it when a model scores well on words that mean nothing to you: that classifier cannot collude with the selector.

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

    def add_modules(self, factory: ModelFactory) -> None:
        super().add_modules(factory)
        self.guide = Predictor(factory.encoder(), factory)

    def guide_loss(self, batch: Batch, kept: Tensor | None = None) -> Tensor:
        return batch.cross_entropy(self.guide(self.guide.encoder.encode(batch.ids), kept))

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return super().loss(output, batch) + self.guide_loss(batch, output.selection.kept)

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        for module in self.guide.modules():
            # No dropout. cuDNN's GRU, which has none, passes a gradient back only in training mode.
            module.training = isinstance(module, nn.GRU)
        output = self(batch.ids)
        loss = self.loss(output, batch) + self.full_text_loss(output.encoded, batch)
        return optimizer.step(loss, self.selector, self.predictor)
