"""EVAL-X: an independent predictor, trained on random words, so that it knows no selector's private code.

Jethani et al. 2021, "Have We Learned to Explain?", AISTATS.
"""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyhighlights_core.metrics.scores import Metrics
from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.encoder import Reading
from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.models.selection import Selection
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import probabilities_from


class Outsider(Method):
    shares_encoder = True

    def select(self, ids: Tensor) -> tuple[Selection, Reading]:
        """Each text draws a rate, and each of its words is kept at that rate; one at least."""
        text = self.predictor.encoder.read(ids)
        # Validation sees the same draw in each epoch.
        generator = None if self.training else torch.Generator().manual_seed(0)
        draws = torch.rand(len(ids), ids.shape[1] + 1, generator=generator).to(ids.device)
        rates, chances = draws[:, :1], draws[:, 1:].masked_fill(text.words == 0, 2)
        kept = (chances <= rates.maximum(chances.amin(dim=1, keepdim=True))) * text.words
        return Selection(kept, kept, torch.stack([1 - kept, kept], dim=-1), ~kept.any(dim=1)), text

    def loss(self, output: Output, lesson: Batch) -> Tensor:
        return lesson.error(output.logits)

    def train_step(self, lesson: Batch, learner: Optimizer) -> Tensor:
        return learner.step(self.loss(self(lesson.ids), lesson), self.predictor)


def eval_x_scores(outsider: Outsider, test: EncodedSplit, predictions: pd.DataFrame) -> Metrics:
    labels, known = test.labels, test.labels >= 0
    selected = probabilities_from(outsider, test, predictions["selected"].tolist())
    whole = probabilities_from(outsider, test, [range(length) for length in test.lengths])
    gold = probabilities_from(outsider, test, [np.flatnonzero(marks).tolist() for marks in test.gold])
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
