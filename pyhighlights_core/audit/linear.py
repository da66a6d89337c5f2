"""Ridge regression on hashed tf-idf n-grams, quick enough to fit several times in one audit.

scikit-learn's linear SVM would do, but it draws from one generator for all threads, so its results would vary.
"""

from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.audit.words import ngram_counts

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

MAX_CLASSES = 200
# A step costs about its rows times its classes times their words. Past this, a classifier learns from a sample.
_FIT_BUDGET, _MIN_FIT_ROWS, _STEPS = 3_000_000, 8_000, 6
_FEATURE_BITS, _BLOCK, _FEW_COLUMNS = 18, 20_000, 4


def word_counts(index: RowIndex, keys: np.ndarray, bits: int) -> "csr_matrix":
    """Of some distinct texts: hashed words and word pairs, or up to three characters of a character corpus."""
    from scipy import sparse

    sizes = (1, 2, 3) if index.tokenizer == "characters" else (1, 2)
    blocks = np.split(keys, range(_BLOCK, len(keys), _BLOCK))
    return sparse.vstack(
        list(in_parallel(lambda block: ngram_counts(*index.symbols(block), sizes, bits), blocks)), "csr"
    )


class Tfidf:
    """Over the `most` commonest n-grams of `counts`, of those that are in `fewest` texts."""

    def __init__(self, counts: "csr_matrix", most: int | None = None, fewest: int = 1) -> None:
        texts = np.bincount(counts.indices, minlength=1)
        kept = np.flatnonzero(texts >= fewest)
        self._kept = (
            np.sort(kept[np.argsort(-texts[kept], kind="stable")[:most]]) if most and most < len(kept) else kept
        )
        self._idf = (1 + np.log((1 + counts.shape[0]) / (1 + texts[self._kept]))).astype(np.float32)

    def __call__(self, counts: "csr_matrix") -> "csr_matrix":
        """Rows of length 1, or empty."""
        features = counts[:, self._kept]
        features.data = (1 + np.log(features.data)) * self._idf[features.indices]
        lengths = np.sqrt(features.power(2) @ np.ones(len(self._kept), np.float32))
        features.data /= np.repeat(lengths, np.diff(features.indptr))
        return features


def fit_ridge(
    seen: "csr_matrix | np.ndarray", wanted: np.ndarray, ridge: float, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts for each column of `wanted`, by a few steps of conjugate gradients."""
    mean = wanted.sum(axis=0) / max(len(wanted), 1)
    squares = seen**2 if isinstance(seen, np.ndarray) else seen.power(2)
    scale = 1 / (squares.T @ np.ones((len(wanted), 1), np.float32) + ridge)
    if wanted.shape[1] > _FEW_COLUMNS:
        return _solved(seen, wanted - mean, ridge, scale, steps), mean
    # SciPy multiplies by a few single vectors sooner than by all at once. Of classes, the last follows from the others.
    are_classes = wanted.shape[1] > 1 and np.allclose(wanted.sum(axis=1), 1)
    columns = (wanted - mean).T[: -1 if are_classes else None]
    weights = np.hstack([_solved(seen, column[:, None], ridge, scale, steps) for column in columns])
    return np.column_stack([weights, -weights.sum(axis=1)]) if are_classes else weights, mean


def _solved(
    seen: "csr_matrix | np.ndarray", wanted: np.ndarray, ridge: float, scale: np.ndarray, steps: int
) -> np.ndarray:
    residual = seen.T @ wanted
    (weights, direction, scaled), size = np.zeros((3, *residual.shape), residual.dtype), np.float32(1)
    for _ in range(steps):
        np.multiply(residual, scale, out=scaled)
        size, previous = np.einsum("fc,fc->c", residual, scaled) + 1e-20, size
        direction *= size / previous
        direction += scaled
        product = seen.T @ (seen @ direction)
        product += np.multiply(direction, ridge, out=scaled)
        step = size / (np.einsum("fc,fc->c", direction, product) + 1e-20)
        weights += np.multiply(direction, step, out=scaled)
        residual -= np.multiply(product, step, out=product)
    return np.asarray(weights)


def can_learn(labels: np.ndarray) -> bool:
    return 2 <= len(np.unique(labels)) <= MAX_CLASSES


class LinearClassifier:
    """Fitted on `rows`, whose `one_label` must pass `can_learn`. Of too many it takes the first, so shuffle them."""

    def __init__(self, index: RowIndex, rows: np.ndarray, ridge: float = 0.5, fewest: int = 1) -> None:
        self.index, labels = index, index.one_label
        self.classes, first = np.unique(labels[rows], return_index=True)
        cost = 2 * index.lengths[rows].cumsum() * len(self.classes)
        affordable = max(int(np.searchsorted(cost, _FIT_BUDGET)), _MIN_FIT_ROWS)
        rows = rows[np.union1d(np.arange(min(affordable, len(rows))), first)]
        counts = word_counts(index, index.keys[rows], _FEATURE_BITS)
        self._tfidf = Tfidf(counts, fewest=fewest)
        wanted = (labels[rows, None] == self.classes).astype(np.float32)
        self._weights, self._intercepts = fit_ridge(self._tfidf(counts), wanted, ridge, _STEPS)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        blocks = np.split(self.index.keys[rows], range(_BLOCK, len(rows), _BLOCK))
        features = (self._tfidf(word_counts(self.index, keys, _FEATURE_BITS)) for keys in blocks)
        return np.concatenate(
            [self.classes[(one @ self._weights + self._intercepts).argmax(axis=1)] for one in features]
        )

    def is_correct(self, rows: np.ndarray) -> np.ndarray:
        predicted, labels, sets = self.predict(rows), self.index.labels[rows], self.index.sets
        if sets is None:
            return np.asarray(predicted == labels)
        # Any one of a text's labels will do.
        is_none = predicted == sets.shape[1]
        return np.where(is_none, np.diff(sets.indptr)[labels] == 0, sets[labels, predicted * ~is_none])
