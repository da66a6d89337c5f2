"""The step that turns several annotators' votes into one label and one highlight."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits, reset_sample_ids
from pyhighlights_core.corpus.rows import removals_of, require_column, with_splits
from pyhighlights_core.corpus.votes import (
    HighlightRule,
    class_ids,
    count_votes,
    is_overruled,
    majority_set,
    valid_votes,
)
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import count, listing, quoted

TieRule = Literal["drop", "keep"]


@dataclass
class AnnotationAggregator(Preprocessor):
    """Turns several annotators' votes into one label, by plurality, and one highlight.

    A label or highlight that a person corrected afterwards stays. Where a text has several labels, it gets each
    that most annotators gave it.

    Attributes:
        labels: The class names in id order. By default the corpus's, or else sorted.
        highlights: Keep the words that most ("majority"), any ("union") or all ("intersection") highlighted.
        ties: A row whose top vote is shared is removed ("drop"), or takes the earliest tied vote ("keep").
        annotator_labels: The column with each row's list of labels.
        annotator_highlights: The column with each row's 0/1 lists.

    Raises:
        InputError: `highlights` or `ties` is none of these.
    """

    labels: Sequence[str] = ()
    highlights: HighlightRule = "majority"
    ties: TieRule = "drop"
    annotator_labels: str = "annotator_labels"
    annotator_highlights: str = "annotator_highlights"

    def __post_init__(self) -> None:
        for name, option, rule in (("highlights", "aggregate", HighlightRule), ("ties", "ties", TieRule)):
            if getattr(self, name) not in get_args(rule):
                choices = listing(get_args(rule), last="or")
                raise InputError(
                    f"{name} must be {choices}, not {quoted(getattr(self, name))}.",
                    Hint("Choose one of them.", option),
                    code="invalid-option",
                )

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        return self._aggregate(splits, self.labels)

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        if not all(self.annotator_labels in frame for frame in corpus.splits.values()):
            raise InputError(
                f"{corpus.name} holds no annotators' votes to combine.",
                Hint("If a text has one row per annotator, name the annotator column when loading it.", "annotator"),
                code="no-annotators",
            )
        classes = tuple(self.labels) or corpus.classes
        if corpus.multi_label:
            # Since labels were merged, the votes may come to a set that no text has.
            cast = (votes for frame in corpus.splits.values() for votes in frame[self.annotator_labels])
            classes += tuple(sorted({majority_set(valid_votes(votes)) for votes in cast} - {"", *classes}))
        splits = {name: _renumbered(frame, corpus.classes, classes) for name, frame in corpus.splits.items()}
        voted = self._aggregate(splits, classes, corpus.multi_label)
        return dataclasses.replace(with_splits(corpus, voted), classes=classes)

    def _aggregate(self, splits: Splits, classes: Sequence[str], multi_label: bool = False) -> dict[str, pd.DataFrame]:
        require_column(splits, self.annotator_labels)
        ids = class_ids(splits, classes, self.annotator_labels)
        columns = (self.annotator_labels, self.annotator_highlights)
        result, removals, ties, relabelled, rehighlighted = {}, [], 0, 0, 0
        for name, frame in splits.items():
            voted, tied = count_votes(frame, ids, self.highlights, columns, not self.labels, multi_label)
            ties += int(tied.sum())
            gone = tied & (self.ties == "drop")
            removals += removals_of(name, frame, gone, "no majority")
            relabelled += _count_changes(frame[~gone], voted[~gone], "label")
            rehighlighted += _count_changes(frame[~gone], voted[~gone], "highlights")
            result[name] = reset_sample_ids(voted[~gone])
        self._record(splits, removals)
        self.notes = [
            Note(
                f"The label of {count(relabelled, 'text')} and the highlights of {rehighlighted:,} changed.",
                code="votes-aggregated",
            )
        ]
        if ties and self.ties == "keep":
            self.notes.append(
                Note(f"{count(ties, 'text')} with no majority took the earliest of the tied votes.", code="ties-kept")
            )
        return result


def _renumbered(frame: pd.DataFrame, old: Sequence[str], new: Sequence[str]) -> pd.DataFrame:
    """Corrected labels are not counted again, so they are given their ids among the `new` classes."""
    if not (corrected := is_overruled(frame, "label")).any():
        return frame
    labels = frame["label"].to_numpy().copy()
    names = [old[label] for label in labels[corrected]]
    if unknown := sorted(map(quoted, set(names) - set(new))):
        raise InputError(
            f"Labels were corrected to {listing(unknown)}, but the classes are {listing(map(quoted, new), 12)}.",
            code="unknown-class",
        )
    labels[corrected] = list(map(new.index, names))
    return frame.assign(label=labels)


def _count_changes(before: pd.DataFrame, after: pd.DataFrame, column: str) -> int:
    if column not in before:
        return len(after) if column in after else 0
    return sum(not np.array_equal(old, new) for old, new in zip(before[column], after[column], strict=True))
