"""MGR: several selectors teach one predictor, and the first is kept.

Pick it when the seeds of another method disagree about the words. It takes about three times as long.

Liu et al. 2023, "MGR: Multi-Generator Based Rationalization", ACL.
"""

from torch import Tensor, nn

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import Method, Output, Selector
from pyhighlights_core.models.optimizer import Optimizer

PUBLISHED = {"sample_at_evaluation": True}


class MGR(Method):
    predictor_has_norm = False

    def add_modules(self, factory: ModelFactory) -> None:
        super().add_modules(factory)
        self.others = nn.ModuleList(
            Selector(factory.encoder(), self.rule, factory) for _ in range(1, factory.settings.selectors)
        )

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        selectors = [self.selector, *self.others]
        encoded = self.predictor.encoder.encode(batch.ids)
        loss = self.full_text_loss(encoded, batch)
        for rank, selector in enumerate(selectors, 1):
            optimizer.scale_lr(selector, rank)
            selection = selector(selector.encoder.encode(batch.ids))
            loss = loss + self.loss(Output(selection, self.predictor(encoded, selection.kept), encoded), batch)
        optimizer.scale_lr(self.predictor, 1 / len(selectors))
        assert isinstance(loss, Tensor)
        return optimizer.step(loss)
