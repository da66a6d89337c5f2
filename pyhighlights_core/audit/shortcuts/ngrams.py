"""Tokens as integers, and which rows hold which n-gram, as a sparse matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Encoded:
    """The tokens of all rows end to end. A position is an index into `ids`."""

    ids: np.ndarray
    lengths: np.ndarray
    vocabulary: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def row_at(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    def take(self, rows: np.ndarray) -> "Encoded":
        """The rows where the mask `rows` is true."""
        return Encoded(self.ids[np.repeat(rows, self.lengths)], self.lengths[rows], self.vocabulary)

    def respelt(self, spell: Callable[[str], str]) -> "Encoded":
        """Tokens that `spell` makes equal share an id. It runs once per distinct token."""
        words = encode([list(map(spell, self.vocabulary))])
        return Encoded(words.ids[self.ids], self.lengths, words.vocabulary)

    def find(self, phrase: Sequence[int]) -> np.ndarray:
        """The positions at which `phrase` starts."""
        found = np.flatnonzero(self.ids[: max(len(self.ids) - len(phrase) + 1, 0)] == phrase[0])
        for offset, token in enumerate(phrase[1:], 1):
            found = found[self.ids[found + offset] == token]
        return found[self.row_at[found] == self.row_at[found + len(phrase) - 1]]

    def grown(self, phrase: list[int], most: int) -> list[int]:
        """`phrase` with the tokens that stand around it wherever it occurs, up to `most` in all."""
        found = self.find(phrase)
        rows = self.row_at[found]
        before, after = (found - self.starts[rows]).min(), (self.starts[rows] + self.lengths[rows] - found).min()
        start, end = 0, len(phrase)
        while end - start < most and -start < before and np.ptp(self.ids[found + start - 1]) == 0:
            start -= 1
        while end - start < most and end < after and np.ptp(self.ids[found + end]) == 0:
            end += 1
        return list(self.ids[found[0] + start : found[0] + end].tolist())

    def spell(self, phrase: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.vocabulary[token] for token in phrase)


def encode(documents: Sequence[Sequence[str]]) -> Encoded:
    rows = pa.array(documents, pa.large_list(pa.large_string()))
    words = rows.values.dictionary_encode()
    vocabulary = words.dictionary.to_numpy(zero_copy_only=False)
    return Encoded(words.indices.to_numpy(), np.diff(rows.offsets.to_numpy()), vocabulary)


@dataclass(frozen=True, eq=False)
class NGrams:
    """`matrix` has a row per text and a column per n-gram. An n-gram is kept as one place where it occurs."""

    matrix: sparse.csr_array
    positions: np.ndarray
    widths: np.ndarray
    encoded: Encoded

    def phrase(self, column: int) -> list[int]:
        start = self.positions[column]
        return list(self.encoded.ids[start : start + self.widths[column]].tolist())

    def spelt(self) -> list[tuple[str, ...]]:
        """The tokens of every n-gram."""
        phrases: list[tuple[str, ...]] = []
        for width in np.unique(self.widths):
            places = self.positions[self.widths == width, None] + np.arange(width)
            phrases += zip(*self.encoded.vocabulary[self.encoded.ids[places.T]].tolist(), strict=True)
        return phrases


def count_ngrams(encoded: Encoded, max_length: int, min_support: int) -> NGrams:
    """Every n-gram of up to `max_length` tokens that at least `min_support` rows hold."""
    row_at, rows = encoded.row_at, len(encoded.lengths)
    positions, codes = np.arange(len(encoded.ids), dtype=np.int32), encoded.ids
    blocks, places = [], []
    for width in range(1, max_length + 1):
        if width > 1:
            # An n-gram is no more frequent than the two shorter ones inside it, so only survivors are joined.
            joined = np.flatnonzero((np.diff(positions) == 1) & (np.diff(row_at[positions]) == 0))
            pairs = (codes[joined].astype(np.int64) << 32) | codes[joined + 1]
            positions, codes = positions[joined], pd.factorize(pairs)[0].astype(np.int32)
        positions, codes = _kept(np.bincount(codes) >= min_support, positions, codes)
        block = incidence(row_at[positions], codes, rows)
        frequent = support_of(block) >= min_support
        positions, codes = _kept(frequent, positions, codes)
        place = np.empty(frequent.sum(), np.int32)
        place[codes[::-1]] = positions[::-1]
        blocks.append(block[:, frequent])
        places.append(place)
    widths = np.repeat(np.arange(1, max_length + 1), [len(place) for place in places])
    return NGrams(sparse.hstack(blocks, format="csr"), np.concatenate(places), widths, encoded)


def incidence(rows: np.ndarray, columns: np.ndarray, height: int) -> sparse.csr_array:
    """True at each (row, column) pair, however often it is given. `rows` must be in order."""
    pointers = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=height))]).astype(np.int32)
    shape = (height, columns.max(initial=-1) + 1)
    matrix = sparse.csr_array((np.ones(len(rows), bool), columns.astype(np.int32), pointers), shape=shape)
    matrix.sum_duplicates()
    return matrix


def support_of(matrix: sparse.csr_array) -> np.ndarray:
    """How many rows hold each feature."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def _kept(keep: np.ndarray, positions: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The occurrences of the codes to `keep`, which are numbered from 0 again."""
    alive = keep[codes]
    return positions[alive], (np.cumsum(keep, dtype=np.int32) - 1)[codes[alive]]
