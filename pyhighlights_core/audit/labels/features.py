"""Tf-idf of a corpus's words, and of its character n-grams where those are affordable."""

from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.linear import Tfidf, word_counts
from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.audit.words import concat_symbols, ngram_counts
from pyhighlights_core.corpus.text import normalize

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_BITS, _BLOCK, _LEVELS = 20, 5_000, 10
# Characters give ten times the n-grams that words do, and add little to long texts or to many.
_CHARACTERS_A_TEXT, _CHARACTERS_IN_ALL = 1_000, 4_000_000
# A model holds a weight for each n-gram and class.
_MOST_WEIGHTS = 8_000_000


def _tfidf(counts: "csr_matrix", most: int) -> "csr_matrix":
    # An n-gram that a single text holds says nothing of any other.
    return Tfidf(counts, most, fewest=2)(counts)


def word_features(index: RowIndex, keys: np.ndarray, classes: int) -> "csr_matrix":
    return _tfidf(word_counts(index, keys, _BITS), _MOST_WEIGHTS // classes)


def _pair_features(index: RowIndex, keys: np.ndarray, most: int) -> "csr_matrix":
    """A pair's label depends on how its sides differ: the words that are new, shared and dropped, and their shares."""
    from scipy import sparse

    first, second = (word_counts(side, side.keys[index.first[keys]], _BITS) for side in index.sides)
    shared = first.multiply(second).sign()
    new, dropped = second.sign() - shared, first.sign() - shared
    blocks = [
        _tfidf(words, most // 3) * np.float32(weight) for words, weight in ((new, 0.7), (shared, 0.2), (dropped, 0.2))
    ]
    rows, in_both = np.arange(len(keys) + 1), np.diff(shared.indptr)
    for own in (np.diff(new.indptr), np.diff(dropped.indptr)):
        for level in (np.minimum(own, _LEVELS), np.ceil(_LEVELS * own / np.maximum(own + in_both, 1)).astype(int)):
            blocks.append(
                sparse.csr_matrix((np.full(len(keys), 0.3, np.float32), level, rows), (len(keys), _LEVELS + 1))
            )
    return sparse.hstack(blocks, format="csr")


def text_features(index: RowIndex, keys: np.ndarray, classes: int) -> tuple["csr_matrix", "csr_matrix"]:
    """For some distinct texts, their words alone, and all their n-grams. No row is longer than 1."""
    from scipy import sparse

    most = _MOST_WEIGHTS // classes
    if index.sides:
        return (pairs := _pair_features(index, keys, most)), pairs
    words, texts = word_features(index, keys, classes), index.texts.iloc[index.first[keys]]
    padded, total = [], 0
    if texts.str.len().clip(upper=_CHARACTERS_A_TEXT).sum() > 2 * _CHARACTERS_IN_ALL:
        return words, words
    for text in texts.tolist():
        padded.append(f" {normalize(text)[:_CHARACTERS_A_TEXT]} ")
        if (total := total + len(padded[-1])) > _CHARACTERS_IN_ALL:
            return words, words
    blocks = [concat_symbols(padded[start : start + _BLOCK]) for start in range(0, len(padded), _BLOCK)]
    counts = sparse.vstack(
        list(in_parallel(lambda block: ngram_counts(block[0], block[1], (2, 3, 4, 5), _BITS), blocks)), format="csr"
    )
    return words, sparse.hstack([words, _tfidf(counts, most)], format="csr") * np.float32(0.5**0.5)
