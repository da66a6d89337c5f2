"""A linear SVM on hashed tf-idf n-grams, quick enough to fit several times in one audit."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.words import ngram_counts

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

MAX_CLASSES = 200
# A fit costs about its rows times its classes times their words. Past this, it learns from a sample.
_FIT_BUDGET, _MIN_FIT_ROWS = 3_000_000, 8_000
_FEATURE_BITS, _BLOCK = 18, 20_000
_FEATURES: "WeakKeyDictionary[RowIndex, csr_matrix]" = WeakKeyDictionary()


def word_counts(index: RowIndex, keys: np.ndarray, bits: int) -> "csr_matrix":
    """Of some distinct texts: hashed words and word pairs, or up to three characters of a character corpus."""
    from scipy import sparse

    sizes = (1, 2, 3) if index.tokenizer == "characters" else (1, 2)
    blocks = np.split(keys, range(_BLOCK, len(keys), _BLOCK))
    return sparse.vstack([ngram_counts(*index.symbols(block), sizes, bits) for block in blocks], format="csr")


def _features(index: RowIndex) -> "csr_matrix":
    """Tf-idf of each distinct text, worked out once for all models of a corpus."""
    from sklearn.feature_extraction.text import TfidfTransformer

    if index not in _FEATURES:
        counts = word_counts(index, np.arange(len(index.first)), _FEATURE_BITS)
        _FEATURES[index] = TfidfTransformer(sublinear_tf=True).fit(counts).transform(counts, copy=False)
    return _FEATURES[index]


def can_learn(labels: np.ndarray) -> bool:
    return 2 <= len(np.unique(labels)) <= MAX_CLASSES


class TfidfSvm:
    """Fitted on `rows`, which must pass `can_learn`. Of too many it takes the first, so shuffle them."""

    def __init__(self, index: RowIndex, rows: np.ndarray) -> None:
        from sklearn.svm import LinearSVC

        self.index, self.features = index, _features(index)
        labels = index.labels[rows]
        present, first = np.unique(labels, return_index=True)
        cost = np.diff(self.features.indptr)[index.keys[rows]].cumsum() * (len(present) if len(present) > 2 else 1)
        affordable = max(int(np.searchsorted(cost, _FIT_BUDGET)), _MIN_FIT_ROWS)
        rows = rows[np.union1d(np.arange(min(affordable, len(rows))), first)]
        seen = self.features[index.keys[rows]]
        self.columns = np.flatnonzero(np.bincount(seen.indices, minlength=1))
        # A rough fit is the point, so stopping early is no news. `catch_warnings` would not be safe in a thread.
        warnings.filterwarnings("ignore", "Liblinear failed to converge", module=r"sklearn\.svm")
        model = LinearSVC(dual=True, tol=0.3, max_iter=15, random_state=0)
        model.fit(seen[:, self.columns], index.labels[rows])
        self.classes: np.ndarray = model.classes_
        # Two classes come as one score; each gets its own here.
        sides = np.array([[-1.0], [1.0]]) if len(present) == 2 else 1.0
        self.weights = np.ascontiguousarray((model.coef_ * sides).T, np.float32)
        self.biases = (model.intercept_[:, None] * sides).ravel().astype(np.float32)

    def scores(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of `rows`, each with one score for each of `classes`."""
        for block in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
            yield block, self.features[self.index.keys[block]][:, self.columns] @ self.weights + self.biases

    def is_correct(self, rows: np.ndarray) -> np.ndarray:
        predicted = np.concatenate([self.classes[scores.argmax(axis=1)] for _, scores in self.scores(rows)])
        return predicted == self.index.labels[rows]
