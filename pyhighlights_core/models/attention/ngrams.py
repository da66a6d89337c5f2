"""A linear SVM on tf-idf of words and their neighbours. It knows the corpus's own terms, and the order of words."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from pyhighlights_core.models.word_table import Entries

_LONGEST, _PRIME = 3, 1_000_003
_MAX_FEATURES, _MAX_WEIGHTS = 100_000, 4_000_000
_SLACK = 0.5
# Beyond any checksum: they stand for a pair's second side, and for its words that the first has too.
_SECOND, _SHARED = 1 << 33, 1 << 34


class Grams(NamedTuple):
    """Each occurrence of an n-gram whose words are all kept."""

    text: np.ndarray
    start: np.ndarray
    length: np.ndarray
    code: np.ndarray


def grams_of(entries: Entries, kept: np.ndarray) -> Grams:
    """`entries` and `kept` are [text, position]."""
    words, second = entries.code + _SECOND * entries.side, (entries.side > 0) & kept
    found = []
    if second.any():
        in_text = entries.code + _SHARED * np.arange(len(kept))[:, None]
        shared = np.isin(in_text, in_text[kept & ~second])
        found += [(second & shared, 1, words + _SHARED), (second & ~shared, 1, words + 2 * _SHARED)]
        found.append((second, 1, 3 * _SHARED + shared))
    codes, whole = words, kept
    for length in range(1, _LONGEST + 1):
        found.append((whole, length, codes))
        codes, whole = codes[:, :-1] * _PRIME + words[:, length:], whole[:, :-1] & kept[:, length:]
    parts = [(*where.nonzero(), np.full(where.sum(), length), codes[where]) for where, length, codes in found]
    return Grams(*map(np.concatenate, zip(*parts, strict=True)))


class NgramSvm(nn.Module):
    codes: Tensor
    """Sorted. They are checksums, so a stored model holds no text."""
    idf: Tensor
    weights: Tensor
    bias: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.zeros(1, dtype=torch.int64))
        self.register_buffer("idf", torch.ones(1))
        self.register_buffer("weights", torch.zeros(1, classes))
        self.register_buffer("bias", torch.zeros(classes))

    def fit(self, batches: Iterable[tuple[Entries, np.ndarray, np.ndarray]], class_weights: Tensor | None) -> None:
        """Each batch is the entries, the word mask and the labels."""
        from sklearn.svm import LinearSVC

        read = [(grams_of(entries, mask), labels) for entries, mask, labels in batches]
        labels, classes = np.concatenate([labels for _, labels in read]), len(self.bias)
        codes, seen = np.unique(np.concatenate([grams.code for grams, _ in read]), return_counts=True)
        room = max(1, min(_MAX_FEATURES, _MAX_WEIGHTS // classes, int(np.count_nonzero(seen > 1))))
        if not len(codes):
            return
        self.codes = torch.from_numpy(np.sort(codes[np.argsort(-seen, kind="stable")[:room]]))
        counts = sparse.vstack([self._counts(grams, len(own)) for grams, own in read], format="csr")
        texts = np.bincount(counts.indices, minlength=room)
        self.idf = torch.from_numpy(np.log((1 + len(labels)) / (1 + texts)) + 1).float()
        # Squared, they are the inverse frequencies: a margin is moved far less by them than a likelihood is.
        costs = None if class_weights is None else class_weights.square().numpy()[labels]
        with warnings.catch_warnings(action="ignore"):
            svm = LinearSVC(C=_SLACK, dual=True, tol=0.1, max_iter=30, random_state=0)
            svm.fit(self._tfidf(counts), labels, sample_weight=costs)
        # Two classes come as one score.
        signs = np.array([[-0.5], [0.5]]) if len(svm.classes_) == 2 else np.ones((1, 1))
        self.weights, self.bias = torch.zeros(room, classes), torch.full((classes,), -2.0)
        self.weights[:, svm.classes_] = torch.from_numpy((svm.coef_ * signs).T).float()
        self.bias[svm.classes_] = torch.from_numpy(svm.intercept_ * signs[:, 0]).float()

    def forward(self, entries: Entries, kept: Tensor) -> Tensor:
        """[text, class], from the kept words alone."""
        features = self._tfidf(self._counts(grams_of(entries, kept.numpy() > 0.5), len(kept)))
        return torch.from_numpy(features @ self.weights.numpy()) + self.bias

    def evidence(self, entries: Entries, word_mask: Tensor, answer: Tensor, rival: Tensor) -> Tensor:
        """[text, position]: about what each word adds to the score of its text's `answer`, over that of its `rival`."""
        grams = grams_of(entries, word_mask.numpy() > 0.5)
        known, columns = self._columns(grams)
        text, start, length = grams.text[known], grams.start[known], grams.length[known]
        weights, idf = self.weights.numpy(), self.idf.numpy()[columns]
        lead = weights[columns, answer.numpy()[text]] - weights[columns, rival.numpy()[text]]
        share = lead * idf / np.sqrt(np.bincount(text, idf**2))[text] / length
        evidence = np.zeros(word_mask.numel())
        for step in range(_LONGEST):
            places = text * word_mask.shape[1] + start + step
            evidence += np.bincount(places[length > step], share[length > step], len(evidence))
        return torch.from_numpy(evidence).float().view_as(word_mask)

    def _columns(self, grams: Grams) -> tuple[np.ndarray, np.ndarray]:
        """Which of the n-grams are features, and the columns of those."""
        codes = self.codes.numpy()
        columns = codes.searchsorted(grams.code).clip(max=len(codes) - 1)
        known = codes[columns] == grams.code
        return known, columns[known]

    def _counts(self, grams: Grams, texts: int) -> sparse.csr_matrix:
        known, columns = self._columns(grams)
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_matrix((ones, (grams.text[known], columns)), shape=(texts, len(self.codes)))

    def _tfidf(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """In place."""
        text = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        values = (1 + np.log(counts.data)) * self.idf.numpy()[counts.indices]
        counts.data[:] = values / np.sqrt(np.bincount(text, values**2))[text]
        return counts
