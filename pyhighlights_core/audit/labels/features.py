"""Tf-idf of a corpus's words, and of its character n-grams where those are affordable."""

from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.linear_svm import word_counts
from pyhighlights_core.audit.words import concat_symbols, ngram_counts
from pyhighlights_core.corpus.text import normalize

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_BITS, _BLOCK = 20, 5_000
# Characters give ten times the n-grams that words do, and add little to long texts or to many.
_CHARACTERS_A_TEXT, _CHARACTERS_IN_ALL = 1_000, 4_000_000
# A model holds a weight for each n-gram and class.
_MOST_WEIGHTS = 8_000_000


def _tfidf(counts: "csr_matrix", most: int) -> "csr_matrix":
    """Unit rows over the `most` commonest n-grams. One that a single text holds says nothing of any other."""
    texts = np.bincount(counts.indices, minlength=1)
    kept = np.flatnonzero(texts > 1)
    kept = np.sort(kept[np.argsort(-texts[kept], kind="stable")[:most]])
    features = counts[:, kept]
    idf = (1 + np.log((1 + counts.shape[0]) / (1 + texts[kept]))).astype(np.float32)
    features.data = (1 + np.log(features.data)) * idf[features.indices]
    lengths = np.sqrt(features.power(2) @ np.ones(len(kept), np.float32))
    features.data /= np.repeat(lengths, np.diff(features.indptr))
    return features


def word_features(index: RowIndex, keys: np.ndarray, classes: int) -> "csr_matrix":
    return _tfidf(word_counts(index, keys, _BITS), _MOST_WEIGHTS // classes)


def text_features(index: RowIndex, keys: np.ndarray, classes: int) -> tuple["csr_matrix", "csr_matrix"]:
    """For some distinct texts, their words alone, and all their n-grams. No row is longer than 1."""
    from scipy import sparse

    most = _MOST_WEIGHTS // classes
    words, texts = word_features(index, keys, classes), index.texts.iloc[index.first[keys]]
    padded, total = [], 0
    for text in texts:
        padded.append(f" {normalize(text)[:_CHARACTERS_A_TEXT]} ")
        if (total := total + len(padded[-1])) > _CHARACTERS_IN_ALL:
            return words, words
    blocks = [concat_symbols(padded[start : start + _BLOCK]) for start in range(0, len(padded), _BLOCK)]
    counts = sparse.vstack([ngram_counts(*block, (2, 3, 4, 5), _BITS) for block in blocks], format="csr")
    return words, sparse.hstack([words, _tfidf(counts, most)], format="csr") * np.float32(0.5**0.5)
