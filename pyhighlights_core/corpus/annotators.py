"""What several annotators agree on."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits, renumbered
from pyhighlights_core.corpus.preprocessor import Preprocessor
from pyhighlights_core.corpus.rows import is_list, removals_of, require_column, with_splits
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted

HighlightRule = Literal["majority", "union", "intersection"]
TieRule = Literal["drop", "keep"]


def has_annotators(corpus: Corpus) -> bool:
    return all("annotator_labels" in frame for frame in corpus.splits.values())


def cast_votes(votes: Any) -> list[Any]:
    """The votes of those annotators who gave one."""
    return [vote for vote in votes if vote is not None and vote != ""] if is_list(votes) else []


def usable_marks(marks: Any, width: int) -> list[Sequence[int]]:
    """The annotators' 0/1 lists that have one mark per token."""
    return [row for row in marks if is_list(row) and len(row) == width] if is_list(marks) else []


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
        ids = self._class_ids(splits, classes)
        result, removals, ties, relabelled, remarked = {}, [], 0, 0, 0
        for name, frame in splits.items():
            voted, tied = self._voted(frame, ids)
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

    def _class_ids(self, splits: Splits, classes: Sequence[str]) -> dict[Any, int]:
        columns = (frame[self.annotator_labels] for frame in splits.values())
        seen = {vote for column in columns for votes in column for vote in cast_votes(votes)}
        if all(isinstance(vote, int | np.integer) for vote in seen):
            return {vote: int(vote) for vote in seen}
        ids = {name: label for label, name in enumerate(classes or sorted(seen, key=str))}
        if unknown := sorted(map(quoted, seen - ids.keys())):
            raise InputError(
                f"Annotators chose {listing(unknown)}, but the classes are {listing(map(quoted, ids), 12)}."
            )
        return ids

    def _voted(self, frame: pd.DataFrame, ids: dict[Any, int]) -> tuple[pd.DataFrame, np.ndarray]:
        """`frame` with every row decided, and which rows were ties."""
        # most_common keeps equal counts in the order first met, which is the annotators' order.
        leaders = [Counter(cast_votes(votes)).most_common(2) for votes in frame[self.annotator_labels]]
        # A row that nobody voted on keeps its label, unless the ids are about to mean other classes.
        given = frame["label"].fillna(UNLABELLED) if "label" in frame and not self.labels else repeat(UNLABELLED)
        labels = np.array([ids[top[0][0]] if top else own for top, own in zip(leaders, given, strict=False)], np.int64)
        tied = np.array([len(top) == 2 and top[0][1] == top[1][1] for top in leaders], dtype=bool)
        voted = frame.assign(label=labels)
        if self.annotator_highlights in frame:
            present = frame["highlights"] if "highlights" in frame else repeat(None)
            marks = map(self._marked, frame[self.annotator_highlights], map(len, frame["tokens"]), present)
            voted["highlights"] = pd.Series(list(marks), index=frame.index, dtype=object)
        return voted, tied

    def _marked(self, marks: Any, width: int, present: list[int] | None) -> list[int] | None:
        # An empty list says that nothing was marked; None says that nobody was asked.
        if not is_list(marks) or (len(marks) and not any(map(is_list, marks))):
            return present
        usable = usable_marks(marks, width)
        if not usable:
            return [0] * width
        needed = {"majority": len(usable) // 2 + 1, "union": 1, "intersection": len(usable)}[self.highlights]
        return [int(sum(word) >= needed) for word in zip(*usable, strict=True)]


def _changed(before: pd.DataFrame, after: pd.DataFrame, column: str) -> int:
    if column not in before:
        return len(after) if column in after else 0
    return sum(not np.array_equal(old, new) for old, new in zip(before[column], after[column], strict=True))


def with_majority(corpus: Corpus) -> Corpus:
    """`corpus` with labels and highlights by majority. A tie is left unlabelled: no row goes, and no vote."""
    if not has_annotators(corpus):
        return corpus
    aggregator = AnnotationAggregator()
    ids = aggregator._class_ids(corpus.splits, corpus.classes)
    splits, ties = {}, 0
    for name, frame in corpus.splits.items():
        voted, tied = aggregator._voted(frame, ids)
        splits[name] = voted.assign(label=np.where(tied, UNLABELLED, voted["label"]))
        ties += int(tied.sum())
    note = "Several annotators judged these texts. Labels and highlights follow their majority."
    if ties:
        note += f" {count(ties, 'text has', 'texts have')} no majority, and so no label."
    receipt = corpus.receipt.model_copy(update={"notes": (*corpus.receipt.notes, note)})
    return dataclasses.replace(corpus, splits=splits, receipt=receipt)
