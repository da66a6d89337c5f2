"""A trained model's answers on a split."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from pyhighlights_core.corpus.corpus import COLUMNS
from pyhighlights_core.models.fr import FR
from pyhighlights_core.training.batching import EncodedSplit

PREDICTION_COLUMNS = ["predicted", "confidence", "selected", "scores"]


@torch.inference_mode()
def predict(model: FR, split: EncodedSplit, fixed: list[list[int]] | None = None) -> pd.DataFrame:
    """The split's five columns and `PREDICTION_COLUMNS`. `fixed` word positions replace the selector's."""
    model.eval()
    answers: list[Any] = [None] * len(split.ids)
    for rows in split.scoring_batches():
        ids = split.batch(rows).ids
        if fixed is None:
            (kept, scores), logits, _ = model(ids)
        else:
            kept = scores = torch.zeros(ids.shape)
            for line, row in enumerate(rows):
                kept[line, fixed[row]] = 1.0
            logits = model.predict(ids, kept)
        confidence, predicted = logits.softmax(dim=-1).max(dim=-1)
        marks, chances = kept.numpy(), scores.numpy().astype(float).round(3)
        for line, (row, label, chance) in enumerate(zip(rows, predicted.tolist(), confidence.tolist(), strict=True)):
            selected = np.flatnonzero(marks[line]).tolist()
            answers[row] = (label, round(chance, 6), selected, chances[line, : split.lengths[row]].tolist())
    return split.frame[list(COLUMNS)].join(pd.DataFrame(answers, split.frame.index, PREDICTION_COLUMNS))
