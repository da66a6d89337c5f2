"""What is scored, and what must be held out with it, in an order that comes from the texts and not from the rows."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.corpus.text import normalize

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def _hashes(values: Iterable[object]) -> np.ndarray:
    return np.asarray(pd.util.hash_array(np.array(list(map(normalize, values)), object), categorize=False))


class Cases:
    """A case is a distinct text with one label and one group. All of its rows are scored as one.

    `texts`, `labels`, `pairs` (of those two) and `units` have a number for each case. A unit is held out as a whole,
    with every copy of its texts: it is a group, or a text without one. `of_row` gives the case of each of `rows`.
    """

    def __init__(self, index: RowIndex, every_class: bool = False) -> None:
        self.index, self.rows = index, np.flatnonzero(index.usable)
        keys, text_of_row = np.unique(index.keys[self.rows], return_inverse=True)
        order = np.argsort(_hashes(index.texts.iloc[index.first[keys]]))
        self.keys = keys[order]
        """The index's key of each labelled text. A text's number here is its place in this array."""
        texts = units = np.argsort(order)[text_of_row]
        if index.group:
            groups = _hashes(index.column(index.group).iloc[self.rows])
            units = np.where(groups == _hashes([""]), texts, len(keys) + np.unique(groups, return_inverse=True)[1])
        self.classes = np.arange(len(index.classes)) if every_class else np.unique(index.labels[self.rows])
        """Unless `every_class`, only those that occur. `labels` counts in these."""
        labels = np.searchsorted(self.classes, index.labels[self.rows])
        pairs = np.unique(texts * len(self.classes) + labels, return_inverse=True)[1]
        units = np.unique(units, return_inverse=True)[1]
        _, first, self.of_row = np.unique(pairs * len(units) + units, return_index=True, return_inverse=True)
        self.texts, self.labels, self.units, self.pairs = texts[first], labels[first], units[first], pairs[first]
        self.unit_sizes = np.bincount(np.unique(self.units * len(self.keys) + self.texts) // len(self.keys))
        """The number of texts in each unit."""

    def __len__(self) -> int:
        return len(self.texts)

    def spellings(self) -> list[str]:
        """Each text as one of its copies spells it, whichever comes first in the alphabet."""
        copies = pd.Series(self.texts[self.of_row], self.index.texts.iloc[self.rows]).sort_index()
        return list(copies.drop_duplicates().sort_values().index)

    def targets(self) -> "csr_matrix":
        """Texts by classes. A text counts once however many copies it has, shared among its labels."""
        from scipy import sparse

        first = np.unique(self.pairs, return_index=True)[1]
        texts = self.texts[first]
        shares = (1 / np.bincount(texts)[texts]).astype(np.float32)
        return sparse.csr_matrix((shares, (texts, self.labels[first])), (len(self.keys), len(self.classes)))

    def folds(self, number: int) -> Iterator[np.ndarray]:
        """The cases of each fold. Units are dealt out by their number of texts, so that folds are about even."""
        sizes = self.unit_sizes
        folds = (np.argsort(np.argsort(-sizes, kind="stable")) % number)[self.units]
        return (np.flatnonzero(folds == fold) for fold in range(min(number, len(sizes))))

    def groups(self) -> Iterator[np.ndarray]:
        """The cases of each unit that has several."""
        shared = np.flatnonzero(np.bincount(self.units)[self.units] > 1)
        shared = shared[np.argsort(self.units[shared], kind="stable")]
        return filter(len, np.split(shared, np.flatnonzero(np.diff(self.units[shared])) + 1))
