"""DR: the predictor learns more slowly than the selector.

Pick it when the predictor gets used to the selector's first, poor choices and the words never improve.

Liu et al. 2023, "Decoupled Rationalization with Asymmetric Learning Rates: A Flexible Lipschitz Restraint", KDD.
"""

from torch import Tensor

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.method import Method
from pyhighlights_core.models.optimizer import Optimizer

_SLOWEST = 0.05


class DR(Method):
    published_rule = "at_least_one"

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        output = self(lesson.ids)
        share_kept = output.selection.kept.detach().sum() / lesson.words.sum().clamp(min=1)
        learner.set_rate(self.predictor, max(share_kept.item(), _SLOWEST))
        return learner.step(self.loss(output, lesson) + self.whole_text_error(output.text, lesson))
