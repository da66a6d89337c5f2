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

    def add_modules(self, parts: ModelFactory) -> None:
        super().add_modules(parts)
        self.others = nn.ModuleList(
            Selector(parts.encoder(), self.rule, parts) for _ in range(1, parts.settings.selectors)
        )

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        selectors = [self.selector, *self.others]
        text = self.predictor.encoder.read(lesson.ids)
        loss = self.whole_text_error(text, lesson)
        for rank, selector in enumerate(selectors, 1):
            learner.set_rate(selector, rank)
            selection = selector(selector.encoder.read(lesson.ids))
            loss = loss + self.loss(Output(selection, self.predictor(text, selection.kept), text), lesson)
        learner.set_rate(self.predictor, 1 / len(selectors))
        assert isinstance(loss, Tensor)
        return learner.step(loss)
