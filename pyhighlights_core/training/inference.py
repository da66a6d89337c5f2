"""A trained model's predictions on a split."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from pyhighlights_core.models.method import Method, Output
from pyhighlights_core.training.batching import EncodedSplit

PREDICTION_COLUMNS = ["predicted", "confidence", "selected", "scores", "probabilities"]


def device_of(model: Method) -> torch.device:
    return next(model.parameters()).device


@torch.no_grad()
def predict(
    model: Method, split: EncodedSplit, on_batch: Callable[[np.ndarray, Output], None] = lambda rows, output: None
) -> pd.DataFrame:
    """The split's frame with `PREDICTION_COLUMNS`, `empty`, and the `links` of a model that has a knowledge base."""
    model.eval()
    records: list[Any] = [None] * len(split)
    for rows in split.eval_batches():
        ids, always = split.padded_ids(rows).to(device_of(model)), split.padded_always(rows)
        output = model(ids) if always is None else model.keeping(ids, always.to(ids.device))
        on_batch(rows, output)
        kept, empty = output.selection.kept.cpu().numpy(), output.selection.empty.tolist()
        scores = output.selection.scores.cpu().double().numpy().round(3)
        probability_rows = output.logits.softmax(dim=-1).cpu().double().numpy().round(6)
        best = probability_rows.argmax(axis=1).tolist()
        links = None if output.links is None else output.links.argmax(dim=-1).cpu().numpy()
        for line, (row, probabilities) in enumerate(zip(rows, probability_rows.tolist(), strict=True)):
            records[row] = (
                best[line],
                probabilities[best[line]],
                split.per_token(row, kept[line]).nonzero()[0].tolist(),
                split.per_token(row, scores[line]).tolist(),
                probabilities,
                empty[line],
                None if links is None else links[line].nonzero()[0].tolist(),
            )
    predictions = pd.DataFrame(records, split.frame.index, [*PREDICTION_COLUMNS, "empty", "links"])
    return split.frame.assign(**predictions.drop(columns=[] if split.entries else "links"))


@torch.no_grad()
def masked_probabilities(model: Method, split: EncodedSplit, shown: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
    """[text, class]: the predictor's probabilities for each text when `shown` only these word positions."""
    model.eval()
    probabilities = np.zeros((len(split), model.classes))
    for rows in split.eval_batches():
        ids, kept = split.padded_ids(rows), split.padded_mask(rows, shown)
        logits = model.predict(ids.to(device_of(model)), kept.to(device_of(model)))
        probabilities[rows] = logits.softmax(dim=-1).cpu().numpy()
    return probabilities
