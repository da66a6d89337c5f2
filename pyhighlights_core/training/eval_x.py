"""EVAL-X: an independent predictor, trained on randomly masked texts, so that it cannot collude with a selector.

Jethani et al. 2021, "Have We Learned to Explain?", AISTATS.
"""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyhighlights_core.metrics.scores import Metrics
from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.encoder import EncodedBatch
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.selection import Selection
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import masked_probabilities


class EvalXPredictor(Method):
    shares_encoder = True

    def select(self, ids: Tensor) -> tuple[Selection, EncodedBatch]:
        """Each text draws a rate, and each of its words is kept at that rate; one at least."""
        encoded = self.predictor.encoder.encode(ids)
        # Validation sees the same draw in each epoch.
        generator = None if self.training else torch.Generator().manual_seed(0)
        draws = torch.rand(len(ids), ids.shape[1] + 1, generator=generator).to(ids.device)
        rates, chances = draws[:, :1], draws[:, 1:].masked_fill(encoded.word_mask == 0, 2)
        kept = (chances <= rates.maximum(chances.amin(dim=1, keepdim=True))) * encoded.word_mask
        return Selection(kept, kept, torch.stack([1 - kept, kept], dim=-1), ~kept.any(dim=1)), encoded

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return batch.cross_entropy(output.logits)

    def train_step(self, batch: Batch, optimizer: Optimizer) -> Tensor:
        return optimizer.step(self.loss(self(batch.ids), batch), self.predictor)


def eval_x_scores(model: EvalXPredictor, test: EncodedSplit, predictions: pd.DataFrame) -> Metrics:
    labels, known = test.labels, test.labels >= 0
    selected = masked_probabilities(model, test, predictions["selected"].tolist())
    whole = masked_probabilities(model, test, [range(length) for length in test.lengths])
    gold = masked_probabilities(model, test, [np.flatnonzero(highlights).tolist() for highlights in test.gold])
    annotated = known & predictions["highlights"].notna().to_numpy()

    def mean(values: np.ndarray, where: np.ndarray) -> float | None:
        return float(values[where].mean()) if where.any() else None

    return {
        "eval_x_accuracy": mean(selected.argmax(axis=1) == labels, known),
        "eval_x_probability": mean(selected[np.arange(len(test)), labels], known),
        "eval_x_agreement": mean(selected.argmax(axis=1) == predictions["predicted"].to_numpy(), test.lengths >= 0),
        "eval_x_whole_text_accuracy": mean(whole.argmax(axis=1) == labels, known),
        "eval_x_gold_accuracy": mean(gold.argmax(axis=1) == labels, annotated),
    }
