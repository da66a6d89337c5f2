"""Candidate pairs: texts that share many shingles (word n-grams). The work per text is bounded."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from pyhighlights_core.audit.near.similarity import WordSequences
from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.audit.words import concat_symbols, ngram_hashes

# A shingle in more than FREQUENT texts would cost their number squared. It leads only to its first few texts in each
# split, which is enough for a template, and a longer shingle from the same place tells those texts apart.
SHINGLE_SIZES = (3, 5, 8, 13)
FREQUENT, MAX_POSTINGS, FREQUENT_WEIGHT = 32, 4, 0.05
CANDIDATES = 8
_BLOCK = 50_000


def _sort_shingles(symbols: np.ndarray, positions: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`positions` ordered so that equal shingles are neighbours, and whether each is the first of its kind."""
    # The position rides in the hash's low bits: a plain sort is several times faster than argsort.
    low = np.uint64(2 ** len(symbols).bit_length() - 1)
    packed = ngram_hashes(symbols, positions, size)
    packed &= ~low
    packed |= positions.view(np.uint32)
    packed.sort()
    return (packed & low).astype(np.int32), np.append(True, (packed[1:] ^ packed[:-1]) > low)


class _ShingleIndex:
    """An inverted index of shingles, leaving out those that only one text has."""

    def __init__(self, sequences: WordSequences) -> None:
        symbols, starts = concat_symbols(sequences.texts.tolist())
        total = len(sequences.texts)
        owner = np.repeat(np.arange(total, dtype=np.int32), sequences.lengths)
        ends = starts[1:].astype(np.int32)
        positions = np.arange(len(symbols), dtype=np.int32)
        blocks: list[sparse.csr_matrix] = []
        for size in SHINGLE_SIZES:
            positions = positions[positions + size <= ends[owner[positions]]]
            if not len(positions):
                break
            positions, new = _sort_shingles(symbols, positions, size)
            texts = owner[positions]
            once = new | np.append(True, texts[1:] != texts[:-1])
            positions, texts = positions[once], texts[once]
            frequencies = np.diff(np.flatnonzero(np.append(new[once], True)))
            frequent = np.repeat(frequencies > FREQUENT, frequencies)
            if not blocks:
                self.distinct = np.bincount(texts, minlength=total)
                self.frequent = np.bincount(texts[frequent], minlength=total)
            shared = np.repeat(frequencies > 1, frequencies)
            weights = np.where(frequent[shared], np.float32(FREQUENT_WEIGHT), np.float32(1))
            bounds = np.append(0, frequencies[frequencies > 1].cumsum()).astype(np.int32)
            blocks.append(sparse.csr_matrix((weights, texts[shared], bounds), (len(bounds) - 1, total)))
            positions = np.sort(positions[frequent])
        bits = np.uint64(1) << (symbols % 64).astype(np.uint8)
        self.sketches = np.bitwise_or.reduceat(bits, starts[:-1])
        """A 64-bit Bloom filter of each text's words."""
        self.postings = sparse.vstack(blocks, format="csr")
        """[shingle, text]"""

    def postings_among(self, members: np.ndarray) -> sparse.csr_matrix:
        """`postings` cut down to the texts in the mask `members`, and to the first few for a frequent shingle."""
        entries = np.flatnonzero(members[self.postings.indices])
        starts = np.searchsorted(entries, self.postings.indptr)
        sizes = np.diff(starts)
        sizes = np.where(np.diff(self.postings.indptr) > FREQUENT, np.minimum(sizes, MAX_POSTINGS), sizes)
        bounds = np.append(0, sizes.cumsum())
        texts = self.postings.indices[entries[np.arange(bounds[-1]) + np.repeat(starts[:-1] - bounds[:-1], sizes)]]
        # Of two texts that share as much, the shorter is the more alike.
        weights = 1 + 1 / self.distinct[texts].astype(np.float32) / 8
        return sparse.csr_matrix((weights, texts, bounds.astype(np.int32)), self.postings.shape)


def candidates(
    sequences: WordSequences, splits: Sequence[np.ndarray], threshold: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of pairs, the lower number first: each text with its likeliest twins in each split.

    `sequences` come shortest first, and `splits` are masks of the texts that each split holds.
    """
    total = len(sequences.texts)
    if total < 2:
        return
    shingles = _ShingleIndex(sequences)
    if not shingles.postings.nnz:
        return
    targets = [shingles.postings_among(members) for members in splits]
    queries = shingles.postings.T.tocsr()
    # Two cheap bounds spare most comparisons: a twin lacks few of the shorter text's words, and few of its shingles.
    max_edits = ((1 - threshold) * sequences.lengths + 1e-6).astype(np.int32)
    min_shared = shingles.distinct - SHINGLE_SIZES[0] * (max_edits + 1)

    def block(start: int) -> tuple[np.ndarray, np.ndarray]:
        pairs = []
        for target in targets:
            best = sp_matmul_topn(queries[start : start + _BLOCK], target, top_n=CANDIDATES).tocoo()
            text = best.row.astype(np.int64) + start
            low, high = np.minimum(text, best.col), np.maximum(text, best.col)
            lacking = np.bitwise_count(shingles.sketches[low] & ~shingles.sketches[high])
            plausible = np.flatnonzero((low != high) & (lacking <= max_edits[low]))
            plausible = plausible[
                best.data[plausible] + shingles.frequent[text[plausible]] >= min_shared[low[plausible]]
            ]
            pairs.append(low[plausible] * total + high[plausible])
        ordered = np.sort(np.concatenate(pairs))
        return np.divmod(ordered[np.diff(ordered, prepend=-1) != 0], total)

    yield from in_parallel(block, range(0, total, _BLOCK))
