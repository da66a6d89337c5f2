"""Weights that offset unequal classes. Their steps only count."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits
from pyhighlights_core.corpus.rows import is_list, require_column
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.table import as_list
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import listing, quoted, split_name


def class_weights(labels: Iterable[Any], classes: int | None = None) -> list[float]:
    """Inverse-frequency weights, as scikit-learn's "balanced": `n / (classes * count)`.

    Args:
        labels: Class ids from 0. Missing values and -1 are skipped.
        classes: How many there are. By default the highest id is the last.

    Returns:
        One weight a class.

    Raises:
        InputError: A label is no class id, or a class has no row.
    """
    counts = _class_counts(labels, classes)
    if not counts.all():
        raise InputError(
            f"No row has the class {listing(np.flatnonzero(counts == 0), last='or')}, so it has no weight.",
            code="empty-class",
        )
    return list(map(float, counts.sum() / (len(counts) * counts)))


def link_weights(links: Iterable[Any], entries: int) -> list[float]:
    """The positive weight of each knowledge base entry: `negatives / positives`.

    Args:
        links: Per row, the entries that apply, counted from 0. A row with None is not annotated, and is skipped.
        entries: How many there are.

    Returns:
        One weight an entry.

    Raises:
        InputError: A link is out of range, or an entry has no row.
    """
    counts, annotated = _link_counts(links, entries)
    if not counts.all():
        raise InputError(
            f"No row links to the entry {listing(np.flatnonzero(counts == 0), last='or')}: no weight fits.",
            code="unlinked-entry",
        )
    return list(map(float, (annotated - counts) / counts))


def _class_counts(labels: Iterable[Any], classes: int | None) -> np.ndarray:
    values = pd.Series(list(labels), dtype=object).dropna()
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float)
    strange = (numbers != np.floor(numbers)) | (numbers < UNLABELLED)
    if strange.any():
        raise InputError(
            f"Class weights need class ids counted from 0, but a label is {quoted(values[strange].iloc[0])}.",
            code="invalid-label",
        )
    ids = numbers[numbers != UNLABELLED].astype(np.int64)
    if not len(ids):
        raise InputError("Class weights need labelled rows, and there are none.", code="no-labels")
    if classes is not None and ids.max() >= classes:
        raise InputError(
            f"The label {ids.max()} does not fit {classes} classes, which are counted from 0.", code="invalid-label"
        )
    return np.bincount(ids, minlength=classes or 0)


def _entries(cell: Any) -> Any:
    """A user's column holds text, so a list read from a file is a string there."""
    if not isinstance(cell, str) or not cell.strip():
        return cell
    entries = as_list(cell)
    if entries is None or not all(isinstance(entry, int) for entry in entries):
        raise InputError(
            f'"knowledge" holds {quoted(cell)}. Give a list of entry numbers, such as [0, 2].', code="invalid-links"
        )
    return entries


def _link_counts(links: Iterable[Any], entries: int) -> tuple[np.ndarray, int]:
    annotated = [set(row) for row in map(_entries, links) if is_list(row)]
    if not annotated:
        raise InputError("No row lists its knowledge base entries, so they have no weights.", code="no-links")
    linked = [entry for row in annotated for entry in row]
    if outside := [entry for entry in linked if not 0 <= entry < entries]:
        raise InputError(
            f"A row links to the entry {outside[0]}, but there are {entries}, counted from 0.", code="invalid-links"
        )
    return np.bincount(np.array(linked, np.int64), minlength=entries), len(annotated)


@dataclass
class ClassWeights(Preprocessor):
    """Computes `class_weights` for one split. It changes no row.

    Attributes:
        split: The split to count.
        classes: How many there are. By default the corpus's, or up to the highest id.
        weights: After a call, one weight a class.
        counts: After a call, the rows of each class id.
    """

    split: str = "train"
    classes: int | None = None
    weights: list[float] = field(default_factory=list, init=False)
    counts: dict[int, int] = field(default_factory=dict, init=False)

    def frame(self, splits: Splits) -> pd.DataFrame:
        """The frame of `split` among `splits`. Raises `InputError` if there is none."""
        if self.split not in splits:
            raise InputError(
                f"There is no split {quoted(self.split)} to weigh. There are {listing(splits)}.", code="missing-split"
            )
        return splits[self.split]

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        self._compute_weights(self.frame(splits), self.classes)
        self._record(splits, ())
        return dict(splits)

    def _compute_weights(self, frame: pd.DataFrame, classes: int | None) -> None:
        require_column({self.split: frame}, "label")
        self.weights = class_weights(frame["label"], classes)
        self.counts = dict(enumerate(_class_counts(frame["label"], classes).tolist()))

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        if corpus.multi_label:
            raise InputError(
                "Class weights are for one label a text. Weigh one label as yes or no.",
                Hint("Choose that label.", "one_label"),
                code="multi-label",
            )
        frame = self.frame(corpus.splits)
        present = set(frame["label"].unique())
        if absent := [quoted(name) for label, name in enumerate(corpus.classes) if label not in present]:
            raise InputError(
                f"No {split_name(self.split)} row has the class {listing(absent, last='or')}: no weight fits.",
                code="empty-class",
            )
        self._compute_weights(frame, self.classes or len(corpus.classes))
        self._record(corpus.splits, ())
        weights = (f"{quoted(name)} {weight:.3g}" for name, weight in zip(corpus.classes, self.weights, strict=True))
        self.notes = [
            Note(f"Class weights in the {split_name(self.split)} split: {', '.join(weights)}.", code="class-weights")
        ]
        return corpus


@dataclass(init=False)
class KnowledgeWeights(ClassWeights):
    """Computes `link_weights` from the column `knowledge`, which lists each row's entries. It changes no row.

    Attributes:
        entries: The size of the knowledge base.
        split: The split to count.
        weights: After a call, one weight an entry.
        counts: After a call, the rows that link to each entry.

    Raises:
        InputError: `entries` is below 1.
    """

    classes: int | None = field(default=None, init=False)
    entries: int = 0

    def __init__(self, entries: int, split: str = "train") -> None:
        if entries < 1:
            raise InputError(f"A knowledge base has 1 entry or more, not {entries}.", code="invalid-option")
        self.entries, self.split, self.weights, self.counts = entries, split, [], {}

    def _compute_weights(self, frame: pd.DataFrame, classes: int | None) -> None:
        require_column({self.split: frame}, "knowledge")
        self.weights = link_weights(frame["knowledge"], self.entries)
        self.counts = dict(enumerate(_link_counts(frame["knowledge"], self.entries)[0].tolist()))

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        self.process(corpus.splits)
        weights = ", ".join(f"{weight:.3g}" for weight in self.weights)
        self.notes = [Note(f"Entry weights in the {split_name(self.split)} split: {weights}.", code="entry-weights")]
        return corpus
