"""What is scored, and what must be held out with it, in an order that comes from the texts and not from the rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.labels.clusters import text_hashes

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Cases:
    """A case is a distinct text with one label and one group. All of its rows are scored as one.

    `texts`, `labels`, `pairs` (of those two) and `units` have a number for each case. A unit is held out as a whole,
    with every copy and near-duplicate of its texts: it is a group, or else a cluster. `of_row` gives the case of each
    of `rows`.
    """

    def __init__(self, index: RowIndex, clusters: np.ndarray, every_class: bool = False) -> None:
        self.index, self.rows = index, np.flatnonzero(index.usable)
        keys, text_of_row = np.unique(index.keys[self.rows], return_inverse=True)
        order = np.argsort(index.hashes[keys])
        self.keys = keys[order]
        """The index's key of each labelled text. A text's number here is its place in this array."""
        self.clusters = pd.factorize(clusters[self.keys])[0]
        """Each text's cluster of near-duplicates."""
        texts = np.argsort(order)[text_of_row]
        units = self.clusters[texts]
        if index.group:
            groups = text_hashes(index.column(index.group).iloc[self.rows])
            numbers = len(keys) + np.unique(groups, return_inverse=True)[1]
            units = np.where(groups == text_hashes([""]), units, numbers)
        self.classes = np.arange(len(index.classes)) if every_class else np.unique(index.labels[self.rows])
        """Unless `every_class`, only those that occur. `labels` counts in these."""
        self.sets = None if index.sets is None else index.sets[self.classes]
        """`classes` by labels, if a text may have several."""
        self.width = len(self.classes if self.sets is None else index.label_names)
        """How many scores a model gives a text: one a class, or one a label."""
        labels = np.searchsorted(self.classes, index.labels[self.rows])
        pairs = np.unique(texts * len(self.classes) + labels, return_inverse=True)[1]
        units = np.unique(units, return_inverse=True)[1]
        _, first, self.of_row = np.unique(pairs * len(units) + units, return_index=True, return_inverse=True)
        self.texts, self.labels, self.units, self.pairs = texts[first], labels[first], units[first], pairs[first]
        members = np.unique(self.units * len(keys) + self.clusters[self.texts])
        self.unit_sizes = np.bincount(members // len(keys))
        """The number of clusters in each unit."""

    def __len__(self) -> int:
        return len(self.texts)

    def spellings(self) -> list[str]:
        """Each text as one of its copies spells it, whichever comes first in the alphabet."""
        copies = pd.Series(self.texts[self.of_row], self.index.texts.iloc[self.rows]).sort_index()
        return list(copies.drop_duplicates().sort_values().index)

    def targets(self) -> "csr_matrix":
        """Texts by `width`. A text counts once however many copies it has, shared among its labels."""
        from scipy import sparse

        first = np.unique(self.pairs, return_index=True)[1]
        texts = self.texts[first]
        shares = (1 / np.bincount(texts)[texts]).astype(np.float32)
        by_class = sparse.csr_matrix((shares, (texts, self.labels[first])), (len(self.keys), len(self.classes)))
        return by_class if self.sets is None else by_class @ sparse.csr_matrix(self.sets, dtype=np.float32)

    def folds(self, number: int) -> Iterator[np.ndarray]:
        """The cases of each fold. Units are dealt out by their size, so that folds are about even."""
        sizes = self.unit_sizes
        folds = (np.argsort(np.argsort(-sizes, kind="stable")) % number)[self.units]
        return (np.flatnonzero(folds == fold) for fold in range(min(number, len(sizes))))

    def groups(self) -> Iterator[np.ndarray]:
        """The cases of each unit that has several, or whose text has a near-duplicate."""
        has_twin = np.bincount(self.clusters)[self.clusters[self.texts]] > 1
        shared = np.flatnonzero((np.bincount(self.units)[self.units] > 1) | has_twin)
        shared = shared[np.argsort(self.units[shared], kind="stable")]
        return filter(len, np.split(shared, np.flatnonzero(np.diff(self.units[shared])) + 1))

    def held_with(self, cases: np.ndarray) -> np.ndarray:
        """For each text, whether a model must not see it if it is to score `cases`."""
        return np.isin(self.clusters, self.clusters[self.texts[cases]], kind="table")

    def most_doubted(self, right: np.ndarray) -> np.ndarray:
        """One case for each of `pairs`. A text in several groups was scored without each in turn, and its lowest
        score is one that none of them vouched for."""
        order = np.lexsort((right, self.pairs))
        return order[np.unique(self.pairs[order], return_index=True)[1]]

    def alike(self, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places in `cases` of one for each cluster and label, and for each case which of those is its own."""
        kinds = pd.factorize(self.clusters[self.texts[cases]] * len(self.classes) + self.labels[cases])[0]
        return np.unique(kinds, return_index=True)[1], kinds
