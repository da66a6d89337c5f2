"""A split as ids, cut into padded batches of texts of about one length."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.models.batch import UNANNOTATED
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.vocabulary import PADDING, Vocabulary

# Lengths are jittered by up to this share before sorting, so batches differ from one epoch to the next.
_LENGTH_JITTER = 0.25
# Few enough that a batch's states stay in the processor's cache, unless its texts are long.
_EVAL_WORDS, _EVAL_TEXTS, _MAX_EVAL_WORDS = 2048, 32, 32_768


class EncodedSplit:
    def __init__(self, frame: pd.DataFrame, vocabulary: Vocabulary | SubwordVocabulary, entries: int = 0) -> None:
        """`entries` counts those of a knowledge base. To learn from them, `frame` needs a column `gold_links`."""
        self.frame, self.entries = frame, entries
        self.ids = [np.array(vocabulary.encode(tokens), dtype=np.int32) for tokens in frame["tokens"]]
        self.lengths = np.array([len(ids) for ids in self.ids], dtype=np.int64)

    def __len__(self) -> int:
        return len(self.ids)

    def subset(self, rows: np.ndarray) -> "EncodedSplit":
        subset = EncodedSplit.__new__(EncodedSplit)
        subset.frame, subset.entries = self.frame.iloc[rows].reset_index(drop=True), self.entries
        subset.ids, subset.lengths = [self.ids[row] for row in rows], self.lengths[rows]
        return subset

    def labelled(self) -> "EncodedSplit":
        return self.subset(np.flatnonzero(self.labels != UNLABELLED))

    @cached_property
    def labels(self) -> np.ndarray:
        return self.frame["label"].to_numpy()

    @cached_property
    def gold(self) -> list[Sequence[int]]:
        return [() if highlights is None else highlights for highlights in self.frame["highlights"]]

    @cached_property
    def links(self) -> np.ndarray:
        links = np.zeros((len(self), self.entries), dtype=np.int64)
        for line, entries in zip(links, self.frame["gold_links"], strict=True):
            line[entries] = 1
        return links

    def bucket_by_length(self, generator: np.random.Generator) -> np.ndarray:
        return np.argsort(self.lengths * generator.uniform(1 - _LENGTH_JITTER, 1 + _LENGTH_JITTER, len(self)))

    def training_batches(self, size: int, generator: np.random.Generator) -> list[np.ndarray]:
        """Row numbers, in shuffled batches. Little padding means little wasted work."""
        order = self.bucket_by_length(generator)
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        return [batches[position] for position in generator.permutation(len(batches))]

    def eval_batches(self) -> list[np.ndarray]:
        """Row numbers, longest texts first."""
        order = np.argsort(-self.lengths, kind="stable")
        batches, start = [], 0
        while start < len(order):
            length = max(1, self.lengths[order[start]]) * max(1, self.entries)
            size = max(1, _EVAL_WORDS // length, min(_EVAL_TEXTS, _MAX_EVAL_WORDS // length))
            batches.append(order[start : start + size])
            start += size
        return batches

    def padded_ids(self, rows: np.ndarray) -> Tensor:
        return self._pad(self.ids, rows, PADDING)

    def padded_gold(self, rows: np.ndarray) -> Tensor:
        return self._pad(self.gold, rows, UNANNOTATED)

    def _pad(self, values: Sequence[Sequence[int] | np.ndarray], rows: np.ndarray, padding_value: int) -> Tensor:
        padded = np.full((len(rows), max(1, self.lengths[rows].max())), padding_value, dtype=np.int64)
        for line, row in zip(padded, rows, strict=True):
            line[: len(values[row])] = values[row]
        return torch.from_numpy(padded)
