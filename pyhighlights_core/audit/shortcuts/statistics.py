"""How strongly features go with classes, on the true labels and on permuted ones.

Throughout, `support` rows hold a feature, `size` rows are of a class, and `hits` rows are both.
A `matrix` has a row per text and a column per feature, and `labellings` has a row per permutation.
Where a text may have several labels, `sets` is classes by labels, and each label stands for a class.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.audit.shortcuts.ngrams import support_of

MIN_HITS = 3
# Up to here a dense product per class beats a sparse one, whose cost does not grow with the classes.
_FEW_CLASSES = 20


def _xlogx(counts: Any) -> Any:
    return counts * np.log(np.maximum(counts, 1))


def g_statistic(hits: Any, support: Any, size: Any, rows: Any) -> Any:
    """The G-test of one class against the rest; 0 unless the feature makes the class more likely."""
    hits, support, size = (np.asarray(counts, np.float64) for counts in (hits, support, size))
    cells = _xlogx(hits) + _xlogx(support - hits) + _xlogx(size - hits) + _xlogx(rows - support - size + hits)
    margins = _xlogx(support) + _xlogx(rows - support) + _xlogx(size) + _xlogx(rows - size)
    # Rounded, so that equal tables tie whatever the order of the sum.
    g = np.round(2 * (cells - margins + _xlogx(rows)), 6)
    return np.where((hits * rows > support * size) & (hits >= MIN_HITS), g, 0.0)


def phi_coefficient(hits: Any, support: Any, size: Any, rows: int) -> Any:
    """The correlation (phi) of feature and class. Unlike G, it does not grow with the corpus."""
    hits, support, size = (np.asarray(counts, np.float64) for counts in (hits, support, size))
    spread = support * (rows - support) * size * (rows - size)
    return (hits * rows - support * size) / np.sqrt(np.maximum(spread, 1))


@dataclass(frozen=True, eq=False)
class Scores:
    """Per feature, the class it says most about."""

    support: np.ndarray
    label: np.ndarray
    hits: np.ndarray
    g: np.ndarray
    mutual_information: np.ndarray


def score(matrix: sparse.csr_array, labels: np.ndarray, sets: sparse.csr_array | None = None) -> Scores:
    rows, features = matrix.shape
    sizes, support = np.bincount(labels), support_of(matrix)
    by_class = sparse.csr_array((np.ones(rows, np.float32), (labels.astype(np.int32), np.arange(rows, dtype=np.int32))))
    if sets is not None:
        by_class = sets[labels].T.tocsr().astype(np.float32)
        sizes = np.diff(by_class.indptr)
    table = (by_class @ matrix).tocoo()
    feature, hits, size = table.col, table.data.astype(np.int64), sizes[table.row]
    g = g_statistic(hits, support[feature], size, rows)
    # A feature too rare for a G still has a class: the one it lifts most.
    merit = np.where(g > 0, g, -size / hits)
    best_merit, best_label, best_hits = np.full(features, -np.inf), np.zeros(features, int), np.zeros(features, int)
    np.maximum.at(best_merit, feature, merit)
    best = np.flatnonzero(merit == best_merit[feature])[::-1]
    best_label[feature[best]], best_hits[feature[best]] = table.row[best], hits[best]
    # A class that never meets the feature adds nothing to this sum.
    within = np.bincount(feature, _xlogx(hits) + _xlogx(size - hits) - _xlogx(size), features)
    information = (within - _xlogx(support) - _xlogx(rows - support) + _xlogx(rows)) / rows
    return Scores(support, best_label, best_hits, np.maximum(best_merit, 0), np.maximum(information.round(12), 0))


def null_distribution(
    matrix: sparse.csr_array, batches: Iterable[np.ndarray], sets: sparse.csr_array | None = None
) -> np.ndarray:
    """For each permutation, the largest G that any feature reaches with any class."""
    best_g = _BestG(matrix)

    def maxima(batch: np.ndarray) -> np.ndarray:
        tables = _hits_by_class(matrix, batch) if sets is None else _hits_by_label(matrix, batch, sets)
        return np.asarray(np.max([best_g(*table) for table in tables], 0))

    return np.concatenate(list(in_parallel(maxima, batches, most=2)))


class _BestG:
    """For each labelling, the largest G of any feature with one class."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.rows = matrix.shape[0]
        self.supports, self.level = np.unique(support_of(matrix), return_inverse=True)
        self.order = np.argsort(self.level, kind="stable") if (np.diff(self.level) < 0).any() else slice(None)
        self.level_starts = np.searchsorted(self.level[self.order], np.arange(len(self.supports)))

    def __call__(self, sizes: np.ndarray, hits: Any) -> np.ndarray:
        # G rises with hits and falls with support, so only a record of hits can be the maximum.
        # That leaves a few logarithms a permutation, not one a feature.
        if sparse.issparse(hits):
            most = np.zeros((len(sizes), len(self.supports)), np.float32)
            cell = np.flatnonzero(hits.data >= MIN_HITS)
            permutation = np.repeat(np.arange(len(sizes)), np.diff(np.searchsorted(cell, hits.indptr)))
            np.maximum.at(
                most.ravel(), permutation * len(self.supports) + self.level[hits.indices[cell]], hits.data[cell]
            )
        else:
            most = np.maximum.reduceat(hits.T[self.order], self.level_starts).T
        permutation, at = np.nonzero(np.diff(np.maximum.accumulate(most, axis=1), axis=1, prepend=0))
        best = np.zeros(len(sizes))
        np.maximum.at(
            best, permutation, g_statistic(most[permutation, at], self.supports[at], sizes[permutation], self.rows)
        )
        return best


