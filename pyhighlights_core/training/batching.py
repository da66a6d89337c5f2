"""A split as ids, cut into padded batches of texts of about one length."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.corpus.text import Tokenizer, tokenize
from pyhighlights_core.models.batch import UNANNOTATED
from pyhighlights_core.models.settings import Settings
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.taught import Phrases
from pyhighlights_core.models.vocabulary import PADDING, Vocabulary
from pyhighlights_core.models.word_table import WordTable

# Lengths are jittered by up to this share before sorting, so batches differ from one epoch to the next.
_LENGTH_JITTER = 0.25
# Few enough that a batch's states stay in the processor's cache, unless its texts are long.
_EVAL_WORDS, _EVAL_TEXTS, _MAX_EVAL_WORDS = 2048, 32, 32_768


@dataclass(frozen=True)
class Reading:
    """What decides how a model reads a text, besides its vocabulary."""

    settings: Settings = field(default_factory=Settings)
    tokenizer: Tokenizer = "whitespace"
    is_pair: bool = False

    def covered(self, phrases: Sequence[str], frame: pd.DataFrame) -> list[np.ndarray] | None:
        """For each text and token, whether one of `phrases` lies on it. None without phrases."""
        found = Phrases(phrases, "" if self.tokenizer == "characters" else " ")
        return [found.covered(tokens) for tokens in frame["tokens"]] if phrases else None

    def second_side(self, text: str) -> int:
        """How many of a text's last tokens are the second side of a pair."""
        *first, last = split_parts(text)
        return len(tokenize(last, self.tokenizer)) if first else 0


class EncodedSplit:
    """A word that is never a reason is left out of `ids`, so no model can tell that it was there."""

    def __init__(
        self,
        frame: pd.DataFrame,
        vocabulary: Vocabulary | SubwordVocabulary | WordTable,
        entries: int = 0,
        reading: Reading | None = None,
    ) -> None:
        """`entries` counts those of a knowledge base. To learn from them, `frame` needs a column `gold_links`."""
        self.frame, self.entries = frame, entries
        reading = reading or Reading()
        if reading.is_pair and isinstance(vocabulary, WordTable):
            encoded = map(vocabulary.encode, frame["tokens"], map(reading.second_side, frame["text"]))
        else:
            encoded = map(vocabulary.encode, frame["tokens"])
        self.ids = [np.array(ids, dtype=np.int32) for ids in encoded]
        self.lengths = np.array([len(ids) for ids in self.ids], dtype=np.int64)
        self._hidden = reading.covered(reading.settings.never, frame)
        self._always = reading.covered(reading.settings.always, frame)
        self.ids = [self.visible(row, ids) for row, ids in enumerate(self.ids)]

    def visible(self, row: int, values: np.ndarray) -> np.ndarray:
        """Of one value a token, those of the words in `ids`."""
        return values if self._hidden is None else values[~self._hidden[row]]

    def per_token(self, row: int, values: np.ndarray) -> np.ndarray:
        """From a line of a batch to one value a token, which is 0 for a word that was left out."""
        if self._hidden is None:
            return values[: self.lengths[row]]
        spread = np.zeros(self.lengths[row], values.dtype)
        spread[~self._hidden[row]] = values[: len(self.ids[row])]
        return spread

    def __len__(self) -> int:
        return len(self.ids)

    def subset(self, rows: np.ndarray) -> "EncodedSplit":
        subset = EncodedSplit.__new__(EncodedSplit)
        subset.frame, subset.entries = self.frame.iloc[rows].reset_index(drop=True), self.entries
        subset.ids, subset.lengths = [self.ids[row] for row in rows], self.lengths[rows]
        subset._hidden, subset._always = (
            None if marks is None else [marks[row] for row in rows] for marks in (self._hidden, self._always)
        )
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
        return self._pad([self.ids[row] for row in rows], rows, PADDING)

    def padded_gold(self, rows: np.ndarray) -> Tensor:
        marks = [self.visible(row, np.array(gold)) if len(gold := self.gold[row]) else gold for row in rows]
        return self._pad(marks, rows, UNANNOTATED)

    def padded_always(self, rows: np.ndarray) -> Tensor | None:
        """1 on the words that are always a reason. None if no phrase is."""
        if self._always is None:
            return None
        return self._pad([self.visible(row, self._always[row]) for row in rows], rows, 0).float()

    def padded_mask(self, rows: np.ndarray, shown: Sequence[Sequence[int] | np.ndarray]) -> Tensor:
        """1 on the token positions that are `shown` of each text of the split."""
        masks = [np.bincount(np.asarray(shown[row], np.int64), minlength=self.lengths[row]) > 0 for row in rows]
        return self._pad(list(map(self.visible, rows, masks)), rows, 0).float()

    def _pad(self, values: Sequence[Sequence[int] | np.ndarray], rows: np.ndarray, padding_value: int) -> Tensor:
        padded = np.full((len(rows), max(1, self.lengths[rows].max())), padding_value, dtype=np.int64)
        for line, own in zip(padded, values, strict=True):
            line[: len(own)] = own
        return torch.from_numpy(padded)
