"""The step that turns several annotators' votes into one label and one highlight."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits, renumbered
from pyhighlights_core.corpus.rows import removals_of, require_column, with_splits
from pyhighlights_core.corpus.votes import HighlightRule, class_ids, count_votes
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import count, listing, quoted

TieRule = Literal["drop", "keep"]


@dataclass
class AnnotationAggregator(Preprocessor):
    """The label with most votes, and the words that most (`majority`), any (`union`) or all annotators marked.

    `labels` lists the class names in id order; by default they are the corpus's, or else sorted. A row whose
    top vote is shared is dropped, or with `ties="keep"` follows the first annotator among the leaders.
    """

    labels: Sequence[str] = ()
    highlights: HighlightRule = "majority"
    ties: TieRule = "drop"
    annotator_labels: str = "annotator_labels"
    annotator_highlights: str = "annotator_highlights"

    def __post_init__(self) -> None:
        for name, rule in (("highlights", HighlightRule), ("ties", TieRule)):
            if getattr(self, name) not in get_args(rule):
                choices = listing(get_args(rule), last="or")
                raise InputError(f"{name} must be {choices}, not {quoted(getattr(self, name))}.")

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        return self._aggregated(splits, self.labels)

    def _processed(self, corpus: Corpus) -> Corpus:
        if not all(self.annotator_labels in frame for frame in corpus.splits.values()):
            raise InputError(
                f"{corpus.name} holds no annotators' votes to combine. If a text has one row per annotator, "
                "name the annotator column (--annotator) when loading it."
            )
        classes = tuple(self.labels) or corpus.classes
        return dataclasses.replace(with_splits(corpus, self._aggregated(corpus.splits, classes)), classes=classes)

    def _aggregated(self, splits: Splits, classes: Sequence[str]) -> dict[str, pd.DataFrame]:
        require_column(splits, self.annotator_labels)
        ids = class_ids(splits, classes, self.annotator_labels)
        columns = (self.annotator_labels, self.annotator_highlights)
        result, removals, ties, relabelled, remarked = {}, [], 0, 0, 0
        for name, frame in splits.items():
            voted, tied = count_votes(frame, ids, self.highlights, columns, keep_labels=not self.labels)
            ties += int(tied.sum())
            gone = tied & (self.ties == "drop")
            removals += removals_of(name, frame, gone, "no majority")
            relabelled += _changed(frame[~gone], voted[~gone], "label")
            remarked += _changed(frame[~gone], voted[~gone], "highlights")
            result[name] = renumbered(voted[~gone])
        self._record(splits, removals)
        self.notes = [f"The label of {count(relabelled, 'text')} and the highlights of {remarked:,} changed."]
        if ties and self.ties == "keep":
            self.notes.append(f"{count(ties, 'text')} with no majority took the earliest of the tied votes.")
        return result


def _changed(before: pd.DataFrame, after: pd.DataFrame, column: str) -> int:
    if column not in before:
        return len(after) if column in after else 0
    return sum(not np.array_equal(old, new) for old, new in zip(before[column], after[column], strict=True))
