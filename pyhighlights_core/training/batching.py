"""A split as ids, cut into padded batches of texts of about one length."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyhighlights_core.models.gru import PADDING
from pyhighlights_core.training.vocabulary import Vocabulary

# Lengths are jittered by up to this share before sorting, so batches differ from one epoch to the next.
_LENGTH_JITTER = 0.25
_SCORING_BATCH_WORDS = 16_384


class Batch(NamedTuple):
    rows: np.ndarray
    ids: Tensor
    labels: Tensor


class EncodedSplit:
    def __init__(self, frame: pd.DataFrame, vocabulary: Vocabulary) -> None:
        self.frame = frame
        self.ids = [np.array(vocabulary.encode(tokens), dtype=np.int32) for tokens in frame["tokens"]]
        self.lengths = np.array([len(ids) for ids in self.ids], dtype=np.int64)
        self.labels = frame["label"].to_numpy()

    def training_batches(self, size: int, generator: np.random.Generator) -> list[np.ndarray]:
        """Row numbers, in shuffled batches. Little padding means little wasted work."""
        jitter = generator.uniform(1 - _LENGTH_JITTER, 1 + _LENGTH_JITTER, len(self.lengths))
        order = np.argsort(self.lengths * jitter)
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        return [batches[position] for position in generator.permutation(len(batches))]

    def scoring_batches(self) -> list[np.ndarray]:
        """Row numbers, longest texts first, with about as many words in each batch."""
        order = np.argsort(-self.lengths, kind="stable")
        batches, start = [], 0
        while start < len(order):
            size = max(1, _SCORING_BATCH_WORDS // max(1, self.lengths[order[start]]))
            batches.append(order[start : start + size])
            start += size
        return batches

    def batch(self, rows: np.ndarray) -> Batch:
        ids = np.full((len(rows), max(1, self.lengths[rows].max())), PADDING, dtype=np.int64)
        for line, row in zip(ids, rows, strict=True):
            line[: self.lengths[row]] = self.ids[row]
        return Batch(rows, torch.from_numpy(ids), torch.from_numpy(self.labels[rows]))
