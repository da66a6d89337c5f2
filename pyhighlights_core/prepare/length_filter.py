"""Leaves out long texts."""

from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits, reset_sample_ids
from pyhighlights_core.corpus.rows import loss_warnings, removals_of, require_column, with_splits
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.prepare.preprocessor import Preprocessor


@dataclass
class LengthFilter(Preprocessor):
    """Removes long texts. It never truncates, which could cut off their highlights.

    Attributes:
        max_length: The most tokens that a row may have.
        column: The column whose length counts.

    Raises:
        InputError: `max_length` is below 1.
    """

    max_length: int
    column: str = "tokens"

    def __post_init__(self) -> None:
        if self.max_length < 1:
            raise InputError(
                f"The greatest length must be 1 or more, not {self.max_length}.",
                Hint("Choose a greater one.", "max_length"),
                code="invalid-option",
            )

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        require_column(splits, self.column)
        result, removals = {}, []
        for name, frame in splits.items():
            lengths = frame[self.column].map(len, na_action="ignore").fillna(0).to_numpy(dtype="int64")
            long = lengths > self.max_length
            removals += removals_of(name, frame, long, "too long")
            result[name] = reset_sample_ids(frame[~long])
        self._record(splits, removals)
        self.notes = loss_warnings(splits, result)
        return result

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        return with_splits(corpus, self.process(corpus.splits))
