"""DR: the predictor has a lower learning rate than the selector.

Pick it when the predictor overfits the selector's first, poor choices and the words never improve.

Liu et al. 2023, "Decoupled Rationalization with Asymmetric Learning Rates: A Flexible Lipschitz Restraint", KDD.
"""

from torch import Tensor

from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.method import Method
from pyhighlights_core.models.optimizer import Optimizer

_MIN_LR_FACTOR = 0.05


class DR(Method):
    published_rule = "at_least_one"

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        output = self(batch.ids)
        share_kept = output.selection.kept.detach().sum() / batch.word_mask.sum().clamp(min=1)
        optimizer.scale_lr(self.predictor, max(share_kept.item(), _MIN_LR_FACTOR))
        return optimizer.step(self.loss(output, batch) + self.full_text_loss(output.encoded, batch))