def p_values(g: Any, maxima: np.ndarray) -> Any:
    """The share of permutations, the true labels counted as one, in which some feature does as well."""
    return (1 + len(maxima) - np.searchsorted(np.sort(maxima), g)) / (1 + len(maxima))


def accuracies(
    matrix: sparse.csr_array, labels: np.ndarray, batches: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per feature, the score of the rule 'this class if present, else that class' and its best on any permutation.

    The same products give `null_distribution`, which comes third.
    """
    best_g, permuted, maxima = _BestG(matrix), [], []
    for batch in batches:
        labellings = np.vstack([labels.astype(batch.dtype), batch])
        present = np.zeros((len(labellings), matrix.shape[1]), np.float32, order="F")
        absent, g = np.zeros_like(present), np.zeros(len(labellings))
        for sizes, hits in _hits_by_class(matrix, labellings):
            np.maximum(g, best_g(sizes, hits), out=g)
            hits = hits.toarray() if sparse.issparse(hits) else hits
            np.maximum(present, hits, out=present)
            np.maximum(absent, sizes[:, None].astype(np.float32) - hits, out=absent)
        right = present + absent
        permuted.append(right[1:].max(axis=0))
        maxima.append(g[1:])
    rows = np.float64(matrix.shape[0])
    return right[0] / rows, np.max(permuted, axis=0) / rows, np.concatenate(maxima)


def _hits_by_class(matrix: sparse.csr_array, labellings: np.ndarray) -> Iterator[tuple[np.ndarray, Any]]:
    """For each class, its size in each labelling and its hits as a (labelling, feature) table."""
    classes, rows = int(labellings.max()) + 1, labellings.shape[1]
    sizes = np.array([np.bincount(labels, minlength=classes) for labels in labellings]).T
    if classes <= _FEW_CLASSES:
        by_row = np.ascontiguousarray(labellings.T)
        rest = (matrix.T @ np.ones(rows, np.float32))[:, None].repeat(len(labellings), axis=1)
        for label in range(classes - 1):
            hits = matrix.T @ (by_row == label).astype(np.float32)
            rest -= hits
            yield sizes[label], hits.T
        yield sizes[-1], rest.T
        return
    cells = np.split(np.argsort(labellings, axis=None, kind="stable"), np.cumsum(sizes.sum(axis=1))[:-1])
    yield from (_hits(matrix, cell, len(labellings)) for cell in cells)


def _hits_by_label(
    matrix: sparse.csr_array, labellings: np.ndarray, sets: sparse.csr_array
) -> Iterator[tuple[np.ndarray, Any]]:
    """Whole sets are permuted, so labels that go together still do."""
    members = sets[labellings.ravel()].tocsc()
    return (_hits(matrix, cell, len(labellings)) for cell in np.split(members.indices, members.indptr[1:-1]))


def _hits(matrix: sparse.csr_array, cells: np.ndarray, labellings: int) -> tuple[np.ndarray, sparse.csr_array]:
    """`cells` are a class's rows in all labellings, end to end and in order."""
    rows = matrix.shape[0]
    pointers = np.searchsorted(cells, np.arange(labellings + 1) * rows).astype(np.int32)
    members = (np.ones(len(cells), np.float32), (cells % rows).astype(np.int32), pointers)
    return np.diff(pointers), sparse.csr_array(members, shape=(labellings, rows)) @ matrix
