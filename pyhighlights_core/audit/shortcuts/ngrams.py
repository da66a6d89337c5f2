"""Tokens as integers, and which rows hold which n-gram, as a sparse matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from pyhighlights_core.once import cached_property


@dataclass(frozen=True, eq=False)
class TokenIds:
    """The tokens of all rows end to end. A position is an index into `ids`."""

    ids: np.ndarray
    lengths: np.ndarray
    vocabulary: np.ndarray
    breaks: np.ndarray | None = None
    """Where a later part of a text starts, such as the body after a title. No phrase runs across."""

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def row_at(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def part_at(self) -> np.ndarray:
        """Equal for the positions of one part of one row."""
        return self.row_at if self.breaks is None else self.row_at + np.cumsum(self.breaks, dtype=np.int32)

    def take(self, rows: np.ndarray) -> "TokenIds":
        """The rows where the mask `rows` is true."""
        return self._at(np.repeat(rows, self.lengths), self.lengths[rows])

    def reorder(self, order: np.ndarray) -> "TokenIds":
        lengths = self.lengths[order]
        shifts = np.repeat(self.starts[order] - (np.cumsum(lengths) - lengths), lengths)
        return self._at(shifts + np.arange(len(shifts)), lengths)

    def _at(self, positions: np.ndarray, lengths: np.ndarray) -> "TokenIds":
        breaks = None if self.breaks is None else self.breaks[positions]
        return TokenIds(self.ids[positions], lengths, self.vocabulary, breaks)

    def rows_at(self, positions: np.ndarray) -> np.ndarray:
        """A mask of the rows that `positions` lie in."""
        holds = np.zeros(len(self.lengths), bool)
        holds[self.row_at[positions]] = True
        return holds

    def map_tokens(self, function: Callable[[str], str]) -> "TokenIds":
        """Tokens that `function` makes equal share an id. It runs once per distinct token."""
        words = encode([list(map(function, self.vocabulary))])
        return replace(self, ids=words.ids[self.ids], vocabulary=words.vocabulary)

    def find(self, phrase: Sequence[int]) -> np.ndarray:
        """The positions at which `phrase` starts."""
        found = np.flatnonzero(self.ids[: max(len(self.ids) - len(phrase) + 1, 0)] == phrase[0])
        for offset, token in enumerate(phrase[1:], 1):
            found = found[self.ids[found + offset] == token]
        return found[self.part_at[found] == self.part_at[found + len(phrase) - 1]]

    def extend_phrase(self, phrase: list[int], found: np.ndarray, most: int) -> list[int]:
        """`phrase`, which starts at `found`, with the tokens around nine in ten of those, up to `most` in all."""
        needed = 0.9 * len(found)
        for step in (-1, 1):
            while len(phrase) < most:
                beside = found + (len(phrase) if step > 0 else -1)
                within = (beside >= 0) & (beside < len(self.ids))
                within[within] = self.part_at[beside[within]] == self.part_at[found[within]]
                tokens = np.where(within, self.ids[beside * within], -1)
                # A token that most places have is their median.
                token = int(np.partition(tokens, len(tokens) // 2)[len(tokens) // 2])
                if token < 0 or np.count_nonzero(tokens == token) < needed:
                    break
                found = found[tokens == token] + min(step, 0)
                phrase = [*phrase, token] if step > 0 else [token, *phrase]
        return phrase

    def decode(self, phrase: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.vocabulary[token] for token in phrase)


def encode(documents: Sequence[Sequence[str]]) -> TokenIds:
    lengths = np.fromiter(map(len, documents), np.int64, len(documents))
    tokens = np.fromiter(chain.from_iterable(documents), object, lengths.sum())
    # Unasked, pandas sizes its table for every token to be a new word.
    ids, vocabulary = pd.factorize(tokens, size_hint=len(tokens) // 5)
    return TokenIds(ids.astype(np.int32), lengths, vocabulary)


@dataclass(frozen=True, eq=False)
class NGrams:
    """`matrix` has a row per text and a column per n-gram. An n-gram is kept as one place where it occurs."""

    matrix: sparse.csr_array
    positions: np.ndarray
    widths: np.ndarray
    encoded: TokenIds

    def phrase(self, column: int) -> list[int]:
        start = self.positions[column]
        return list(self.encoded.ids[start : start + self.widths[column]].tolist())

    def phrases_as_tokens(self) -> list[tuple[str, ...]]:
        """The tokens of every n-gram."""
        phrases: list[tuple[str, ...]] = []
        for width in np.unique(self.widths):
            places = self.positions[self.widths == width, None] + np.arange(width)
            phrases += zip(*self.encoded.vocabulary[self.encoded.ids[places.T]].tolist(), strict=True)
        return phrases


def count_ngrams(encoded: TokenIds, max_length: int, min_support: int) -> NGrams:
    """Every n-gram of up to `max_length` tokens that at least `min_support` rows hold."""
    row_at, rows = encoded.row_at, len(encoded.lengths)
    positions, codes = np.arange(len(encoded.ids), dtype=np.int32), encoded.ids
    blocks, places = [], []
    for width in range(1, max_length + 1):
        if width > 1:
            # An n-gram is no more frequent than the two shorter ones inside it, so only survivors are joined.
            joined = np.flatnonzero((np.diff(positions) == 1) & (np.diff(encoded.part_at.take(positions)) == 0))
            pairs = (codes[joined].astype(np.int64) << 32) | codes[joined + 1]
            positions, codes = positions[joined], pd.factorize(pairs)[0].astype(np.int32)
        positions, codes = _filter_codes(np.bincount(codes) >= min_support, positions, codes)
        block = incidence(row_at.take(positions), codes, rows)
        frequent = support_of(block) >= min_support
        positions, codes = _filter_codes(frequent, positions, codes)
        place = np.empty(frequent.sum(), np.int32)
        place[codes[::-1]] = positions[::-1]
        blocks.append(block if frequent.all() else block[:, frequent])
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


def _filter_codes(keep: np.ndarray, positions: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The occurrences of the codes to `keep`, which are numbered from 0 again."""
    alive = np.flatnonzero(keep.take(codes))
    return positions.take(alive), (np.cumsum(keep, dtype=np.int32) - 1).take(codes.take(alive))
